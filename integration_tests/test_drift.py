"""`airlock diff`, the orders example, and real exports whose schema changed."""

import itertools

import pytest
from harness import REFERENCE, ROOT, airlock, needs_reference, read_csv, rule

WEEKS = sorted((ROOT / "samples/orders/drifting").iterdir())
COVID = sorted((REFERENCE / "covid_daily").glob("*.csv"))
LISTS = ("added", "removed", "renamed", "retyped", "shifted")


def diff(old, new):
    run = airlock("diff", old, new, "--json")
    return run.code, {key: value for key, value in run.json().items() if key in LISTS and value}


def diff_of(tmp_path, old, new):
    paths = [tmp_path / "old.csv", tmp_path / "new.csv"]
    for path, columns in zip(paths, (old, new), strict=True):
        rows = [list(columns), *zip(*columns.values(), strict=True)]
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return diff(*paths)


def test_each_orders_week_against_the_first():
    *changes, (code, last) = [diff(WEEKS[0], week) for week in WEEKS]
    assert changes == [
        (0, {}),
        (0, {"added": ["gift_wrap"]}),
        (1, {"removed": ["coupon"]}),
        (1, {"renamed": [["customer_id", "client_id"]]}),
        (0, {}),
        (1, {"retyped": [["quantity", "integer", "text"]]}),
    ]
    ((name, old, new, ratio),) = last.pop("shifted")
    assert (code, last, name, ratio) == (0, {}, "amount", new / old)
    assert 0.0005 < ratio < 0.002


def test_the_digest_is_of_names_and_types_only():
    digests = [airlock("diff", WEEKS[0], week, "--json").json()["digest"] for week in WEEKS]
    assert [digest["old"] == digest["new"] for digest in digests] == [True, False, False, False, True, False, True]


IDS = range(100)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"total": IDS}, {"sum": range(5, 105)}, {"renamed": [["total", "sum"]]}),
        ({"quantity": IDS}, {"qty": range(90, 190)}, {"renamed": [["quantity", "qty"]], "shifted": []}),
        ({"weight": IDS}, {"price": range(90, 190)}, {"added": ["price"], "removed": ["weight"]}),
        ({"min_temp": IDS}, {"max_temp": range(90, 190)}, {"added": ["max_temp"], "removed": ["min_temp"]}),
        ({"line_1": IDS}, {"line_2": range(90, 190)}, {"added": ["line_2"], "removed": ["line_1"]}),
        (
            {"zip code": IDS},
            {"zip_code": [f"{n:05}" for n in IDS]},
            {"renamed": [["zip code", "zip_code"]], "retyped": [["zip_code", "integer", "text"]]},
        ),
        ({"Amount": IDS}, {" AMOUNT": IDS}, {}),
        ({"n": IDS}, {"n": [3 * n for n in IDS]}, {"shifted": [["n", 49.5, 148.5, 3]]}),
        ({"n": [0] * 100}, {"n": [5] * 100}, {"shifted": [["n", 0, 5, None]]}),
    ],
)
def test_renames_need_evidence(tmp_path, old, new, expected):
    ids = {"id": [f"x{n}" for n in IDS]}
    assert diff_of(tmp_path, ids | old, ids | new)[1] == {key: value for key, value in expected.items() if value}


def test_two_flags_in_different_places_are_not_a_rename(tmp_path):
    flags = [n % 2 for n in IDS]
    changes = diff_of(tmp_path, {"is_gift": flags, "id": IDS}, {"id": IDS, "is_member": flags})[1]
    assert changes == {"added": ["is_member"], "removed": ["is_gift"]}


def test_overlap_is_seen_in_columns_larger_than_the_sample(tmp_path):
    values = [f"v{n}" for n in range(20000)]
    old, new = {"a": values, "id": range(20000)}, {"id": range(20000), "b": values[::-1][:19000] + ["x"] * 1000}
    assert diff_of(tmp_path, old, new)[1] == {"renamed": [["a", "b"]]}


@pytest.mark.slow
def test_the_orders_report_gives_each_week_its_verdict(examples):
    examples.build("--select", "+orders", expect=1, airlock_files={"raw_orders": "samples/orders/drifting/*.csv"})
    weeks = [
        (
            file["verdict"],
            [reason["rule"] for reason in file["reasons"]],
            [change["kind"] for change in file["changes"]],
        )
        for file in examples.report("orders")["files"]
    ]
    assert weeks == [
        ("pass", [], []),
        ("pass", [], ["new"]),
        ("warn", ["orders_header"], ["optional_missing"]),
        ("stop", ["orders_header"], ["renamed"]),
        ("warn", ["orders_parse"], ["decimal_point"]),
        ("stop", ["orders_parse"], ["unreadable"]),
        ("warn", ["amount_keeps_its_unit"], []),
    ]
    assert {row[0][:4] for row in examples.delivered("orders")} == {"0004", "0005", "0006", "0008", "0010"}
    assert "gift_wrap" not in read_csv(examples.delivery("orders") / "orders.csv")[0]


@needs_reference
def test_all_seven_covid_renames_are_found_and_no_other():
    renames = [diff(old, new)[1].get("renamed", []) for old, new in itertools.pairwise(COVID)]
    assert renames == [
        [],
        [
            ["Country/Region", "Country_Region"],
            ["Last Update", "Last_Update"],
            ["Latitude", "Lat"],
            ["Longitude", "Long_"],
            ["Province/State", "Province_State"],
        ],
        [],
        [],
        [["Case-Fatality_Ratio", "Case_Fatality_Ratio"], ["Incidence_Rate", "Incident_Rate"]],
    ]


@needs_reference
def test_one_contract_publishes_all_six_covid_files(project):
    def optional(data_type, *aliases):
        return data_type, {"optional": True, "aliases": list(aliases)}

    columns = {
        "fips": optional("integer"),
        "admin2": optional("text"),
        "province_state": ("text", {"aliases": ["Province/State"]}),
        "country_region": ("text", {"aliases": ["Country/Region"]}),
        "last_update": ("timestamp", {"date_formats": ["%m/%d/%y %H:%M"]}),
        "lat": optional("double", "Latitude"),
        "long": optional("double", "Longitude"),
        **dict.fromkeys(["confirmed", "deaths", "recovered"], "integer"),
        "active": optional("integer"),
        "combined_key": optional("text"),
        "incident_rate": optional("double", "Incidence_Rate"),
        "case_fatality_ratio": optional("double", "Case-Fatality_Ratio"),
    }
    project.feed("covid", columns, {}, [rule("required", columns=["country_region", "last_update"])])
    project.build(airlock_files={"raw_covid": str(REFERENCE / "covid_daily/*.csv")})
    assert len(project.delivered("covid")) == sum(len(read_csv(path)) - 1 for path in COVID)
    assert all(change["kind"] != "new" for file in project.report("covid")["files"] for change in file["changes"])
    counties = "select admin2, province_state from published.covid where admin2 is not null group by all"
    assert project.query(f"{counties} having count(distinct fips) > 1") == []
    autauga = "select fips, count(*) from published.covid where admin2 = 'Autauga' group by all"
    assert project.query(autauga) == [(1001, 4)]
