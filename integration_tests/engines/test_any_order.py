"""Random sequences of runs, tests, edits and kills, each ending in `airlock.publish`. `.ci/engines` runs this."""

import os
from random import Random

import pytest
from harness import rule
from team import Team

ROUNDS = int(os.environ.get("AIRLOCK_ROUNDS", 10))
STEPS = ["test source:erp", "run kept", "run scaled", "test scaled"]
MOST = 100


class World:
    """What the source, the code and the vars are now, and the project that has them."""

    def __init__(self, team, random):
        self.team, self.random = team, random
        self.rows, self.limit, self.factor, self.offset, self.kind = {1: 1, 2: 8}, 9, 1, 0, "view"
        team.execute(
            "create schema erp; create table erp.items (id int, n int); insert into erp.items values (1, 1), (2, 8)"
        )
        self.write()

    def write(self):
        small = rule("in_range", "small", column_name="n", max=self.limit, on_fail="set_aside")
        items = {"name": "items", "config": {"meta": {"airlock": {"key": ["id"]}}}, "data_tests": [small]}
        self.team.write("models/erp.yml", {"sources": [{"name": "erp", "tables": [items]}]})
        self.team.model("kept", "{{ airlock.passed(source('erp', 'items')) }}", config={"materialized": self.kind})
        # Every row breaks the witness, so its stored failures are the table as the rules saw it.
        rules = [
            rule("in_range", "sane", column_name="n", max=MOST),
            rule("holds", "witness", expression="1 = 0", on_fail="warn"),
        ]
        scaled = f"select id, n * {self.factor} + {{{{ var('offset', 0) }}}} as n from {{{{ ref('kept') }}}}"
        self.team.model("scaled", scaled, rules, {"materialized": "table"}, publish="d", max_set_aside=1, max_shrink=1)

    def change(self):
        choose = self.random.choice
        match choose(["row", "limit", "factor", "offset", "kind", "table"]):
            case "row":
                key, value = len(self.rows) + 1, choose([2, 7, 50])
                self.rows[key] = value
                self.team.execute(f"insert into erp.items values ({key}, {value})")
            case "limit":
                self.limit = 14 - self.limit
            case "factor":
                self.factor = choose([1, 2, 3, 200])
            case "offset":
                self.offset = 1 - self.offset
            case "kind":
                self.kind = "table" if self.kind == "view" else "view"
            case "table" if "analytics.scaled" in self.team.tables("analytics"):
                self.team.execute("update analytics.scaled set n = n + 1000")
        self.write()

    def due(self):
        return [(key, self.factor * n + self.offset) for key, n in self.rows.items() if n <= self.limit]

    def read(self, table):
        return [tuple(map(int, row.split("|"))) for row in self.team.execute(f"select id, n from {table} order by 1")]

    def publishes(self):
        before = self.team.latest("d") and self.read("published.scaled")
        if self.team.publish("d", expect=None, offset=self.offset).code:
            assert (self.team.latest("d") and self.read("published.scaled")) == before
            return False
        assert self.read("published.scaled") == self.read("dbt_test__audit.witness") == self.due()
        assert self.team.delivered("d", "scaled") == self.due()
        assert max(n for _, n in self.due()) <= MOST
        return True


@pytest.mark.parametrize(("engine", "seed"), [("duckdb", 1), ("duckdb", 2), ("postgres", 3)])
@pytest.mark.long
def test_no_sequence_publishes_a_table_that_a_rule_has_not_seen(tmp_path, engine, seed):
    random = Random(seed)
    world, outcomes = World(Team(tmp_path, engine), random), set()
    for number in range(ROUNDS):
        steps, is_orderly = list(STEPS), number % 3 == 0
        world.change()
        if not is_orderly:
            steps.insert(random.randrange(5), random.choice([steps.pop(random.randrange(4)), "change", "run kept"]))
            steps.insert(random.randrange(5), random.choice(["change", "build scaled", "test scaled", None]))
        for step in filter(None, steps):
            kill_at = random.randrange(5, 45) if not is_orderly and random.random() < 0.2 else None
            if step == "change":
                world.change()
            else:
                world.team.step(step, expect=None, kill_at=kill_at, offset=world.offset)
        is_published = world.publishes()
        assert not is_orderly or is_published == (max(n for _, n in world.due()) <= MOST)
        outcomes.add(is_published)
    assert outcomes == {True, False}
