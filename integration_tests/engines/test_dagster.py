"""The manual's recipe for Dagster, on the orders example. `.ci/dagster` installs Dagster and runs this."""

import os
import re

import pytest
from harness import ROOT, airlock, process

DAGSTER = ROOT / ".venv-dagster/bin"
(RECIPE,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/guides/dbt-project.md").read_text())


def test_assets_are_built_one_at_a_time_and_then_published(examples, tmp_path):
    if not DAGSTER.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run .ci/dagster")
    examples.write("definitions.py", RECIPE)
    examples.write("home/dagster.yaml", {"telemetry": {"enabled": False}})
    environment = {"PATH": f"{DAGSTER}:{os.environ['PATH']}", "DAGSTER_HOME": str(examples.path / "home")}

    def run(program, *arguments):
        return process(DAGSTER / program, *arguments, cwd=examples.path, **environment)

    def materialize(assets):
        return run("dagster", "asset", "materialize", "--python-file", "definitions.py", "--select", assets)

    assert run("dbt", "parse").code == 0
    loaded = materialize("raw_orders,orders_baseline")
    assert loaded.code == 0, loaded.out
    early = materialize("published_orders")
    assert (early.code, "orders has not run yet" in early.out, examples.latest("orders")) == (1, True, None), early.out
    rest = materialize("orders,published_orders")
    assert rest.code == 0, rest.out
    assert examples.query("select command, status from audit.runs order by recorded_at") == [
        ("build", "checked"),
        ("publish", "stopped"),
        ("build", "checked"),
        ("publish", "published"),
    ]
    assert (airlock("verify", examples.delivery("orders")).code, len(examples.delivered("orders"))) == (0, 180)
