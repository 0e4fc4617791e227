"""`airlock contract` and `airlock init --contract`."""

import json
from importlib.resources import files

import jsonschema
import pytest
import yaml
from harness import ROOT, Project, airlock, rule

SCHEMA = json.loads((files("open_data_contract_standard") / "schema.json").read_text())
DRIFTING = sorted((ROOT / "samples/orders/drifting").iterdir())
FOREIGN = """\
apiVersion: v3.1.0
kind: DataContract
id: parcels
version: 2.0.0
status: active
slaProperties: [{property: latency, value: 4, unit: d}]
schema:
  - name: parcels
    quality:
      - {metric: rowCount, mustBeGreaterThan: 2, severity: warning}
      - {type: sql, name: few_late, query: "select count(*) from {object}", mustBeLessThan: 9}
    properties:
      - {name: Parcel ID, logicalType: integer, primaryKey: true}
      - name: code
        logicalType: string
        physicalType: varchar(9)
        required: true
        logicalTypeOptions: {pattern: "^[A-Z]{2}", maxLength: 3, format: email}
      - name: kg
        logicalType: number
        physicalType: NUMERIC(6, 2)
        logicalTypeOptions: {exclusiveMinimum: 0, maximum: 30}
        quality: [{metric: nullValues, mustBeLessThan: 5, unit: percent}]
      - name: sent
        physicalName: Sent on
        logicalType: date
        logicalTypeOptions: {format: dd/MM/yyyy, minimum: 2026-01-01}
      - name: state
        logicalType: string
        description: "{{ 1 / 0 }}"
        classification: public
        quality: [{metric: invalidValues, mustBe: 0, arguments: {validValues: [new, "env_var('HOME')", "{{ 7 }}"]}}]
"""
PARCELS = """\
Parcel ID,code,kg,Sent on,state
1,AB1,0.01,01/02/2026,env_var('HOME')
2,aAB,0,01/01/2026,{{ 7 }}
2,ABCD,30.01,31/12/2025,7
3,,,,
"""


def written(project, name, *options):
    run = project.airlock("contract", name, "--json", *options)
    assert run.code == 0, run.err
    document = yaml.safe_load((project.path / f"contracts/{name}.odcs.yaml").read_text())
    jsonschema.validate(document, SCHEMA)
    return document, (project.path / f"contracts/{name}.md").read_text(), run.json()["untranslated"]


def read_back(contract, folder, name, *options):
    run = airlock("init", folder, "--name", name, "--contract", contract, "--json", *options)
    assert run.code == 0, run.err
    return Project(folder), run.json()["notes"]


@pytest.mark.slow
def test_a_contract_that_is_read_back_gives_the_same_verdicts_on_the_drifting_orders(examples, tmp_path_factory):
    def verdicts(project):
        weeks = project.report("orders")["files"]
        return [(week["verdict"], [reason["rule"] for reason in week["reasons"]]) for week in weeks]

    examples.build("--select", "+orders", expect=1, airlock_files={"raw_orders": "samples/orders/drifting/*.csv"})
    document, page, untranslated = written(examples, "orders")
    assert untranslated == [
        "The rule amount_keeps_its_unit is there only in words: "
        "it reads figures of your data, which --with-baselines would put into the contract."
    ]
    assert [table["name"] for table in document["schema"]] == ["raw_orders", "orders"]
    assert document["schema"][0]["properties"][5] == {
        "name": "amount",
        "logicalType": "number",
        "physicalType": "decimal(12,2)",
        "logicalTypeOptions": {"minimum": 0, "maximum": 2000},
        "required": True,
    }
    assert "| `coupon` | Text |  A file may lack this column. |" in page
    assert "| amount is between 0 and 2000 | Those rows are set aside. |" in page
    assert "samples/" not in json.dumps(document) + page

    assert written(examples, "orders", "--with-baselines")[2] == []
    contract = examples.path / "contracts/orders.odcs.yaml"
    copy, notes = read_back(contract, tmp_path_factory.mktemp("copy"), "orders", "--trust", "--from", *DRIFTING)
    copy.build(expect=1)
    assert notes == ["Not taken: the table orders."]
    assert verdicts(copy) == verdicts(examples)
    assert copy.report("orders")["held_batches"] == examples.report("orders")["held_batches"] != []
    assert copy.delivered("orders") == examples.delivered("orders")
    assert copy.rules("orders").keys() == examples.rules("orders").keys()


def test_anothers_contract_becomes_rules_and_the_rest_is_listed(tmp_path):
    jsonschema.validate(yaml.safe_load(FOREIGN.replace("2026-01-01", '"2026-01-01"')), SCHEMA)
    sent = Project(tmp_path)
    contract, file = sent.write("parcels.yaml", FOREIGN), sent.write("inbox/a.csv", PARCELS)
    project, notes = read_back(contract, tmp_path / "project", "parcels", "--from", file)
    assert [note.removeprefix("Not taken: ") for note in notes] == [
        "slaProperties of the contract.",
        "the type of code (string varchar(9)), which is read as text.",
        "format of code.",
        "classification of state.",
        "the sql check few_late on parcels.",
        "the library check nullValues on kg.",
    ]
    project.build(expect=1)
    assert project.query("select line, reason from audit.quarantine order by all") == [
        (3, '"kg" > 0 must hold'),
        (3, r"code must match [\s\S]*(?:^[A-Z]{2})[\s\S]*"),
        (3, "parcel_id must be unique"),
        (4, "kg must be at most 30"),
        (4, 'length("code") <= 3 must hold'),
        (4, "parcel_id must be unique"),
        (4, "sent must be at least 2026-01-01"),
        (4, "state must be one of new, env_var('HOME'), {{ 7 }}"),
        (5, "code must be present"),
    ]
    document, page, untranslated = written(project, "raw_parcels")
    assert document["schema"][0]["properties"][4]["quality"][0]["arguments"] == {
        "validValues": ["new", "env_var('HOME')", "{{ 7 }}"]
    }
    assert (untranslated, "| `Sent on` | A date |  Dates may have the form `%d/%m/%Y`." in page) == ([], True)


def test_values_and_limits_mean_what_their_author_wrote(tmp_path):
    columns = """\
      - {name: code, logicalType: string, enum: [{value: 010}, {value: NO}]}
      - {name: opens, logicalType: time, logicalTypeOptions: {maximum: 12:30:00}}
      - name: at
        logicalType: timestamp
        logicalTypeOptions: {defaultTimezone: Australia/Sydney, maximum: 2026-01-01 00:00:00}
"""
    contract = Project(tmp_path).write(
        "c.yaml", FOREIGN[: FOREIGN.index("    quality:")] + "    properties:\n" + columns
    )
    project, _ = read_back(contract, tmp_path / "project", "t")
    rules = yaml.safe_load((project.path / "seeds/raw_t.yml").read_text())["seeds"][0]["data_tests"][2:]
    assert rules == [
        rule("one_of", column_name="code", values=["010", "NO"]),
        rule("in_range", column_name="opens", max="12:30:00"),
        rule("in_range", column_name="at", max="2025-12-31 13:00:00"),
    ]


@pytest.mark.slow
def test_sql_in_a_contract_is_taken_only_when_asked_for_and_an_address_never(project, tmp_path_factory):
    rules = [
        rule("holds", "small", expression="n < 5", config={"where": "n > 0"}),
        rule("in_order", "rising", column_name="n", order_by="n"),
        rule("in_range", "by_var", column_name="n", max="{{ var('most', 9) }}"),
        {"not_null": {"column_name": "n"}},
    ]
    project.feed("t", {"n": "integer"}, {"a.csv": "n\n1\n"}, rules, delimiter=";")
    assert "has not been built" in project.airlock("contract", "t").err
    document, _, untranslated = written(project, "raw_t")
    assert [note.split()[2] for note in untranslated] == ["by_var"]

    document["schema"][0]["customProperties"][0]["value"]["files"] = "s3://elsewhere/*"
    document["schema"][0]["properties"][0]["logicalTypeOptions"] = {"maximum": 3}
    contract, folder = project.write("edited.yaml", document), tmp_path_factory.mktemp("copy") / "new"
    refused = airlock("init", folder, "--name", "t", "--contract", contract)
    assert (refused.code, refused.err.splitlines()[1:], folder.exists()) == (2, ["  n < 5", "  n > 0"], False)
    copy, notes = read_back(contract, folder, "t", "--trust")
    assert "Not taken: files of raw_t." in notes
    copy.write("inbox/t/a.csv", "n;other\n4;x\n7;x\n;x\n")
    copy.build(expect=1)
    assert copy.query("select line, reason from audit.quarantine where line is not null order by all") == [
        (2, "n must be at most 3"),
        (3, "n < 5 must hold"),
        (3, "n must be at most 3"),
        (4, "n must be present"),
    ]

    project.write("contracts/raw_t.md", "Ours.")
    assert "was not written by this command" in project.airlock("contract", "raw_t").err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("just words", "is no contract of the Open Data Contract Standard 3"),
        (FOREIGN.replace("v3.1.0", "v2.2.2"), "apiVersion: String should match"),
        (FOREIGN.replace("    properties:", "    quality: []\n    properties:"), "quality is given twice"),
        (FOREIGN.replace("name: kg", "name: CODE"), "two columns of one name"),
        (FOREIGN + "  - {name: more, properties: [{name: a}]}\n", "with --table: parcels, more"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "is over 5,000,000"),
    ],
    ids=range(6),
)
def test_what_is_no_usable_contract_is_refused_and_nothing_is_made(tmp_path, text, words):
    contract = Project(tmp_path).write("c.yaml", text)
    run = airlock("init", tmp_path / "new", "--name", "t", "--contract", contract)
    assert (run.code, words in run.err, (tmp_path / "new").exists()) == (2, True, False), run.err
