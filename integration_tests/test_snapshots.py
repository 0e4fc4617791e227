"""What users see, word for word. After a change that is meant, give pytest `--snapshot-update` and read the diff."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from feeds import COLUMNS, HOLDING, send, week
from harness import BIN, ROOT, Project, airlock, process, rule
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

# A version names the compiled SQL too, which may change while all that users see stays the same.
VARYING = {
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}": "RUN",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+(\+00:00)?|\d{4}-\d\d-\d\d \d\d:\d\d UTC": "TIME",
    r"\b[0-9a-f]{12}\b": "VERSION",
}


class AsText(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"


@pytest.fixture
def seen(snapshot):
    def compare(name, text):
        for pattern, word in VARYING.items():
            text = re.sub(pattern, word, text)
        assert text == snapshot(name=name, extension_class=AsText)

    return compare


def verdicts(run):
    """In the order of their names, since the gravest comes last."""
    return "\n".join(sorted(run.out.split("=" * 80 + "\n")[1:])) + f"exit {run.code}\n"


def as_yaml(value):
    """To nine digits, on which every processor agrees."""
    rounded = json.loads(json.dumps(value), parse_float=lambda text: float(f"{float(text):.9g}"))
    return yaml.safe_dump(rounded, default_flow_style=None, width=1000, allow_unicode=True)


def report_of(project, dataset):
    report = project.report(dataset)
    for entry in report["rules"]:
        entry["measurements"] = [each for each in entry["measurements"] if each["outcome"] != "pass"]
    return as_yaml(report)


def manifest_of(project, dataset):
    """Without the hashes of code, and of what depends on the tools' versions."""
    manifest = project.manifest(dataset)
    for entry in manifest["steps"] + manifest["rules"]:
        del entry["sha256"]
        entry.pop("content_hash", None)
    for output in manifest["outputs"]:
        output["sha256"] = output["sha256"] if output["file"].endswith(".csv") else None
    return as_yaml({**manifest, "tools": sorted(manifest["tools"])})


@pytest.fixture(scope="module")
def built_examples(tmp_path_factory):
    """The project after a plain `dbt build` in a process of its own, and that run."""
    project = Project.examples(tmp_path_factory.mktemp("examples"))
    return project, process(BIN / "dbt", "build", "--no-use-colors", cwd=project.path)


@pytest.mark.slow
def test_plain_build_delivers_every_example_and_dbt_warns_of_rules_alone(built_examples):
    examples, run = built_examples
    assert run.code == 0, run.out
    assert "deprecat" not in run.out.lower()
    assert "[WARNING]" not in run.out
    for dataset in ("helpdesk", "orders", "weather"):
        assert examples.report(dataset)["status"] == "published"
        assert airlock("verify", examples.delivery(dataset)).code == 0
    steps = {step["name"]: step for step in examples.manifest("helpdesk")["steps"]}
    assert steps["tickets_unique"]["dropped"] == {"repeated": 9}
    assert steps["outcomes_selected"]["dropped"]["ticket_does_not_exist"] == 3
    assert steps["tickets_corrected"]["set_aside"] == 3
    assert all(steps["tickets_corrected"]["counts"].values())


@pytest.mark.slow
def test_examples(built_examples, seen):
    project, run = built_examples
    seen("verdicts", verdicts(run))
    datasets = sorted(path.name for path in project.path.glob("deliveries/[a-z]*"))
    seen("fingerprints", as_yaml({dataset: [project.manifest(dataset)["fingerprint"]] for dataset in datasets}))
    for dataset in datasets:
        seen(f"{dataset}-report", report_of(project, dataset))
        seen(f"{dataset}-manifest", manifest_of(project, dataset))


@pytest.mark.slow
def test_learnt_rules(tmp_path, seen):
    project, history = Project(tmp_path / "shop"), sorted(ROOT.glob("samples/orders/history/*.csv"))
    assert airlock("init", project.path, "--name", "orders", "--from", *history).code == 0
    seen("learn", project.airlock("learn", "orders", "--false-alarms", "2%").out.replace(str(project.path), "."))
    seen("seed", (project.path / "seeds/raw_orders.yml").read_text())
    project.build()
    bad = Path(shutil.copy2(ROOT / "samples/orders/2026-W14.csv", tmp_path))
    seen("check", project.airlock("check", bad).out)
    project.write("inbox/orders/2026-W14.csv", bad.read_bytes())
    seen("verdict", verdicts(project.build(expect=1)))
    seen("status", project.airlock("status").out)


def test_a_feed(project, seen):
    small = rule("in_range", "small", column_name="amount", max=100, on_fail="hold_batch")
    positive = rule("in_range", "positive", column_name="amount", min=0, on_fail="set_aside")
    files = {"w1.csv": week(1), "w2.csv": week(2) + "299,-1\n", "w3.csv": week(3, 5, 500), "w4.csv": week(4, 5, "x")}
    project.feed("sales", COLUMNS, files, [small, positive, rule("unique_key", "once", columns=["id"])], HOLDING)

    def build(state, expect, **variables):
        told = verdicts(project.build(expect=expect, **variables)) + "\n" + project.airlock("status").out
        seen(state, f"{told}\n{report_of(project, 'sales')}\n{manifest_of(project, 'sales')}")

    build("held", expect=1)
    assert project.airlock("release", "sales", "w3.csv", "--reason", "Large orders").code == 0
    assert project.airlock("dismiss", "sales", "w4.csv", "--reason", "A test export").code == 0
    build("decided", expect=0)
    send(project, "w5.csv", week(5) + "100,7\n")
    build("trial", expect=1, airlock_check_only=True)
    build("stopped", expect=1)
