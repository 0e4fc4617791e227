"""The columns, charts and evidence of the Data Health page, in a real browser."""

import json
import shutil
from datetime import datetime, timedelta

import pytest
from browsing import WIDTHS, opened, press, shown, texts, written
from dbt_airlock.pages.chart_labels import number_labeller, rounded, share_words
from harness import Project, rule, warn
from histories import changed, learn, meters, send, started

pytestmark = pytest.mark.slow

COLUMNS = {
    "id": "integer",
    "quantity": "integer",
    "price": "double",
    "size": "text",
    "weight": "double",
    "sold_at": "timestamp",
}
RULES = [
    rule("in_range", "few", column_name="quantity", max=100, on_fail="set_aside"),
    rule("holds", "not_huge", expression="quantity < 500", on_fail="set_aside"),
    warn("in_range", "cheap", column_name="price", max=50),
    rule("one_of", "sized", column_name="size", values=["S", "M"], on_fail="hold_batch", config={"where": "id >= 40"}),
    rule("holds", "always", expression="id = id or id is null"),
]
FAULTS = {
    "heavy": {"kind": "scale", "column": "weight", "by": 1000},
    "dear": {"kind": "offset", "column": "price", "by": 100},
    "renamed": {"kind": "rename", "column": "size", "from": "S", "to": "small"},
    "crates": {"kind": "sentinel", "column": "quantity", "value": 999, "rows": 1},
}


def sale(number):
    """Row 1 breaks two rules that set it aside. Rows 1, 2 and 70 are too dear, and row 71 holds the last file."""
    quantity = 999 if number == 1 else number % 20
    price = 99 if number in (1, 2, 70) else 5
    size = "XL" if number == 71 else "SM"[number % 2]
    sold_at = datetime(2026, 1, 5) + timedelta(minutes=30 * number)
    return f"{number},{quantity},{price},{size},{number % 20 / 10},{sold_at}\n"


@pytest.fixture(scope="module")
def shop(module_project):
    """Four files of 20 rows."""
    header = ",".join(COLUMNS) + "\n"
    files = {f"w{week}.csv": header + "".join(map(sale, range(20 * week, 20 * week + 20))) for week in range(4)}
    module_project.feed("shop", COLUMNS, files, RULES, dataset={"held": "warn"}, faults=FAULTS)
    module_project.build()
    return module_project


@pytest.fixture(scope="module")
def published(shop):
    return written(shop, "shop", "published.html")


@pytest.fixture(scope="module")
def tried(shop, tmp_path_factory):
    project = shop.copy(tmp_path_factory.mktemp("tried"))
    assert project.airlock("prove", "shop").code == 1
    assert project.airlock("backtest", "shop").code == 0
    written(project, "shop")
    return project


@pytest.fixture(scope="module", params=WIDTHS)
def page(browser, published, request):
    with shown(browser, published, request.param) as opened_page:
        yield opened_page


def card(page, name):
    return page.locator("figure.column", has=page.locator(f"strong:text-is('{name}')"))


def state(page, name):
    return texts(card(page, name), ".badge, .fate")


def bars(page, name):
    """What a screen reader is told of a chart, which must be what is drawn."""
    spoken = card(page, name).locator("[role=img]").get_attribute("aria-label").removeprefix(f"Values of {name}. ")
    pairs = [bar.rsplit(": ", 1) for bar in spoken.split("; ")]
    drawn = [
        text for text in card(page, name).locator("svg text").all_text_contents() if text not in ("now", "baseline")
    ]
    assert drawn == [label for label, _ in pairs] + [share for _, share in pairs]
    return dict(pairs)


def gaps(page):
    return texts(page, ".evidence > .gaps > li")


def test_a_column_is_as_grave_as_what_reached_the_delivery(shop, page):
    assert [row[2] for row in shop.delivered("shop")].count(99) == 1
    assert texts(page, "figure.column:visible strong") == ["price", "size", "quantity"]
    assert page.locator("figure.column.fail").count() == 0
    assert state(page, "price") == [
        "▲ Warned",
        "It broke a rule in 1 row of raw_shop. The rule only warns, so those values are in the delivery.",
        "It broke a rule in 1 row of raw_shop. Those values were held, and are not in the delivery.",
        "It broke a rule in 1 row of raw_shop. Those values were set aside, and are not in the delivery.",
    ]
    assert state(page, "size")[0] == "■ Held"
    assert state(page, "quantity") == [
        "◆ Set aside",
        "It broke a rule in 1 row of raw_shop. Those values were set aside, and are not in the delivery.",
    ]
    press(page, "2 columns whose values no rule judged")
    press(page, "1 column that passed")
    assert texts(page, "figure.column:visible .badge")[3:] == ["? Not judged", "? Not judged", "✓ Passed"]


def test_bars_have_round_edges_and_labels_that_differ(page):
    assert texts(page, ".columns-of > p") == [
        "The charts are of the 59 rows of shop, as delivered. "
        "A percentage is a share of the rows that have a value in that column."
    ]
    # Each bar has six rows, but for the one that was set aside.
    assert bars(page, "quantity") == {f"{n} to {n + 1}": "10%" if n else "8.5%" for n in range(0, 20, 2)}
    assert bars(page, "weight") == {
        f"{n / 10:g} to under {(n + 2) / 10:g}": "10%" if n else "8.5%" for n in range(0, 20, 2)
    }
    assert bars(page, "price") == {"5": "98%", "99": "1.7%"}
    start = datetime(2026, 1, 5)
    assert list(bars(page, "sold_at")) == [f"from {start + timedelta(hours=3 * n):%F %H:%M}" for n in range(10)]


def test_figures_are_rounded_but_never_to_nothing_or_to_each_other():
    assert [rounded(n) for n in (0.001052279140957574, 2013, 31775.4, -0.0)] == ["0.00105", "2013", "31,775", "0"]
    assert [share_words(n) for n in (0, 0.00001, 0.0105, 0.9999, 1)] == ["0%", "<0.1%", "1.1%", ">99%", "100%"]
    close = [51.5071, 51.5074]
    assert list(map(number_labeller(close), close)) == ["51.5071", "51.5074"]


def test_evidence_that_was_never_gathered_is_said_to_be_missing(page):
    assert page.locator("h2#evidence").inner_text() == "What would the rules miss?"
    assert gaps(page) == [
        "? Not judged No rule judged the values of 2 columns of shop, so a wrong value there gets through: "
        "weight, sold_at.",
        "· Not run These rules have had no backtest, so this page cannot say what they would miss. "
        "Run airlock backtest shop, and then airlock report again.",
        "· Not run The rules have not been shown to be able to fail. "
        "Run airlock prove shop, and then airlock report again.",
    ]


@pytest.mark.parametrize("width", WIDTHS)
def test_missed_faults_and_an_unproven_rule_come_first(browser, tried, width):
    with shown(browser, tried.path / "page.html", width) as page:
        dear, heavy, renamed, unproven, unjudged = gaps(page)
        assert dear == (
            "✕ Missed If price is 100 too high, it gets through. It was caught in 0 of 2 batches. "
            "The rule cheap warns of it in 2 of 2 batches that it judged, but keeps nothing out."
        )
        assert heavy.startswith("✕ Missed If weight is multiplied by 1000, it gets through.")
        assert renamed == (
            "▲ Partly missed If size says “small” in place of “S”, it can get through. It was caught in 1 of 2 batches."
        )
        assert unproven.startswith(
            "✕ Unproven The rule “id = id or id is null holds” may be unable to fail. It did not catch damage"
        )
        assert unproven.endswith("id set to 0 in one row of raw_shop. Its name is always, and it judges raw_shop.")
        assert unjudged.startswith("? Not judged")
        assert texts(page, ".alarms strong") == ["False alarms: 2 of 4 batches judged."]
        assert texts(page, ".proven")[0].startswith("6 of 7 rules are proven able to fail")

        press(page, "1 fault caught every time")
        assert texts(page, ".evidence details li:visible") == [
            "✓ Caught If quantity is replaced by 999 in 1 row of each batch, it is kept out. "
            "It was caught in 2 of 2 batches."
        ]
        press(page, "What each rule caught")
        assert texts(page.locator(".tried-rule", has_text="sized."), "small, li") == [
            "sized. False alarms: 1 of 2.",
            "size says “small” in place of “S”: caught in 1 of 1",
        ]


def test_evidence_of_other_rules_does_not_read_as_current(browser, tried, tmp_path):
    project = tried.copy(tmp_path)
    shutil.copytree(tried.path / "target/airlock", project.path / "target/airlock")
    project.edit("seeds/raw_shop.yml", "max: 100", "max: 5000")
    project.build()
    path = written(project, "shop")
    for width in WIDTHS:
        with shown(browser, path, width) as page:
            unproven, _, backtest, proof = gaps(page)
            assert unproven.startswith("✕ Unproven")
            assert "on other rules than these. What differs: few. Run airlock backtest shop" in backtest
            assert "what is new or different since: few. Run airlock prove shop" in proof
            assert texts(page, ".proven")[0].startswith("5 of 7 rules")
            assert not page.locator(".alarms").is_visible()
            press(page, "What was found at")
            assert page.locator(".alarms").is_visible()

    for kept in (project.path / "target/airlock").glob("shop.*.json"):
        results = json.loads(kept.read_text())
        kept.write_text(json.dumps({k: results[k] for k in results.keys() - {"marks", "judged", "chances", "faults"}}))
    with opened(browser, project, "shop") as page:
        assert ["by an earlier release of Airlock" in gap for gap in gaps(page)] == [False, True, True]
        assert page.locator(".proven").count() == 0


def test_only_a_column_that_stopped_the_dataset_is_red(browser, project):
    rules = [
        rule("unique_key", columns="twice"),
        warn("in_range", "low", column_name="twice", min=5),
        {"not_null": {"column_name": "gappy"}},
        rule("in_range", column_name="lenient", max=1, mostly=0.5),
    ]
    rows = "select * from (values (1, null, 1), (1, null, 1), (7, 2, 9)) as t (twice, gappy, lenient)"
    project.model("t", rows, rules)
    project.model("u", "select * from {{ ref('t') }}", publish="d")
    project.build(expect=1)
    path = written(project, "d")
    for width in WIDTHS:
        with shown(browser, path, width) as page:
            assert texts(page, "figure.column.fail strong") == ["twice", "gappy"]
            assert state(page, "twice")[:2] == ["✕ Stopped", "It broke a rule in 2 rows of t. That stops the dataset."]
            assert "They are not what readers have" in texts(page, ".columns-of > p")[0]
            assert gaps(page)[0].startswith("· Not known This run did not build u")
            press(page, "1 column that passed")
            assert state(page, "lenient") == [
                "✓ Passed",
                "It broke a rule in 1 row of t. The rule allows that many, so those values would be delivered.",
            ]


@pytest.mark.long
def test_the_weather_beside_its_baseline_and_with_its_evidence(browser, tmp_path):
    examples = Project.examples(tmp_path)
    examples.build("--select", "tag:weather")
    assert examples.airlock("backtest", "weather", "--sweep", "offset", "--no-model").code == 0
    assert examples.airlock("prove", "weather").code == 0
    ((highest, median),) = examples.query("select avg((pres > 1027)::int), median(pres) from weather_judged")
    path = written(examples, "weather")
    for width in WIDTHS:
        with shown(browser, path, width) as page:
            assert "1,728 dropped: used for the baseline" in texts(page, ".sum")[0]
            assert "includes rows that are not in the delivery: 48 held." in texts(page, ".columns-of > p")[0]
            assert {"baseline", "now"} <= set(card(page, "pres").locator("svg text").all_text_contents())
            assert bars(page, "pres")["over 1027"] == f"{highest:.0%}"
            assert texts(card(page, "pres"), "p.soft") == [
                f"Moved a good deal: 30% of its values have shifted. Its middle value is {median:g}, and was 1016."
            ]
            assert gaps(page)[0] == (
                "✕ Missed If temp is 3 too high, it gets through. It was caught in 0 of 43 batches. "
                "The rule second_source warns of it in 21 of 21 batches that it judged, but keeps nothing out."
            )
            assert texts(page, ".alarms strong") == ["False alarms: 2 of 45 batches judged."]
            assert texts(page, ".proven")[0].startswith("17 of 17 rules are proven")
            press(page, "5 faults caught every time")
            assert [text[-17:] for text in texts(page, ".evidence details li:visible")] == ["43 of 43 batches."] * 5
            press(page, "How large a fault must be")
            assert page.locator("figure.sweep svg").is_visible()


@pytest.mark.long
def test_each_learnt_statistic_is_drawn_with_its_band(browser, tmp_path):
    project = started(tmp_path, "meters", {day: meters(day) for day in range(12)})
    learn(project, "meters")
    # A segment's statistic is drawn only if it has failed.
    bands = (project.path / "seeds/raw_meters_usual.csv").read_text().splitlines()
    statistics = sum(",band," in line and " where " not in line for line in bands)
    send(project, "meters", {12: changed(meters(12), "level", lambda level: round(100 * level)), 13: meters(13)})
    project.build(expect=1)
    path = written(project, "meters")
    for width in WIDTHS:
        with shown(browser, path, width) as page:
            (outside,) = page.locator("figure:has(svg.banded):visible").all()
            assert texts(outside, "figcaption, p") == [
                "1 batch outside level typical size of its values",
                "2026-01-17.csv: 4,567, where 24 to 95 is usual. It was held.",
            ]
            band, dot = outside.locator("polygon").bounding_box(), outside.locator("circle").bounding_box()
            assert dot["y"] + dot["height"] < band["y"]
            assert state(page, "level")[0] == "■ Held"
            press(page, f"{statistics - 1} measurements with no batch marked")
            assert page.locator("svg.banded:visible").count() == statistics
