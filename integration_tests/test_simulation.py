"""Each mode through months of an unreliable sender, beside a plain model of what must follow."""

import json
import signal
from dataclasses import dataclass, field, replace
from random import Random

import pytest
from feeds import COLUMNS, HOLDING, kill_build, readers_have, send, text, webhook
from harness import rule

MONTHS = 60
EVENTS = ["good", "late", "doubled", "cut", "bad cell", "shrunk", "renamed", "re-sent", "corrected"]
KILL_STEPS = [*range(3, 100, 6), "copy (", '"audit"."runs" values', "LATEST", "sales.json"]


@dataclass(frozen=True)
class File:
    month: int
    rows: tuple
    fault: str | None = None

    @property
    def content(self):
        if self.fault == "bad cell":
            return text([*self.rows[:-1], (self.rows[-1][0], "x")])
        whole = text(self.rows)
        return whole[: whole.rindex(",")] if self.fault == "cut" else whole


def label(month):
    return f"{2020 + month // 12}-{month % 12 + 1:02}"


@dataclass
class Model:
    mode: str
    inbox: dict = field(default_factory=dict)
    dismissed: set = field(default_factory=set)
    table: list = field(default_factory=list)
    live: dict = field(default_factory=dict)
    """The files that readers have rows of."""
    told: set = field(default_factory=set)

    def judge(self, month):
        """The table that a build would publish, its files, and what needs a person."""
        files = sorted(
            ((name, file) for name, file in self.inbox.items() if "(1)" not in name), key=lambda f: f[1].month
        )
        good = [(name, file) for name, file in files if not file.fault]
        owners = {}
        for name, file in good[-1:] if self.mode == "snapshot" else good:
            owners |= {key: (amount, name) for key, amount in file.rows}

        def is_superseded(file):
            later = {key for _, other in good if other.month > file.month for key, _ in other.rows}
            if self.mode == "upsert" and file.fault == "bad cell":
                return later >= {key for key, _ in file.rows}
            return self.mode == "snapshot" and bool(later)

        needs = {("held", name) for name, file in files if file.fault and not is_superseded(file)}
        months = {file.month for _, file in files}
        first = max(months) if self.mode == "snapshot" else min(months)
        needs |= {("held", f"missing-{label(each)}") for each in range(first, month + 1) if each not in months}
        needs -= {("held", name) for name in self.dismissed}
        for name, file in good[-1:] if self.mode == "snapshot" else good:
            before = next(iter(self.live.values()), None) if self.mode == "snapshot" else self.live.get(name)
            if before and len(file.rows) < 0.9 * len(before.rows):
                needs.add(("stop", name))
        table = sorted((key, amount) for key, (amount, _) in owners.items())
        return table, {name: self.inbox[name] for _, name in owners.values()}, needs

    def alerts(self, needs):
        titles = (
            ["sales needs a person"]
            if needs - self.told
            else ["sales has recovered"]
            if self.told and not needs
            else []
        )
        self.told = needs
        return titles


@dataclass
class Sender:
    model: Model
    random: Random
    owed: list = field(default_factory=list)
    """What it will put right, each with the month."""

    def new_file(self, month):
        keys = {
            "append": range(100 * month, 100 * month + 30),
            "snapshot": range(month, month + 30),
            "upsert": sorted(self.random.sample(range(45), 30)),
        }[self.model.mode]
        return File(month, tuple((key, self.random.randint(1, 999)) for key in keys))

    def act(self, month, event):
        inbox, name, file = self.model.inbox, f"sales-{label(month)}.csv", self.new_file(month)
        for copy in [each for each in inbox if "(1)" in each]:
            del inbox[copy]
        inbox.update((owed_name, owed) for due, owed_name, owed in self.owed if due == month)
        busy = {owed_name for due, owed_name, _ in self.owed if due >= month}
        settled = sorted(each for each in self.model.live if each in inbox and each not in busy)
        earlier = self.random.choice(settled) if settled else None

        if event != "late":
            inbox[name] = replace(file, fault=event if event in ("cut", "bad cell") else None)
        if event in ("late", "cut", "bad cell") and self.random.random() < 0.7:
            self.owed.append((month + self.random.randint(1, 2), name, file))
        elif event == "doubled":
            inbox[name.replace(".csv", " (1).csv")] = file
        elif event == "shrunk" and (victim := name if self.model.mode == "snapshot" else earlier):
            self.owed.append((month + 1, victim, inbox[victim]))
            inbox[victim] = replace(inbox[victim], rows=inbox[victim].rows[:10])
        elif event == "renamed" and earlier:
            inbox[f"old-{earlier}"] = inbox.pop(earlier)
        elif event == "corrected" and earlier:
            (key, amount), *rest = inbox[earlier].rows
            inbox[earlier] = replace(inbox[earlier], rows=((key, amount + 1), *rest))

    def tidy(self):
        """Superseded snapshots leave the inbox."""
        if self.model.mode == "snapshot" and self.model.live and self.random.random() < 0.5:
            (current,) = self.model.live.values()
            self.model.inbox = {name: file for name, file in self.model.inbox.items() if file.month >= current.month}


def write_inbox(project, inbox, rewrite_all):
    for path in (project.path / "inbox/raw_sales").glob("*"):
        if rewrite_all or path.name not in inbox or path.read_text() != inbox[path.name].content:
            path.unlink()
    for name, file in inbox.items():
        if not (project.path / "inbox/raw_sales" / name).exists():
            send(project, name, file.content)


@pytest.mark.parametrize("mode", ["append", "snapshot", "upsert"])
@pytest.mark.long
def test_sixty_months(project, monkeypatch, mode):
    random, model = Random(mode), Model(mode)
    sender = Sender(model, random)
    rules = [rule("arrives", "arrives", every="month", as_of="{{ var('today', '2020-01-01') }}")]
    rules += [rule("unique_key", "once", columns=["id"])] * (mode != "append")
    # The snapshots' keys roll, so that table says so. The limit on each file still holds.
    limits = {"max_held": 1, "max_shrink": 1 if mode == "snapshot" else 0.1}
    project.feed("sales", COLUMNS, {}, rules, HOLDING, limits, mode=mode, period="%Y-%m", key=["id"])
    events = (EVENTS * MONTHS)[: MONTHS - 1]
    random.shuffle(events)

    with webhook() as hook:
        monkeypatch.setenv("AIRLOCK_NOTIFY", hook.address)

        def titles():
            assert project.airlock("notify").code == 0
            return [message["title"] for message in hook.take()]

        for month, event in enumerate(["good", *events]):
            sender.act(month, event)
            write_inbox(project, model.inbox, rewrite_all=event == "re-sent")
            table, live, needs = model.judge(month)
            stops, today = any(kind == "stop" for kind, _ in needs), f"{label(month + 1)}-02"

            step = random.choice(KILL_STEPS)
            is_reached = step not in ("copy (", "LATEST") or not (stops or table == model.table)
            if month and random.random() < 0.25 and is_reached:
                killed = kill_build(project, step, "--vars", json.dumps({"today": today}))
                assert killed.code == -signal.SIGKILL, killed.out
                for rows in (project.query("from published.sales"), project.delivered("sales")):
                    assert sorted(rows) in (model.table, model.table if stops else table)
                assert (project.airlock("status").code, titles()) == (1, model.alerts(model.told | {"unfinished"}))

            if random.random() < 0.15:
                for path in project.path.glob("warehouse.duckdb*"):
                    path.unlink()
            project.build(expect=int(bool(needs)), today=today)
            if not stops:
                model.table, model.live = table, live
            assert readers_have(project) == model.table, (month, event)
            assert (project.airlock("status").code, titles()) == (int(bool(needs)), model.alerts(needs)), (month, event)

            owed = {f"missing-{label(file.month)}" for due, _, file in sender.owed if due > month}
            owed |= {name for due, name, _ in sender.owed if due > month}
            if lost := sorted(name for kind, name in needs if kind == "held" and name not in owed):
                assert project.airlock("dismiss", "sales", *lost, "--reason", "It will not come").code == 0
                model.dismissed |= set(lost)
            sender.tidy()
