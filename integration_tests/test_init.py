"""`airlock init`, and the project that it makes."""

import csv
import io
import re
import shutil
from datetime import date
from decimal import Decimal

import pytest
import yaml
from harness import Project, airlock, process
from histories import changed, learn, meters, name_of, send, started
from reader import draft

HEADERS = ["Order ID", "order", "it's {{ 1 + 1 }} {% if", 'say "no"; --', "2020", "Größe", "no", "日本", "_batch", "%"]


def table(*rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def init(tmp_path, content, *options, name="feed", file="in.csv"):
    (tmp_path / file).write_bytes(content if isinstance(content, bytes) else content.encode())
    return airlock("init", tmp_path / "my project", "--name", name, "--from", tmp_path / file, *options)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1", "-20", " 3"], "integer"),
        (["1.0", "20.0"], "integer"),
        (["420"] * 3000 + ["00420"], "text"),
        (["12345678901234567890", "1"], "text"),
        (["+4915112345678"], "text"),
        (["3"] * 30000 + ["2.6"], "decimal(18,2)"),
        (["0.50", "12.25"], "decimal(18,2)"),
        (["1e-3", "0.5"], "double"),
        (["0.12345678901234567890123", "1"], "decimal(38,23)"),
        (["1"] * 40 + ["oops", "NA"], "integer"),
        (["1", "2", "A7", "B9"], "text"),
        (["true", "FALSE"], "boolean"),
        (["NO", "YES"], "text"),
        (["2026-01-31", "1 Feb 2026"], "date"),
        (["2026-01-31", "2026-01-31 10:00"], "timestamp"),
        (["03/04/2026", "05/06/2026"], "text"),
        (["1,234", "5,678"], "text"),
        (["1.200", "5"], "text"),
        (["1.200", "0.125"], "decimal(18,3)"),
        (["NA", "null"], "text"),
        (["", ""], "text"),
    ],
)
def test_the_drafted_type_loses_nothing(tmp_path, values, expected):
    run = init(tmp_path, table(["id", "value"], *enumerate(values)), "--json")
    assert run.json()["columns"] == {"id": "integer", "value": expected}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["$290.97", "$1,200.50"], [Decimal("290.97"), Decimal("1200.50")]),
        (["1.234,50 €", "12,00 €"], [Decimal("1234.50"), Decimal("12.00")]),
        (["12/25/2026", "N/A", "01/02/2026"], [date(2026, 12, 25), None, date(2026, 1, 2)]),
    ],
)
def test_the_only_reading_of_money_or_dates_is_taken(values, expected):
    drafted = draft({"in.csv": table(("id", "v"), *enumerate(values))})
    assert drafted.read().clean_rows == list(enumerate(expected))


@pytest.mark.parametrize(
    "values",
    [
        ["€1.234", "€2.500"],
        ["$5", "€6"],
        ["$5.00 CR", "$6.00"],
        ["$5", "-"],
        ["rs123", "rs456"],
        ["1,10", "2,5"],
        ["01/02/2026", "03/04/2026"],
        ["25/12/68", "26/12/99"],
    ],
)
def test_a_reading_that_may_be_wrong_is_not_taken(values):
    drafted = draft({"in.csv": table(("id", "v"), *enumerate(values))})
    assert drafted.read().clean_rows == list(enumerate(values))


def test_what_cannot_be_read_is_pointed_out_with_the_setting(tmp_path):
    rows = [
        [n, "NA" if n == 7 else n, "25/03/2026" if n else "01/03/2026", "03/04/2026", f"${n}.50"] for n in range(40)
    ]
    out = init(tmp_path, table(["id", "n", "mostly", "day", "price"], *rows)).out
    assert "n: 1 of 40 values are not integer ('NA' on line 9 of in.csv)" in out
    for setting in ('`missing: ["NA"]`', '`date_formats: ["%d/%m/%Y"]` or `date_formats: ["%m/%d/%Y"]`', 'prefix: "$"'):
        assert setting in out


def test_any_header_is_only_text_and_the_suggestions_can_be_switched_on(tmp_path):
    rows = [[f"{n:05}", "{{ boom }}" if n % 2 else "it's", n, "2026-01-05", "1.50", *"ABCDE"] for n in range(9)]
    assert init(tmp_path, table(HEADERS, *rows), "--key", "Order ID", "--required", "order,no", name="select").code == 0
    project = Project(tmp_path / "my project")
    contract = project.path / "seeds/raw_select.yml"
    (seed,) = yaml.safe_load(contract.read_text())["seeds"]
    assert [column["name"] for column in seed["columns"]] == [
        *("order_id", "order", "it_s_1_1_percent_if", "say_no", "column_2020", "grosse", "no", "ri_ben", "batch"),
        "percent",
    ]
    assert seed["data_tests"] == [
        "airlock.matches_header",
        "airlock.parses",
        {"airlock.required": {"name": "select_required", "arguments": {"columns": ["order_id", "order", "no"]}}},
        {"airlock.unique_key": {"name": "select_key", "arguments": {"columns": ["order_id"]}}},
    ]
    assert not any("data_tests" in column for column in seed["columns"])
    project.write(contract, contract.read_text().replace(" # data_tests", " data_tests").replace(" #   -", "   -"))
    project.build("--warn-error")
    assert len(project.report("select")["rules"]) == 12
    delivered = project.delivered("select")
    assert [(row[0], row[1], row[2], row[4]) for row in delivered] == [(*row[:3], Decimal("1.50")) for row in rows]


@pytest.mark.slow
def test_a_second_feed_a_clone_and_an_upgrade(tmp_path):
    assert init(tmp_path, "id;café\n2;é\n1;è\n".encode("cp1252"), "--encoding", "cp1252", name="first").code == 0
    assert init(tmp_path, "Title\n\nn,x\n00420,1\n", name="second", file="other.csv").code == 0
    made = Project(tmp_path / "my project")
    made.build()
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (["init"], ["add", "--all"], [*identity, "commit", "-m", "Start"], ["clone", ".", "../clone"]):
        assert process("git", *command, cwd=made.path).code == 0
    clone = Project(tmp_path / "clone")
    assert not {"inbox", "deliveries", "reports", "warehouse.duckdb"} & {path.name for path in clone.path.iterdir()}
    shutil.copytree(made.path / "inbox", clone.path / "inbox")
    clone.build()
    assert (clone.delivered("first"), clone.delivered("second")) == ([(2, "é"), (1, "è")], [("00420", 1)])
    assert clone.latest("first") == made.latest("first")

    assert clone.dbt("deps").code == 0
    clone.build()
    clone.write("vendor/airlock/macros/stale.sql", "{% macro stale() %}")
    assert clone.airlock("upgrade").code == 0
    assert process("git", "diff", "--exit-code", cwd=clone.path).code == 0
    clone.build()


def test_init_never_overwrites(tmp_path):
    project = Project(tmp_path / "my project")
    project.write(".gitignore", "mine")
    assert init(tmp_path, "a,b\n1,2\n").code == 0
    assert (project.path / ".gitignore").read_text().startswith("mine\n/inbox/\n")
    before = {path: path.read_bytes() for path in project.path.rglob("*") if path.is_file()}
    run = init(tmp_path, "c,d\n3,4\n")
    assert (run.code, "never overwrites" in run.err) == (2, True)
    assert {path: path.read_bytes() for path in project.path.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("", [], "in.csv: the file is empty"),
        ("a,b\n", [], "in.csv: the file has a header but no rows"),
        ("a,a\n1,2\n", [], "in.csv: the column name 'a' is repeated"),
        ('a,b\n1,"2\n', [], "in.csv: unclosed quote on line 2"),
        (b"a,b\n1,\xe9\n", [], "`--encoding cp1252`"),
        ("a,b\n1,2\n", ["--encoding", "klingon"], "encoding 'klingon' is unknown"),
        ("a,b\n1,2\n", ["--key", "c"], "there is no column 'c'"),
        ("a,b\n1,2\n", ["--name", "../up"], "--name '../up' must be"),
        ("a,b\n1,2\n", ["--from", "nowhere.csv"], "nowhere.csv does not exist"),
    ],
)
def test_a_mistake_gets_a_message_and_makes_nothing(tmp_path, content, options, words):
    run = init(tmp_path, content, *options)
    assert (run.code, words in run.err) == (2, True), run.err
    assert not (tmp_path / "my project").exists()


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("sku,qty\nA,1,x\nB,2,y\n", ["sku", "qty"]),
        ("Sales, by region\nMade;2026-01-05\n\na;b;c\n1,5;2;3\n2,5;2;3\n", ["a", "b", "c"]),
        ("Report,,\n,,\na,b,c\n1,2,3\n", ["a", "b", "c"]),
        ("Made by,Sales\n\na,b\n1,2\n3,4\n", ["a", "b"]),
        ("land,2020,2021\nx,1,2\ny,,\n", ["land", "column_2020", "column_2021"]),
        ("a,b,c\n1,,\n2,,\n3,4,5\n", ["a", "b", "c"]),
        ("Name,Score\nal,absent\n\nbo,absent\ncy,5\ndi,6\n", ["name", "score"]),
        ("name\nAnn\nBo\n", ["name"]),
        (",a,b,,\n0,1,2,,\n", ["column_1", "a", "b"]),
    ],
)
def test_the_header_is_found_with_no_contract_to_go_by(tmp_path, content, names):
    assert list(init(tmp_path, content, "--json").json()["columns"]) == names


def test_the_header_that_was_taken_is_shown():
    people = "Alice,Smith,Leeds\nBob,Jones,York\nCy,Young,Hull\nDi,Ross,Bath\n"
    note = "a.csv: line 1 was taken for the header: Alice, Smith, Leeds. If the files have none, draft again with"
    assert f"{note} `--header-line 0`." in draft(people).words
    told = draft(people, "--header-line", "0")
    assert (len(told.read().clean_rows), "header:" in told.words) == (4, False)


def test_a_column_has_only_the_settings_that_it_needs(tmp_path):
    init(tmp_path, "id,Net Amount,day\n1,2,03/04/2026\n")
    contract = (tmp_path / "my project/seeds/raw_feed.yml").read_text()
    assert yaml.safe_load(contract)["seeds"][0]["columns"] == [
        {"name": "id", "data_type": "integer"},
        {"name": "net_amount", "data_type": "integer", "config": {"meta": {"airlock": {"header": "Net Amount"}}}},
        {"name": "day", "data_type": "text"},
    ]


def test_a_bad_file_of_a_drafted_feed_holds_back_only_itself(tmp_path):
    months = {f"2026-{month:02}.csv": f"id,n\n{month},{month}\n" for month in range(6, 12)}
    project = Project(tmp_path / "made")
    first = [Project(tmp_path).write(name, months[name]) for name in list(months)[:2]]
    assert airlock("init", project.path, "--name", "feed", "--key", "id", "--from", *first).code == 0
    for name, content in (months | {"2026-08.csv": "id,n\n8,x\n"}).items():
        project.write(f"inbox/feed/{name}", content)
    project.build(expect=1)
    assert project.report("feed")["held_batches"] == ["2026-08.csv"]
    assert project.delivered("feed") == [(month, month) for month in (6, 7, 9, 10, 11)]


@pytest.mark.slow
def test_cells_that_did_not_parse_are_not_called_missing_too(tmp_path):
    project = started(tmp_path, "meters", {day: meters(day) for day in range(12)})
    learn(project, "meters")
    credits = changed(meters(12), "level", lambda level: f"({level})")
    gaps = changed(changed(meters(13), "level", lambda level: ""), "level", lambda level: "?", every=6)
    send(project, "meters", {12: credits, 13: gaps})
    out = project.build(expect=1).out
    assert f"{name_of(12)}: level: 6 of 6 values are not a number" in out
    assert re.findall(r"(\S+): level is missing in (\d+)", out) == [(name_of(13), "83")]


@pytest.mark.parametrize(
    ("names", "period"),
    [
        (["s-2026-01-15-07.csv", "s-2026-01-15-08.csv"], "%Y-%m-%d-%H"),
        (["s-2026-01-15-23.csv", "s-2026-01-16-00.csv"], "%Y-%m-%d-%H"),
        (["s2026011507.csv", "s2026011508.csv"], "%Y%m%d%H"),
        (["15.01.2026_07.csv", "15.01.2026_08.csv"], "%d.%m.%Y_%H"),
        (["15-01-2026 0730.csv", "15-01-2026 0830.csv"], "%d-%m-%Y %H%M"),
        (["s-2026-01-15-1.csv", "s-2026-01-16-1.csv"], "%Y-%m-%d"),
    ],
)
def test_the_period_is_as_exact_as_the_names(names, period):
    files = {name: f"id\n{number}\n" for number, name in enumerate(names)}
    assert draft(files, "--mode", "snapshot").settings["period"] == period


def test_an_upsert_feed_is_offered_the_column_that_tells_its_newest_row(tmp_path):
    content = "id,created_at,exchange_date,Last Modified\n1,2026-01-01 09:00,2026-01-01,2026-01-02 15:00\n"
    assert "set `newest_by: last_modified`" in init(tmp_path, content, "--mode", "upsert", "--key", "id").out
    assert "\n          # newest_by: last_modified\n" in (tmp_path / "my project/seeds/raw_feed.yml").read_text()
    assert "newest_by" not in draft(content, "--key", "id").words
    assert "newest_by" not in draft(content.replace("Last Modified", "due"), "--mode", "upsert", "--key", "id").words


def test_the_workflow_is_offered(tmp_path):
    assert init(tmp_path, "a,b\n1,2\n", "--workflow").code == 0
    steps = yaml.safe_load((tmp_path / "my project/.github/workflows/airlock.yml").read_text())["jobs"]["review"][
        "steps"
    ]
    assert [step["name"] for step in steps[-3:]] == ["Review", "Build", "Prove"]
