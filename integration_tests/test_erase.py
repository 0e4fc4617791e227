"""Erasing someone's rows from everything that a project keeps."""

import hashlib
import json

import duckdb
import pytest
from harness import BIN, Project, airlock, process, rule

COLUMNS = {"id": "integer", "email": "text", "name": "text", "amount": "integer"}
HOLDING = [rule("matches_header", on_fail="hold_batch"), rule("parses", on_fail="hold_batch")]
EMAIL, NAME = "gone@example.com", "Zq Erasable"
PASSED = "({{ airlock.passed(ref('raw_people')) }})"
ERASE = ("erase", "people", "--where", f"email = '{EMAIL}'", "--reason", "Ticket 12")


def people(first, *extra):
    others = (f"{first + n},p{first + n}@example.com,Person {first + n},5\n" for n in range(12))
    return "id,email,name,amount\n" + "".join([*others, *(f"{line}\n" for line in extra)])


FILES = {
    "w1.csv": people(100, *(f"{key},{EMAIL},{NAME},5" for key in (1, 2, 3)), f"4,{EMAIL},{NAME},500"),
    "w2.csv": people(200, f"5,{EMAIL},{NAME},x", f"6,{EMAIL},{NAME}"),
    "w3.csv": people(300, "399,p399@example.com,Person 399,500"),
}


@pytest.fixture(scope="module")
def with_history(tmp_path_factory):
    project = Project.blank(tmp_path_factory.mktemp("people"))
    small = rule("in_range", "small", column_name="amount", max=100, on_fail="set_aside")
    settings = {"held": "warn", "deliver_kept_out": True}
    project.feed("people", COLUMNS, {"w0.csv": people(10)}, [small], HOLDING, settings, key=["email"])
    project.model("names", f"select name as who from {PASSED}", publish="names", held="warn")
    project.build()
    project.write("inbox/raw_people/w1.csv", FILES["w1.csv"])
    project.build()
    project.edit("seeds/raw_people.yml", "name: small", "name: not_large")
    for name, content in FILES.items():
        project.write(f"inbox/raw_people/{name}", content)
    assert process(BIN / "dbt", "build", cwd=project.path).code == 0
    for command in ("report", "rejects"):
        assert project.airlock(command, "people").code == 0
    return project


@pytest.fixture
def project(with_history, tmp_path):
    project = with_history.copy(tmp_path)
    project.write("logs/dbt.log", (with_history.path / "logs/dbt.log").read_bytes())
    return project


HERS = [f"1001,{EMAIL},Anna,5", f"1001,{EMAIL},Anna,12 Mill Lane,5"]
THEIRS = ["6000,smith@example.com,Anna Smith,1001.5", f"6001,mary.{EMAIL},Mary,12 High Street,5"]


@pytest.fixture
def project_of_one_table(tmp_path):
    project = Project.blank(tmp_path)
    intake = [rule("matches_header"), rule("parses", on_fail="set_aside")]
    files = {"w1.csv": people(100, *HERS, *THEIRS)}
    project.feed("people", COLUMNS, files, intake=intake, dataset={"max_set_aside": 0.5})
    project.build()
    return project


def take_out_of_inbox(project):
    for name, content in FILES.items():
        kept = [line for line in content.splitlines(keepends=True) if EMAIL not in line]
        project.write(f"inbox/raw_people/{name}", "".join(kept))


def traces(project):
    """Files with either value, as bytes or inside their compressed tables."""
    found = set()
    for path in (path for path in project.path.rglob("*") if path.is_file()):
        content = path.read_bytes()
        if path.suffix == ".parquet":
            content += str(duckdb.execute("from read_parquet(?)", [str(path)]).fetchall()).encode()
        if path.suffix == ".duckdb":
            tables = project.query("""select format('"{}"."{}"', schema_name, table_name) from duckdb_tables()""")
            content += str([project.query(f"from {table}") for (table,) in tables]).encode()
        if EMAIL.encode() in content or NAME.encode() in content:
            found.add(path.relative_to(project.path).parts[0])
    return found


@pytest.mark.long
def test_it_refuses_while_the_rows_are_in_the_inbox_and_only_lists_without_yes(project):
    refused = project.airlock(*ERASE, "--yes")
    assert (refused.code, "w1.csv (lines 14, 15, 16, 17, for raw_people), w2.csv (lines 14, 15," in refused.err) == (
        1,
        True,
    )
    take_out_of_inbox(project)
    listed = project.airlock(*ERASE, "--json").json()
    assert (listed["rows"]["published.people"], listed["rebuilt"]) == (3, ["names"])
    assert (sorted(listed["versions"]["people"].values()), listed["receipt"]) == ([3, 3], None)
    assert traces(project) == {".airlock", "deliveries", "logs", "reports", "warehouse.duckdb"}
    assert project.airlock("erase", "people", "--where", "emial = 'x'").code == 2
    mistyped = project.airlock("erase", "people", "--where", "id = 99999", "--reason", "Ticket 12", "--yes")
    assert (mistyped.code, len(list(project.path.glob("deliveries/people/*/")))) == (1, 4)
    assert "may not quote" in project.airlock(*ERASE[:-1], f"Asked by {NAME}", "--yes").err


@pytest.mark.slow
def test_afterwards_no_byte_has_the_values_and_the_next_build_succeeds(project):
    others = "select * from audit.quarantine where row_key like '%=p%' order by all"
    before = project.query(others)
    project.airlock("check", project.path / "inbox/raw_people/w0.csv")
    assert "target" in traces(project)
    take_out_of_inbox(project)
    stopped = project.airlock(*ERASE, "--yes")
    assert (stopped.code, "The build published none" in stopped.err) == (1, True)
    project.edit("seeds/raw_people.yml", "files:", "max_shrink: 0.5\n        files:")
    erased = project.airlock(*ERASE, "--yes", "--json")
    assert (erased.code, traces(project)) == (0, set()), erased.err

    assert set(project.query(others)) > set(before) != set()
    assert project.query("from published.people") == project.delivered("people")
    assert len(project.delivered("people")) == 48
    assert [airlock("verify", path).code for path in project.path.glob("deliveries/people/*/")] == [0] * 3
    (receipt,) = project.path.glob("reports/erasures/*.json")
    assert ("email" in receipt.read_text(), json.loads(receipt.read_text())["reason"]) == (False, "Ticket 12")
    assert project.query("select command, reason from audit.interventions") == [("erase", "Ticket 12")]
    assert project.airlock("status").code == project.airlock("report").code == 0

    project.build()
    assert (len(project.delivered("people")), len(project.delivered("names")), traces(project)) == (48, 48, set())


@pytest.mark.slow
def test_it_names_what_it_could_not_reach(project):
    take_out_of_inbox(project)
    project.edit("seeds/raw_people.yml", "files:", "max_shrink: 0.5\n        files:")
    project.write("notes/call.txt", f"Write to {EMAIL}.")
    project.query(f"create table my_copy as select '{EMAIL}' as address")
    erased = project.airlock(*ERASE, "--yes", "--json")
    assert erased.code == 1
    assert {"the table main.my_copy", "notes/call.txt"} <= set(erased.json()["still_in"])
    assert project.query("from my_copy") == [(EMAIL,)]


@pytest.mark.slow
def test_a_table_that_can_be_asked_needs_no_build_and_others_keep_their_rows(project_of_one_table):
    project = project_of_one_table
    others = "select * from audit.quarantine where line in (16, 17) order by all"
    before = project.query(others)
    erase = ("erase", "people", "--where", "id = 1001", "--reason", "Ticket 12", "--yes")
    project.write("inbox/raw_people/w1.csv", people(100, HERS[1], *THEIRS))
    project.write("inbox/raw_people/w2.csv", f"id,address,name,amount\n7,{EMAIL},A,5\n")
    assert "back: w1.csv (line 14, for raw_people). Take" in project.airlock(*erase).err
    project.write("inbox/raw_people/w1.csv", people(100, *THEIRS))
    assert "w2.csv (in what could not be read," in project.airlock(*ERASE).err
    (project.path / "inbox/raw_people/w2.csv").unlink()

    erased = project.airlock(*erase, "--json")
    assert (erased.code, erased.json()["rebuilt"]) == (0, []), erased.out
    assert project.query(others) == before == project.query("from audit.quarantine order by all")
    assert project.query("from published.people") == project.delivered("people")
    assert [row[0] for row in project.delivered("people")] == list(range(100, 112))
    assert [project.airlock(*erase, *more).code for more in ([], ["--even-if-none"])] == [1, 0]
    project.build()


@pytest.mark.slow
def test_tables_that_cannot_be_asked_are_built_anew_and_lose_nobody_elses_rows(tmp_path):
    project = Project.blank(tmp_path)
    project.seed("raw_people", COLUMNS, {"w1.csv": people(100, f"1,{EMAIL},Leeds,5")})
    project.seed("raw_shops", {"id": "integer", "city": "text"}, {"all.csv": "id,city\n1,Leeds\n2,York\n"})
    tables = {
        "hashed": f"select id, md5(email) as email from {PASSED}",
        "ids": f"select id as person from {PASSED}",
        "shops": "select id, city from {{ ref('raw_shops') }}",
    }
    for name, query in tables.items():
        project.model(name, query, publish="people")
    project.build()
    project.write("inbox/raw_people/w1.csv", people(100))

    assert project.airlock(*ERASE, "--json").json()["rebuilt"] == ["hashed", "ids"]
    by_id = ("erase", "people", "--where", "id = 1", "--reason", "Ticket 12", "--yes")
    assert "name that with --seed" in project.airlock(*by_id).err
    erased = project.airlock(*by_id, "--seed", "raw_people")
    assert erased.code == 0, erased.out + erased.err
    assert [path.name for path in project.path.glob("deliveries/people/*/")].count(project.latest("people")) == 1
    assert len(list(project.path.glob("deliveries/people/*/"))) == 2
    for name, keys in {"hashed": range(100, 112), "ids": range(100, 112), "shops": (1, 2)}.items():
        for rows in (project.query(f"from published.{name}"), project.delivered("people", name)):
            assert sorted(row[0] for row in rows) == list(keys)


UPDATES = {
    "01.csv": people(100, "7,old@example.org,Ida Old,5"),
    "02.csv": people(200, "7,new@example.org,Ida New,6"),
    "03.csv": people(300, "8,Zelda@Example.org,Zelda Q,500", "9,zelda@example.org,Zelda,5", "4711,q@ex.org,Quill,700"),
    "04.csv": people(400),
}


@pytest.fixture(scope="module")
def with_updates(tmp_path_factory):
    project = Project.blank(tmp_path_factory.mktemp("updates"))
    small = rule("in_range", "small", column_name="amount", max=100, on_fail="hold_batch")
    project.feed("people", COLUMNS, UPDATES, [small], dataset={"held": "warn"}, mode="upsert", key=["id"])
    project.build()
    return project


@pytest.fixture
def updates(with_updates, tmp_path):
    return with_updates.copy(tmp_path / "project")


def take_out(project, name, *starts):
    lines = (project.path / "inbox/raw_people" / name).read_text().splitlines(keepends=True)
    project.write(f"inbox/raw_people/{name}", "".join(line for line in lines if not line.startswith(starts)))


def hashes_of_her_key(project):
    """Whether the ledger has one, and whether the status file has."""
    code = hashlib.md5(b"7").hexdigest()[:12]
    status = (project.path / ".airlock/status/people.json").read_text()
    return code in str(project.query("select profile from audit.files")), code in status


def erase_where(project, where):
    return project.airlock("erase", "people", "--where", where, "--reason", "Ticket 12", "--yes", "--json")


@pytest.mark.slow
def test_a_row_with_the_value_in_another_spelling_is_named_and_not_masked(updates):
    hers = "select row_json from audit.quarantine where row_key in ('id=8', 'id=9')"
    take_out(updates, "03.csv", "8,", "9,")
    exact = erase_where(updates, "email = 'zelda@example.org'")
    assert (exact.code, exact.json()["still_in"][0]) == (1, "the table audit.quarantine_rows")
    assert [json.loads(row)["email"] for (row,) in updates.query(hers)] == ["Zelda@Example.org"]
    assert (erase_where(updates, "lower(email) = 'zelda@example.org'").code, updates.query(hers)) == (0, [])


def test_erasure_follows_the_key_and_the_files_that_had_the_rows_stop_when_sent_again(updates):
    where = "email = 'new@example.org'"
    both = "01.csv (line 14, for raw_people), 02.csv (line 14, for raw_people). Take"
    assert both in erase_where(updates, where).err
    take_out(updates, "02.csv", "7,")
    assert "back: 01.csv (line 14, for raw_people). Take" in erase_where(updates, where).err
    take_out(updates, "01.csv", "7,")
    (updates.path / "inbox/raw_people/03.csv").unlink()
    assert hashes_of_her_key(updates) == (True, True)
    erased = erase_where(updates, where)
    assert (erased.code, hashes_of_her_key(updates)) == (0, (False, False))
    assert erased.json()["rows"] == {"main.raw_people": 2, "main.people": 1, "published.people": 1}
    assert known_files(updates) == checksums("01.csv", "02.csv")

    (updates.path / "warehouse.duckdb").unlink()
    again = updates.write("inbox/raw_people/05.csv", UPDATES["02.csv"])
    stop = "raw_people: 05.csv is known by its checksum as a file whose rows were erased."
    checked = updates.airlock("check", again)
    assert (checked.code, f"FAIL  {stop}" in checked.out) == (1, True), checked.out + checked.err
    assert stop in " ".join(updates.build(expect=1).out.split())
    assert [row[0] for row in updates.delivered("people")] == [*range(100, 112), *range(200, 212), *range(400, 412)]


@pytest.mark.slow
def test_an_older_row_that_readers_got_in_between_goes_too(updates):
    take_out(updates, "02.csv", "7,")
    updates.build()
    assert (7, "old@example.org", "Ida Old", 5) in updates.delivered("people")
    take_out(updates, "01.csv", "7,")
    assert erase_where(updates, "email = 'new@example.org'").code == 0
    assert [path for path in updates.snapshot() if b"Ida " in path.read_bytes()] == []
    assert known_files(updates) == checksums("01.csv", "02.csv")


def test_copies_of_a_row_are_named_though_none_of_its_values_is_telling_alone(updates):
    assert updates.airlock("rejects", "people", "--out", "reports/for-sender.csv").code == 0
    take_out(updates, "03.csv", "4711,")
    updates.write("inbox/raw_people/05.csv.part", "id;email;name;amount\n4711;q@ex.org;Quill;700\n47")
    updates.write("notes/totals.csv", "day,total,count\n8,4711,700\n4711\n")
    erased = erase_where(updates, "id = 4711")
    assert (erased.code, erased.json()["still_in"]) == (1, ["inbox/raw_people/05.csv.part", "reports/for-sender.csv"])
    assert known_files(updates) == checksums("03.csv")


def known_files(project):
    return (project.path / "deliveries/.erased").read_text().split()


def checksums(*names):
    return sorted(hashlib.sha256(UPDATES[name].encode()).hexdigest() for name in names)
