"""dbt-core 1.12. `.ci/next-dbt` installs it and runs this, with the tests of the promises."""

from importlib import metadata

from harness import BIN, airlock, process, rule


def test_g16_the_examples_build_and_are_proven(examples):
    assert metadata.version("dbt-core").startswith("1.12.")
    run = process(BIN / "dbt", "build", cwd=examples.path)
    assert run.code == 0, run.out
    for dataset in ("helpdesk", "orders", "weather"):
        assert airlock("verify", examples.delivery(dataset)).code == 0
    assert examples.manifest("helpdesk")["about"]["splits"] == ["train", "valid", "test"]
    assert examples.report("weather")["held_batches"] == ["2014-01-08", "2014-01-14"]
    proved = examples.airlock("prove", "weather", "--json")
    assert (proved.code, len(proved.json()["rules"])) == (0, 17)
    assert "It is unchanged" in examples.freeze("orders").out


def test_vars_from_their_own_file_are_checked_and_reach_the_manifest(project):
    project.model("t", "select {{ var('n') }} as n", [rule("row_count", min=1)], publish="d")
    project.write("vars.yml", {"vars": {"n": 7, "airlock_chek_only": True}})
    assert "did you mean airlock_check_only?" in project.build(expect=2).out
    project.write("vars.yml", {"vars": {"n": 7}})
    project.build()
    assert project.manifest("d")["vars"] == {"n": 7}
