"""Small projects that put the Data Health page in each of its states."""

from harness import rule

SMALL = rule("in_range", "small", column_name="n", max=100, on_fail="hold_batch")
POSITIVE = rule("in_range", "positive", column_name="n", min=0, on_fail="set_aside")
GOOD_ROWS = "".join(f"{n},web\n" for n in range(1, 21))


def sales(project):
    """Three files, of which one is held and one loses a row."""
    files = {
        "a.csv": f"n,channel\n{GOOD_ROWS}",
        "b.csv": f"n,channel\n{GOOD_ROWS.replace('web', 'shop')}-5,shop\n",
        "c.csv": "n,channel\n7,post\n31337,post\n",
    }
    project.feed("sales", {"n": "integer", "channel": "text"}, files, [SMALL, POSITIVE])


def long_history(project, days=1000):
    """A batch for each day from 2020-01-01, of which every 400th is held."""
    sql = f"""
        select cast(date '2020-01-01' + cast(range as integer) as text) as _batch,
            case when range % 400 = 44 then 1000 + range else 1 end as n
        from range({days})"""
    project.model("readings", sql, [SMALL])
    project.model("days", "{{ airlock.passed(ref('readings')) }}", publish="days", held="warn")


def reconciles(name, source, **dropped):
    return rule("reconciles", name, source=f"ref('{source}')", key=["id"], dropped=dropped, on_fail="warn")


def every_shape(project):
    """The dataset `shop`, with each way in which a model can change the number of rows."""

    def read(name):
        return f"{{{{ ref('{name}') }}}}"

    def made(name, rows, **settings):
        project.model(name, f"select range as id, range % 4 as kind from range({rows})", **settings)

    made("orders", 100, rules=[rule("in_range", "known", column_name="id", min=2, on_fail="set_aside")], key=["id"])
    project.model(
        "recent",
        "select * from ({{ airlock.passed(ref('orders')) }}) where id >= 10",
        config={"materialized": "ephemeral"},
    )
    project.model("paid", f"select * from {read('recent')}")
    project.model(
        "kept", f"select * from {read('paid')} where id < 90", [reconciles("why", "paid", too_new="id >= 94")]
    )
    made("kinds", 4)
    project.model(
        "named",
        f"select kept.* from {read('kept')} as kept join {read('kinds')} as k on kept.kind = k.id",
        publish="shop",
    )
    project.model("by_kind", f"select kind from {read('named')} group by kind", publish="shop")

    made("parts", 5)
    project.model("doubled", f"select parts.* from {read('parts')} as parts, range(2)", publish="shop")

    made("north", 7)
    made("south", 9)
    both = f"select * from {read('north')} union all select * from {read('south')}"
    made("prices", 3)
    exists = rule("exists_in", "priced", column_name="kind", to="ref('prices')", field="id", on_fail="warn")
    project.model("regions", both, [exists], publish="shop")
