"""`airlock contract` and `airlock init --contract`."""

import json
from datetime import date, datetime
from importlib.resources import files

import duckdb
import jsonschema
import pytest
import yaml
from dbt_airlock.contracts.standard import patterns
from harness import INTAKE_RULES, ROOT, Project, airlock, rule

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
HEAD = FOREIGN[: FOREIGN.index("slaProperties")] + "schema:\n  - name: t\n"
ODD = r"""
    quality:
      - {rule: rowCount, mustBeBetween: [3, 100]}
      - {type: custom, engine: airlock, implementation: {rule: of_a_later_release}}
    properties:
      - name: id
        logicalType: number
        physicalType: bigint
        primaryKey: true
        quality: [{metric: invalidValues, mustBe: 0, arguments: {validValues: [1, many]}}]
      - name: grade
        logicalType: string
        quality:
          - {metric: invalidValues, mustBe: 0, arguments: {validValues: [a, 2, null]}}
          - {metric: invalidValues, mustBe: 0, arguments: {validValues: [1.10]}}
          - {metric: invalidValues, mustBe: 0, arguments: }
      - name: country
        logicalType: string
        logicalTypeOptions: {pattern: "^(?!XX)[A-Z]{2}$", minLength: 2, maxLength: 2}
      - {name: sent, logicalType: date, logicalTypeOptions: {format: "dd/MM/yyyy HH:mm"}}
      - {name: day, logicalType: date, logicalTypeOptions: {format: dd/MM/yyyy, minimum: soon, maximum: 01/03/2026}}
      - {name: seen, logicalType: timestamp, logicalTypeOptions: {format: yyyy-mm-dd, defaultTimezone: Mars}}
      - {name: mail, logicalType: string, logicalTypeOptions: {pattern: '^\S+@.+$', minimum: 1}}
      - name: size
        logicalType: integer
        quality: [{rule: validValues, validValues: [1, "2"]}, {rule: duplicateCount, mustBeLessThan: 1}]
      - {name: paid, logicalType: boolean, enum: [{value: true}, {value: no}]}
"""
ODD_ROWS = """\
id,grade,country,sent,day,seen,mail,size,paid
9007199254740992,a,DE,01/02/2026 09:30,01/02/2026,2026-02-01,a@b,1,true
9007199254740993,c,D,01/02/2026 09:30,02/03/2026,2026-02-01,a\xa0a@b,3,false
9007199254740994,,DEU,,,,,2,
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
    contract = Project(tmp_path).write("c.yaml", f"{HEAD}    properties:\n{columns}")
    project, _ = read_back(contract, tmp_path / "project", "t")
    rules = yaml.safe_load((project.path / "seeds/raw_t.yml").read_text())["seeds"][0]["data_tests"][2:]
    assert rules == [
        rule("one_of", "t_code_values", column_name="code", values=["010", "NO"]),
        rule("in_range", "t_opens_maximum", column_name="opens", max="12:30:00"),
        rule("in_range", "t_at_maximum", column_name="at", max="2025-12-31 13:00:00"),
    ]


def test_all_that_is_taken_builds_and_all_else_is_listed(tmp_path):
    sent = Project(tmp_path)
    contract, file = sent.write("odd.yaml", HEAD + ODD), sent.write("inbox/a.csv", ODD_ROWS)
    project, notes = read_back(contract, tmp_path / "project", "t", "--from", file)
    assert [note.removeprefix("Not taken: ") for note in notes] == [
        "the rule of_a_later_release, which this release of Airlock does not have.",
        "format, defaultTimezone of seen.",
        "the library check invalidValues on grade.",
        "the pattern ^(?!XX)[A-Z]{2}$ of country.",
        "the minimum soon of day.",
        "the minimum 1 of mail.",
        'the values [1, "many"] of id.',
        "the values [1.1] of grade.",
    ]
    project.build(expect=1)
    assert {each["status"] for each in project.rules("t").values()} == {"pass", "fail"}
    assert project.query("select id, sent, day from raw_t order by id limit 1") == [
        (9007199254740992, datetime(2026, 2, 1, 9, 30), date(2026, 2, 1))
    ]
    found = project.query("select line, rule from audit.quarantine order by all")
    assert found == [
        (3, "t_country_min_length"),
        (3, "t_day_maximum"),
        (3, "t_grade_values"),
        (3, "t_mail_pattern"),
        (3, "t_size_values"),
        (4, "t_country_max_length"),
        (None, "t_fewest_rows"),
    ]


@pytest.mark.parametrize(
    ("stated", "data_type", "date_format"),
    [
        ("logicalType: number, physicalType: bigint", "integer", None),
        ("logicalType: number, physicalType: NUMBER(20)", "decimal(20,0)", None),
        ("logicalType: integer, physicalType: 'decimal(38, 0)'", "decimal(38,0)", None),
        ("logicalType: integer, physicalType: 'decimal(9, 2)'", "integer", None),
        ("logicalType: string, physicalType: bigint", "text", None),
        ("logicalType: date, logicalTypeOptions: {format: 'HH:mm'}", "time", "%H:%M"),
        ("logicalType: date, logicalTypeOptions: {format: yyyy-MM-dd'T'HH:mm:ss.SSSXXX}", "timestamp", None),
        ("logicalType: date, physicalType: timestamp, logicalTypeOptions: {format: d.M.yyyy}", "timestamp", "%d.%m.%Y"),
        ("logicalType: date, logicalTypeOptions: {format: dd/MM}", "date", None),
    ],
)
def test_a_column_gets_the_most_exact_type_that_is_stated(tmp_path, stated, data_type, date_format):
    contract = Project(tmp_path).write("c.yaml", f"{HEAD}    properties: [{{name: a, {stated}}}]")
    project, _ = read_back(contract, tmp_path / "project", "t")
    (column,) = yaml.safe_load((project.path / "seeds/raw_t.yml").read_text())["seeds"][0]["columns"]
    formats = column["config"]["meta"]["airlock"].get("date_formats", [None])
    assert (column["data_type"], formats) == (data_type, [date_format])


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        (r"^\S+$", ["ab"], ["a b", "a\xa0b", "a\u3000b", "a\vb"]),
        (r"^[\s-a]$", ["\ufeff", "-", "a"], ["B"]),
        (r"^a.b$", ["a-b"], ["a\rb", "a\u2028b"]),
        (r"^(?<first>[\u00e0-\u0101])\u002e$", ["é.", "ā."], ["éx", "a."]),
        (r"^a|b\/$", ["ax", "xb/"], ["xa", "b/x"]),
    ],
)
def test_a_pattern_matches_what_it_does_in_the_standards_dialect(pattern, matching, others):
    query = "select list_filter(?, lambda text: regexp_full_match(text, ?))"
    assert duckdb.execute(query, [matching + others, patterns.from_standard(pattern)]).fetchall() == [(matching,)]


def test_a_pattern_that_would_mean_something_else_is_not_translated():
    for pattern in (
        r"(a)\1",
        "(?<=a)b",
        "(?i)a",
        "[[:alpha:]]",
        "[]a]",
        "[^]",
        "^*a$",
        r"\Aa",
        "a{1001}",
        "a)(b",
        "a\\",
    ):
        assert patterns.from_standard(pattern) is None, pattern
    for pattern in ("(?i)a", "a(?i:b)", r"\pL", r"\Qa.b\E", "[]a]", "[[:^alpha:]]", "a)(b"):
        assert patterns.to_standard(pattern) is None, pattern


def test_a_key_and_patterns_are_written_as_the_standard_has_them_and_come_back_unchanged(project, tmp_path):
    rules = [
        rule("matches", "letters", column_name="a", pattern=r"[[:alpha:]_]+\s.\z"),
        rule("matches", "any_script", column_name="b", pattern=r"\pL+"),
    ]
    project.feed("t", dict.fromkeys("abc", "text"), {}, rules, key=["b", "A"])
    document, _, _ = written(project, "raw_t")
    a, b, c = document["schema"][0]["properties"]
    assert [(each.get("primaryKey"), each.get("primaryKeyPosition")) for each in (a, b, c)] == [
        (True, 2),
        (True, 1),
        (None, None),
    ]
    assert (a["logicalTypeOptions"], "logicalTypeOptions" in b) == (
        {"pattern": r"^(?:[A-Za-z_]+[\t\n\f\r ][^\n]$)$"},
        False,
    )
    copy, notes = read_back(project.path / "contracts/raw_t.odcs.yaml", tmp_path / "copy", "t")
    (seed,) = yaml.safe_load((copy.path / "seeds/raw_t.yml").read_text())["seeds"]
    assert (notes, seed["config"]["meta"]["airlock"]["key"]) == ([], ["b", "A"])
    assert sorted(map(str, seed["data_tests"])) == sorted(map(str, [*INTAKE_RULES, *rules]))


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
        (FOREIGN.replace("Sent on", "kg"), "two columns of one name"),
        (
            FOREIGN + "    customProperties: [{property: airlock, value: {mode: merge}}]\n",
            "mode is one of append, snapshot, upsert",
        ),
        (FOREIGN + "  - {name: more, properties: [{name: a}]}\n", "with --table: parcels, more"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "is over 5,000,000"),
    ],
    ids=range(8),
)
def test_what_is_no_usable_contract_is_refused_and_nothing_is_made(tmp_path, text, words):
    contract = Project(tmp_path).write("c.yaml", text)
    run = airlock("init", tmp_path / "new", "--name", "t", "--contract", contract)
    assert (run.code, words in run.err, (tmp_path / "new").exists()) == (2, True, False), run.err
