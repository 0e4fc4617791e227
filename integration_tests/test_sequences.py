"""Random sequences of files, decisions, erasures, kills and lost machines, beside a model of what readers have."""

import json
import os
import signal
from dataclasses import dataclass, field
from itertools import count
from random import Random

import pytest
from buckets import delivered, naming_a_store, throw_away
from feeds import COLUMNS, kill_build, pairs, readers_have, remove, send, text
from harness import Project, rule

ROUNDS = int(os.environ.get("AIRLOCK_ROUNDS", 1))
"""Each round has every event once."""
BAD = 500
KILL_STEPS = ['rename to "sales"', '"audit"."runs" values', ("commit", '"audit"."runs" values')]
SHARED_KEY = 0
"""Every file of updates changes it, so that their order shows."""


@dataclass
class Model:
    """A file is its name and its rows. A later file wins a key."""

    inbox: dict = field(default_factory=dict)
    most: int = 100
    dismissed: set = field(default_factory=set)
    released: set = field(default_factory=set)
    readers_files: dict = field(default_factory=dict)

    def held(self):
        undecided = self.inbox.items() - self.dismissed - self.released
        return sorted(name for name, rows in undecided if any(amount > self.most for _, amount in rows))

    def publish(self):
        held = self.held()
        self.readers_files = {name: rows for name, rows in self.inbox.items() - self.dismissed if name not in held}

    def table(self):
        return sorted(dict(row for name in sorted(self.readers_files) for row in self.readers_files[name]).items())

    def plain_files(self):
        """Those that readers have without anyone's decision."""
        return sorted(name for name, rows in self.readers_files.items() if all(amount < BAD for _, amount in rows))


class World:
    """Each public method is an event. It ends with a build, and with nothing that stops the next."""

    def __init__(self, project, mode, keeps_nothing=False):
        self.project, self.mode, self.random, self.keeps_nothing = project, mode, Random(mode), keeps_nothing
        self.seen = []
        """After each build: the version, what needs a person, and all of quarantine."""
        self.model, self.numbers = Model(), count(1)
        small = rule(
            "in_range", "small", column_name="amount", max="{{ var('most', 100) | as_number }}", on_fail="hold_batch"
        )
        rules = [small, rule("unique_key", "once", columns=["id"])]
        project.feed("sales", COLUMNS, {}, rules, dataset={"max_held": 1}, mode=mode, key=["id"])
        for _ in range(3):
            self._put(self._new_name(), self._new_rows())
        self._build()

    def _live(self):
        events = [name for name in vars(World) if not name.startswith("_")] * ROUNDS
        self.random.shuffle(events)
        for event in events:
            print(event)
            getattr(self, event)()
        return self.seen

    @property
    def _machine(self):
        return throw_away(self.project) if self.keeps_nothing else self.project

    def _new_name(self):
        return f"sales-{next(self.numbers):03}.csv"

    def _new_rows(self, amount=None):
        number = next(self.numbers)
        shared = [(SHARED_KEY, number % 100)] * (self.mode == "upsert")
        return (*shared, *pairs(100 * number, 30, amount or self.random.randint(1, 99)))

    def _put(self, name, rows):
        self.model.inbox[name] = rows
        send(self.project, name, text(rows))

    def _rename(self, name, new_name):
        self._put(new_name, self.model.inbox.pop(name))
        remove(self.project, name)

    def _published_file(self, but_with=frozenset()):
        names = [name for name in self.model.plain_files() if but_with.isdisjoint(dict(self.model.inbox[name]))]
        name = self.random.choice(names)
        return name, self.model.inbox[name]

    def _airlock(self, *arguments):
        run = self._machine.airlock(*arguments, "--reason", "Agreed")
        assert run.code == 0, run.out + run.err

    def _decide(self, command, name):
        self._airlock(command, "sales", name)
        file, model = (name, self.model.inbox[name]), self.model
        chosen, other = (model.dismissed, model.released) if command == "dismiss" else (model.released, model.dismissed)
        chosen.add(file)
        other.discard(file)

    def _build(self, stops_with=None):
        if self.random.random() < 0.3:
            (self.project.path / "warehouse.duckdb").unlink(missing_ok=True)
        needs_a_person = bool(stops_with or self.model.held())
        out = self._machine.build(expect=int(needs_a_person), most=self.model.most).out
        assert (stops_with or "PUBLISHED") in out
        assert self.project.report("sales")["status"] == ("stopped" if stops_with else "published"), out
        if not stops_with:
            self.model.publish()
        assert sorted(self.project.query("from published.sales")) == self._delivered() == self.model.table(), out
        # On a new machine, `erase` first loads the seeds, which is a run too.
        of_builds = "audit.quarantine where run_id not in (select run_id from audit.runs where command = 'seed')"
        quarantine = self.project.query(f"select rule, action, batch, row_json from {of_builds} order by all")
        status = self._machine.airlock("status", "--json")
        assert status.code == int(needs_a_person)
        state = status.json()["sales"]
        self.seen.append((state["version"], [need["message"] for need in state["needs"]], quarantine))

    def _delivered(self):
        return delivered(self.project) if self.keeps_nothing else readers_have(self.project)

    def _dismissed_file(self):
        name = self._new_name()
        self._put(name, self._new_rows(BAD))
        self._build()
        self._decide("dismiss", name)
        return name

    def a_dismissed_file_passes_a_looser_rule_and_is_then_released(self):
        name = self._dismissed_file()
        self.model.most = 1000
        self._build()
        self.model.most = 100
        self._decide("release", name)
        self._build()

    def a_dismissed_file_is_renamed_and_comes_again_corrected(self):
        name, other_name = self._dismissed_file(), self._new_name()
        self._rename(name, other_name)
        self._build(stops_with="which was dismissed")
        self._rename(other_name, name)
        self._put(other_name, tuple((key, 7) for key, _ in self.model.inbox[name]))
        self._build()

    def a_file_is_corrected(self):
        name, rows = self._published_file()
        self._put(name, tuple((key, amount % 99 + 1) for key, amount in rows))
        self._build()

    def a_file_is_overwritten_with_other_rows(self):
        name, rows = self._published_file()
        self._put(name, self.random.choice([self._new_rows(), self._new_rows()[:20], rows[: len(rows) // 2]]))
        self._build(stops_with=f"{name} was overwritten")
        if self.random.random() < 0.5:
            self._airlock("release", "sales", name)
        else:
            self._put(name, rows)
        self._build()

    def the_oldest_file_is_renamed_to_be_the_newest(self):
        name, new_name = min(self.model.plain_files()), self._new_name()
        self._rename(name, new_name)
        if self.mode == "upsert":
            self._build(stops_with=f"it was {name} before")
            self._rename(new_name, name)
        self._build()

    def someone_is_erased_and_the_old_file_comes_again(self):
        # Someone who is also in a dismissed file would have to be taken out of that too.
        dismissed_keys = {key for _, rows in self.model.dismissed for key, _ in rows}
        name, rows = self._published_file(but_with=dismissed_keys - {SHARED_KEY})
        self._put(name, rows[:-1])
        self._airlock("erase", "sales", "--where", f"id = {rows[-1][0]}", "--yes")
        self.model.readers_files[name] = rows[:-1]
        assert self._delivered() == self.model.table()
        self._put(name, rows)
        self._build(stops_with="whose rows were erased")
        self._put(name, rows[:-1])
        self._build()

    def a_build_of_a_new_file_is_killed(self):
        self._put(self._new_name(), self._new_rows())
        step = self.random.choice(KILL_STEPS)
        assert kill_build(self._machine, step, "--vars", json.dumps({"most": 100})).code == -signal.SIGKILL
        assert self._machine.airlock("status").code == 1
        self._build()

    def a_correction_is_rolled_back_and_then_published_again(self):
        version, rows = self.seen[-1][0], self.model.table()
        self.a_file_is_corrected()
        self._airlock("rollback", "sales", version)
        assert self._delivered() == rows
        self._airlock("rollback", "sales", "--end")
        self._build()


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["append", "upsert"])
def test_readers_have_what_the_model_says_after_every_build(project, mode):
    assert World(project, mode)._live()


@pytest.mark.long
@pytest.mark.parametrize(("mode", "kind"), [("append", "s3"), ("upsert", "folder")])
def test_a_machine_that_keeps_nothing_gives_the_same_results(project, mode, kind, monkeypatch, tmp_path):
    expected = World(project, mode)._live()
    with naming_a_store(monkeypatch, kind, tmp_path):
        other = Project.blank(tmp_path / "other")
        assert other.airlock("store").code == 0
        assert World(other, mode, keeps_nothing=True)._live() == expected
