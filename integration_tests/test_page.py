"""The Data Health page in a real browser: each state at two widths, and by keyboard."""

import re

import page_states
import pytest
from browsing import WIDTHS, opened, press, shown, texts, written
from harness import Project, rule
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

at_each_width = pytest.mark.parametrize("width", WIDTHS)
RAW_TEXT = re.compile(r"`|airlock_check_only|\d\.\d{7}|hold_batch|set_aside|not_judged|\bNone\b")


def sums(page):
    """Each sum's lines as they are shown, once it is seen that they balance."""
    found = {}
    for section in page.locator(".sum").all():
        figures = [int(re.sub("[ ,=]", "", text).replace("\N{MINUS SIGN}", "-")) for text in texts(section, "td.n")]
        assert not figures or sum(figures[:-1]) == figures[-1]
        words = [text.splitlines()[0].strip() for text in section.locator("td:nth-child(2)").all_inner_texts()]
        found[section.locator("h3").inner_text()] = list(zip(figures, words, strict=True)) or texts(section, ".even")[0]
    return found


def assert_plain_and_linked(page):
    """With all unfolded, there is no raw text outside code, and every link leads somewhere."""
    lost = "[...document.querySelectorAll('a[href^=\"#\"]')].filter(a => !document.getElementById(a.hash.slice(1)))"
    assert page.evaluate(lost + ".map(a => a.hash)") == []
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    page.evaluate("document.querySelectorAll('pre, code').forEach(each => each.remove())")
    assert RAW_TEXT.findall(page.locator("body").inner_text()) == []


def assert_within(locator, width):
    for each in locator.all():
        box = each.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= width


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    project = Project.blank(tmp_path_factory.mktemp("sales"))
    page_states.sales(project)
    project.build(expect=1)
    return project


@pytest.fixture(scope="module")
def held(sales):
    return written(sales, "sales")


@pytest.fixture(scope="module")
def checked(sales, tmp_path_factory):
    project = sales.copy(tmp_path_factory.mktemp("checked"))
    project.build(expect=1, airlock_check_only=True)
    return written(project, "sales", trial=True)


@pytest.fixture(scope="module")
def waived(sales, tmp_path_factory):
    project = sales.copy(tmp_path_factory.mktemp("waived"))
    assert project.airlock("release", "sales", "c.csv", "--reason", "A real bulk order").code == 0
    project.build()
    return written(project, "sales")


@pytest.fixture(scope="module")
def stopped(sales, tmp_path_factory):
    """Three more files have the same fault."""
    project = sales.copy(tmp_path_factory.mktemp("stopped"))
    for name in ("d", "e", "f"):
        project.write(f"inbox/raw_sales/{name}.csv", f"n,channel\n$1,{name}\n$2,{name}\n")
    project.build(expect=1)
    return written(project, "sales")


@at_each_width
def test_held(browser, held, width):
    with shown(browser, held, width) as page:
        assert texts(page, ".answer h1, .answer p") == [
            "sales Fit to use, but incomplete",
            "Someone must act. The data was published. c.csv is held, and so kept out. 1 row was set aside.",
        ]
        assert texts(page, ".banner .causes li") == ["c.csv, line 3: n is 31337, but must be at most 100. Details"]
        commands = [
            "airlock release sales c.csv --reason TEXT",
            "airlock dismiss sales c.csv --reason TEXT",
            "dbt build",
        ]
        assert texts(page, ".decisions code") == commands
        assert "sales (40 rows)." in texts(page, ".banner dd")[0]
        boxes = [each.bounding_box() for each in page.locator(".banner dd:first-of-type, .decisions code").all()]
        assert (max(box["y"] + box["height"] for box in boxes) < 720, max(box["height"] for box in boxes[1:]) < 30) == (
            True,
            True,
        )
        assert sums(page) == {
            "raw_sales": [
                (43, "rows read"),
                (-2, "held, each with its whole batch"),
                (-1, "set aside"),
                (40, "published in sales"),
            ]
        }
        assert texts(page, ".batches .badge") == ["✓ Passed", "◆ Has rows set aside", "■ Held"]
        assert "quotes data that rules kept from readers" in texts(page, "footer")[0]
        press(page, "Details")
        press(page, "c.csv, line 3")
        assert texts(page, ".problem.held .whole") == ["n 31337 channel post"]
        assert_plain_and_linked(page)


@at_each_width
@pytest.mark.parametrize("media", ["screen", "print"])
def test_the_bad_cell_and_the_reason_come_first(browser, held, width, media):
    with shown(browser, held, width) as page:
        page.emulate_media(media=media)
        assert texts(page, ".rows mark:visible, .rows .reason:visible") == [
            *("31337", "n is 31337, but must be at most 100."),
            *("-5", "n is -5, but must be at least 0."),
        ]
        assert_within(page.locator(".rows mark, .rows .reason"), width)


@at_each_width
def test_checked(browser, checked, width):
    with shown(browser, checked, width) as page:
        assert texts(page, "h1") == ["sales Would be fit to use, but incomplete"]
        assert texts(page, ".answer p")[0].startswith(
            "This was a trial: the data was checked, and nothing was delivered."
        )
        assert sums(page)["raw_sales"][-1] == (40, "kept in sales, but this run published nothing")
        press(page, "Quarantine")
        expect(page.get_by_text("A trial's entries never count as open")).to_be_visible()
        assert_plain_and_linked(page)


@at_each_width
def test_waived(browser, waived, width):
    with shown(browser, waived, width) as page:
        assert texts(page, ".answer h1, .answer p") == [
            "sales Fit to use",
            "Nobody needs to act. The data was published. c.csv was let through by a waiver: “A real bulk order”. "
            "1 row was set aside.",
        ]
        assert sums(page) == {"raw_sales": [(43, "rows read"), (-1, "set aside"), (42, "published in sales")]}
        assert texts(page, ".batches .badge") == ["✓ Passed", "◆ Has rows set aside", "✎ Has a waiver"]
        reason = page.get_by_text("c.csv has a waiver. The reason given: A real bulk order")
        expect(reason).to_be_hidden()
        press(page, "n is 31337")
        expect(reason).to_be_in_viewport()
        assert_plain_and_linked(page)


def test_a_dismissed_batch_is_not_called_held(browser, sales, tmp_path):
    project = sales.copy(tmp_path)
    assert project.airlock("dismiss", "sales", "c.csv", "--reason", "A test file").code == 0
    project.build()
    with opened(browser, project, "sales") as page:
        assert sums(page)["raw_sales"][1] == (-2, "dismissed, each with its whole batch")
        assert texts(page, ".column .badge:visible") == ["◆ Set aside"]
        assert texts(page, ".batches .badge")[-1] == "□ Dismissed"
        assert texts(page, "h1") == ["sales Fit to use, without what was dismissed"]
        assert "c.csv was dismissed: “A test file”." in texts(page, ".answer p")[0]


def test_values_that_are_delivered_empty_a_new_column_and_a_missing_week_are_told_as_that(browser, project):
    def week(first, quantity, more=""):
        rows = "".join(f"{n},{quantity}{more and ',x'}\n" for n in range(first, first + 60))
        return f"id,quantity{more}\n{rows}"

    files = {"2026-W08.csv": week(0, 7), "2026-W09.csv": week(100, "7.0"), "2026-W11.csv": week(200, "7 pcs", ",note")}
    intake = [rule("matches_header"), rule("parses", on_fail="hold_batch")]
    weekly = [rule("arrives", every="week", as_of="2026-03-16")]
    project.feed("t", {"id": "integer", "quantity": "integer"}, files, weekly, intake, period="%Y-W%V")
    project.model("fine", "select 1 as n", [rule("required", columns=["n"])], publish="fine")
    project.build(expect=1)
    assert project.airlock("release", "t", "2026-W11.csv", "--reason", "Pieces").code == 0
    project.build(expect=1)
    assert project.airlock("report").code == project.airlock("report", "t").code == 0
    with shown(browser, project.path / "reports/t.html") as page:
        assert texts(page, ".answer p") == [
            "Someone must act. The data was published. No file has come for the week of 2026-03-02. "
            "2026-W11.csv was let through by a waiver: “Pieces”. "
            "60 rows have a value that could not be read, which is delivered empty. 1 warning was raised. "
            "New in the files, and not loaded: the column note."
        ]
        assert "t (180 rows). Its latest batch is 2026-W11.csv." in texts(page, ".banner dd")[0]
        assert texts(page, ".decisions code") == [
            "airlock dismiss t missing-week-of-2026-03-02 --reason TEXT",
            "dbt build",
        ]
        emptied, spelt = texts(page, ".column .fate")
        assert (
            emptied == "It broke a rule in 60 rows of raw_t. Those values could not be read, and are delivered empty."
        )
        assert "60 of 60 values are whole but written with a decimal point" in spelt
        press(page, "All datasets")
        page.wait_for_url("**/all-datasets.html")
        assert texts(page, ".datasets a") == ["t", "fine"]
        assert ["no file has arrived" in cause for cause in texts(page, ".datasets .cause")] == [True]


def test_no_batch_is_called_the_latest_if_the_names_may_start_with_the_day(project):
    project.feed("days", {"n": "integer"}, {"28-01-2026.csv": "n\n1\n", "03-02-2026.csv": "n\n2\n"})
    project.feed("weeks", {"n": "integer"}, {"w9.csv": "n\n1\n", "w10.csv": "n\n2\n"})
    project.build()
    pages = [written(project, name).read_text() for name in ("days", "weeks")]
    assert [re.findall(r"Its latest batch is (\S+)\.", page) for page in pages] == [[], ["w10.csv"]]


def test_batches_that_a_model_drops_are_left_out_and_not_passed(browser, project):
    holding = [rule("in_range", column_name="id", max=100, on_fail="hold_batch")]
    project.model("days", "select range as id, 'day' || range as _batch from range(4)", holding)
    rules = [*holding, page_states.reconciles("why", "days", for_the_baseline="id < 2")]
    project.model("judged", "select * from ({{ airlock.passed(ref('days')) }}) where id >= 2", rules)
    project.model("t", "{{ airlock.passed(ref('judged')) }}", publish="t")
    project.build()
    with opened(browser, project, "t") as page:
        assert [text[2:] for text in texts(page, ".batches .badge")] == ["Left out", "Left out", "Passed", "Passed"]
        assert texts(page, ".batches p") == ["A model drops it on the way to judged: for the baseline."] * 2


@at_each_width
def test_stopped(browser, sales, stopped, width):
    with shown(browser, stopped, width) as page:
        assert texts(page, "h1") == ["sales New data not fit to use"]
        assert texts(page, ".answer p")[0].startswith(
            "Someone must act. The new data was stopped, and nothing was delivered."
        )
        (cause,) = texts(page, ".banner .causes li")
        assert [
            words for words in ("d.csv", "n: 2 of 2 values are not a number", "strip_prefix") if words not in cause
        ] == []
        readers = page.locator(".banner").get_by_text(f"Readers still have version {sales.latest('sales')}")
        expect(readers).to_be_in_viewport()
        assert sums(page)["raw_sales"][-1] == (46, "taken no further than raw_sales, because the dataset was stopped")
        assert texts(page, ".problem.fail[open] h3") == ["6 rows break the rule “every value is of its column's type”"]
        assert texts(page, ".rule:visible") == []
        press(page, "Show more")
        assert texts(page, ".problem.fail mark:visible") == ["$1", "$2"] * 3
        assert_plain_and_linked(page)


@pytest.fixture(scope="module")
def several(module_project):
    """The datasets `days`, `shop` and `tidy`, each with its page, and their index."""
    project = module_project
    page_states.long_history(project)
    page_states.every_shape(project)
    project.model("tidy", "select 1 as n", [rule("required", columns=["n"])], publish="tidy")
    project.build()
    told = project.airlock("report", "--json").json()
    assert told["path"] == str(project.path / "reports/all-datasets.html")
    assert told["pages"] == {name: str(project.path / f"reports/{name}.html") for name in ("days", "shop", "tidy")}
    assert told["rows"]["days"] == {"read": 1000, "kept": 997, "set aside": 0, "held": 3}
    return project


@at_each_width
def test_several_datasets_have_an_index_that_leads_to_a_published_one(browser, several, width):
    with shown(browser, several.path / "reports/all-datasets.html", width) as page:
        assert texts(page, ".datasets a, .datasets strong") == [
            *("days", "■ Fit to use, but incomplete"),
            *("shop", "▲ Fit to use, with warnings"),
            *("tidy", "✓ Fit to use"),
        ]
        press(page, "tidy")
        page.wait_for_url("**/tidy.html")
        assert texts(page, ".answer h1, .answer p") == [
            "tidy Fit to use",
            "Nobody needs to act. The data was published. It passed its one rule.",
        ]
        assert sums(page) == {"tidy": "1 row read, and published in tidy."}
        assert "kept from readers" not in texts(page, "footer")[0]
        assert_plain_and_linked(page)
        press(page, "All datasets")
        page.wait_for_url("**/all-datasets.html")


def test_several_datasets_in_one_file_keep_their_links_apart(browser, several):
    assert several.airlock("report", "--out", "all.html").code == 0
    with shown(browser, several.path / "all.html") as page:
        ids = page.evaluate("[...document.querySelectorAll('[id]:not(svg *)')].map(each => each.id)")
        assert len(ids) == len(set(ids))
        press(page, "shop")
        press(page, "Where the rows went")
        expect(page.get_by_role("heading", name="orders", exact=True)).to_be_in_viewport()
        assert_plain_and_linked(page)
    assert several.airlock("report", "--out", "-").out.count("<article>") == 4


def test_the_sums_balance_whatever_the_models_do_and_invent_no_reason(browser, several):
    with shown(browser, several.path / "reports/shop.html") as page:
        assert sums(page) == {
            "orders": [
                (100, "rows read"),
                (-2, "set aside"),
                (-8, "dropped or merged by the model paid (with recent), which gives no reason"),
                (-6, "dropped: too new"),
                (-4, "dropped or merged by the model kept, which gives no reason for these"),
                (80, "published in named"),
            ],
            "parts": [
                (5, "rows read"),
                (5, "added by the model doubled, which makes more rows than it is given"),
                (10, "published in doubled"),
            ],
            "kinds": "4 rows read, and passed on to named, to be combined with other tables.",
            "north": "7 rows read, and passed on to regions, to be combined with other tables.",
            "south": "9 rows read, and passed on to regions, to be combined with other tables.",
            "prices": "3 rows read, and used only by rules, not published.",
            "regions": "16 rows made from north and south, and published in regions.",
            "by_kind": [
                (80, "rows taken from named"),
                (-76, "dropped or merged by the model by_kind, which gives no reason"),
                (4, "published in by_kind"),
            ],
        }


@at_each_width
def test_any_batch_of_a_long_history_leads_to_its_reasons(browser, several, width):
    path = several.path / "reports/days.html"
    with shown(browser, path, width) as page:
        assert texts(page, ".batch-counts") == ["1,000 batches: ■ 3 held ✓ 997 passed"]
        assert page.locator(".batches > li").count() == 1000
        for words in ("639 earlier batches", "February 2020", "2020-02-14"):
            press(page, words)
        assert texts(page, ":target") == ["2020-02-14 ■ Held 1 row n is 1044, but must be at most 100"]
        press(page, "n is 1044")
        expect(page.locator(".problem mark", has_text="1044")).to_be_in_viewport()

        day = page.locator(".batches > li", has_text="2022-04-24")
        expect(day).to_be_hidden()
        if width < 500:
            page.locator("summary", has_text="April 2022").tap()
        else:
            page.get_by_title("2022-04-24").click()
        expect(day).to_be_visible()

        # A link to a piece of text searches as the browser's Find does.
        page.goto("about:blank")
        page.goto(path.as_uri() + "#:~:text=2020%2D07%2D09")
        expect(page.locator(".batches > li", has_text="2020-07-09")).to_be_in_viewport()


def test_superseded_rows_a_rollback_and_a_part_of_a_build(browser, project):
    project.feed("stock", {"n": "integer"}, {"2026-01-01.csv": "n\n1\n2\n"}, mode="snapshot")
    project.build()
    first = project.latest("stock")
    project.write("inbox/raw_stock/2026-01-08.csv", "n\n1\n2\n3\n")
    project.build()
    assert project.airlock("rollback", "stock", first, "--reason", "A wrong count").code == 0
    with opened(browser, project, "stock") as page:
        assert texts(page, "h1") == ["stock Rolled back"]
        assert (
            f"put back to version {first}: stock (2 rows). The reason given: A wrong count" in texts(page, ".banner")[0]
        )
        assert sums(page) == {
            "raw_stock": [(5, "rows read"), (-2, "superseded by later files"), (3, "published in stock")]
        }
        assert texts(page, ".batches .badge") == ["↷ Superseded", "✓ Passed"]
    project.build("--select", "raw_stock")
    with opened(browser, project, "stock", trial=True) as page:
        assert texts(page, "h1") == ["stock Not published"]
        last = (3, "taken no further than raw_stock, because this run did not build what comes next")
        assert sums(page)["raw_stock"][-1] == last


def test_a_table_with_trial_in_its_name_does_not_make_a_trial(browser, project):
    project.model("patients", "select 1 as n", [rule("required", columns=["n"])])
    project.model("trial_arms", "select * from {{ ref('patients') }}", publish="study")
    project.build("--select", "patients")
    with opened(browser, project, "study") as page:
        assert texts(page, ".answer h1, .answer p")[:2] == [
            "study Not published",
            "This run could not publish, so nothing was delivered: the selection leaves out trial_arms. "
            "It passed its one rule.",
        ]


def test_other_tests_are_told_in_words_and_a_warning_keeps_nothing_from_readers(browser, project):
    stock_test = {
        "not_null": {"arguments": {"column_name": "m"}, "config": {"severity": "warn", "store_failures": True}}
    }
    rare = rule("rate_between", condition="n = 1", min=0.5, on_fail="warn")
    project.model("t", "select range as n, nullif(range, 3) as m from range(951)", [stock_test, rare], publish="t")
    project.build()
    with opened(browser, project, "t") as page:
        assert texts(page, "h1") == ["t Fit to use, with warnings"]
        assert "kept from readers" not in texts(page, "footer")[0]
        assert_plain_and_linked(page)
        assert "1 row breaks the rule “m: not null”" in texts(page, ".problem h3")
        assert texts(page, ".cells") == ["m no value"]


@pytest.mark.long
def test_the_help_desk_published_and_then_stopped(browser, examples):
    assert "Run `dbt build` first" in examples.airlock("report").err
    examples.build("--select", "tag:helpdesk")
    with opened(browser, examples, "helpdesk") as page:
        found = sums(page)
        assert list(found) == ["raw_tickets", "raw_customers", "raw_outcomes"]
        assert found["raw_tickets"] == [
            (1276, "rows read"),
            (-1, "dropped: outside period"),
            (-9, "dropped: repeated"),
            (-3, "set aside"),
            (-26, "dropped: too recent for a label"),
            (1237, "published in tickets_model"),
        ]
        assert texts(page, ".splits") == ["split into train (833), valid (208), test (196)"]
        assert texts(page, ".rules > summary") == ["◆ Set aside 2 rules", "✓ Passed 45 rules"]
        assert texts(page, ".batches .badge") == ["✓ Passed", "✓ Passed", "◆ Has rows set aside"]
        assert "word_count is 31775, but must be at most 10000." in texts(page, ".reason")
        assert_plain_and_linked(page)

    card = (examples.delivery("helpdesk") / "DATASET.md").read_text()
    for words in ("One row for each ticket whose 72 hours", "| `valid` | 208 | 16.8% |", "This is the first version."):
        assert words in card
    assert "no row has the fault “created before its customer joined”" in card

    examples.build("--select", "tag:helpdesk", expect=1, airlock_files={"raw_tickets": "samples/helpdesk/*.csv"})
    with opened(browser, examples, "helpdesk", width=390) as page:
        causes = texts(page, ".banner .causes li")
        assert [re.match(r"(\S+): (?:column )?(\w+)", cause).groups() for cause in causes] == [
            ("tickets-2026-08-01.csv", column) for column in ("channel", "closed_at", "order_value")
        ]
        assert texts(page, ".batches .badge") == ["? Not judged", "? Not judged", "✕ Stopped"]
        press(page, "Show more")
        assert len(texts(page, "mark:visible")) == 25
        assert len(examples.query(page.locator(".problem pre").inner_text())) == 33
    note = examples.airlock("report", "helpdesk", "--format", "markdown", "--out", "-").out
    assert [line for line in note.splitlines() if line.startswith("## ")] == [
        "## What changed",
        "## What breaks and what does not",
        "## What no rule would catch",
        "## What to agree",
    ]
    assert "We cannot use these files" in note
    assert "tell us the new ones first: `channel`" in note


def test_the_counts_of_a_trial_on_drifting_orders_agree(browser, examples):
    files = {"raw_orders": "samples/orders/drifting/*.csv"}
    examples.build("--select", "+orders", "orders_baseline", expect=1, airlock_files=files, airlock_check_only=True)
    with opened(browser, examples, "orders") as page:
        assert "in place of the usual files. Beside those the answer may differ" in texts(page, ".answer p")[0]
        assert texts(page, ".answer p")[0].endswith(
            "are held, and so kept out. 3 warnings were raised. New in the files, and not loaded: the column gift_wrap."
        )
        assert [rows for rows, _ in sums(page)["raw_orders"]] == [420, -120, 300]
        assert texts(page, ".batch-counts") == ["7 batches: ■ 2 held ▲ 3 warned ✓ 2 passed"]
        assert_plain_and_linked(page)
        assert [text.split(" the rule")[0] for text in texts(page, ".problem > summary")] == [
            "■ Held 1 file breaks",
            "■ Held 60 rows break",
            "▲ Warned 1 batch breaks",
            "▲ Warned 1 file breaks",
            "▲ Warned 1 file breaks",
        ]


@pytest.mark.long
def test_a_million_rows_in_quarantine_make_a_small_page(project):
    bad = rule("in_range", column_name="n", max=0, on_fail="warn")
    project.model(
        "many", "select range + 1 as n, 'b' || range % 5000 as _batch from range(1000000)", [bad], publish="many"
    )
    project.build()
    assert project.query("select count(*) from audit.quarantine") == [(1_000_000,)]
    assert project.airlock("report").code == 0
    page = (project.path / "reports/many.html").read_text()
    assert (len(page.encode()) < 3_000_000, page.count('<li id="batch-')) == (True, 5000)
