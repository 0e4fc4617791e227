"""The Data Health page in a real browser, the note for the sender, and the dataset card."""

import json

import pytest
from browsing import opened
from harness import ROOT, Project, airlock, read_csv, rule
from histories import changed, learn, meters, send, started
from markdown_it import MarkdownIt

HOSTILE = ["<script>alert(1)</script>", "a|b`c", "=1+1", "[x](http://example.invalid) ![i](y) **b** $$"]


def figures(page):
    return [int(text.replace(",", "")) for text in page.locator(".figures dd").all_inner_texts()]


def marked_cells(page, claim):
    line = page.locator(".rule", has=page.locator(".claim", has_text=claim))
    assert not line.locator("table").is_visible()
    line.locator("summary").first.click()
    assert line.locator("table").is_visible()
    return line.locator("td.bad").all_inner_texts()


def as_html(markdown):
    return MarkdownIt("commonmark").enable("table").render(markdown)


@pytest.mark.slow
def test_a_published_run_and_then_a_stopped_one(browser, examples):
    assert "Run `dbt build` first" in examples.airlock("report").err
    examples.build("--select", "tag:helpdesk")
    version, steps = examples.latest("helpdesk"), {s["name"]: s["rows"] for s in examples.manifest("helpdesk")["steps"]}
    with opened(browser, examples, "helpdesk") as page:
        assert page.locator("h1").inner_text() == "helpdesk: published"
        assert f"Readers have version {version}" in page.locator("header").inner_text()
        assert figures(page) == [
            sum(n for name, n in steps.items() if name.startswith("raw_")),
            steps["tickets_model"],
            3,
            0,
        ]
        assert page.locator(".rule > summary .badge").all_inner_texts() == ["◆ Set aside"] * 2 + ["✓ Passed"] * 44
        assert "1 of 1,266 rows (0.1%)" in page.locator(".rule .tally").all_inner_texts()
        assert page.get_by_text("order_value is between 0 and 2000").first.is_visible()
        assert marked_cells(page, "word_count is at most 10000") == ["31775"]

    card = (examples.delivery("helpdesk") / "DATASET.md").read_text()
    for words in ("One row for each ticket whose 72 hours", "| `valid` | 208 | 16.8% |", "This is the first version."):
        assert words in card

    examples.build("--select", "tag:helpdesk", expect=1, airlock_files={"raw_tickets": "samples/helpdesk/*.csv"})
    with opened(browser, examples, "helpdesk", width=380) as page:
        assert page.locator("h1").inner_text() == "helpdesk: stopped"
        assert f"Readers still have version {version}" in page.locator("header").inner_text()
        assert figures(page)[1:] == [0, 0, 0]
        assert page.locator(".rule > summary .badge").all_inner_texts()[:3] == ["✕ Failed", "✕ Failed", "✓ Passed"]
        failed = page.locator(".rule.fail", has_text="every value")
        failed.locator("summary").first.click()
        assert all(text.startswith("$") for text in failed.locator("td.bad").all_inner_texts())
        assert "Showing 25 of " in failed.inner_text()
        assert (
            len(examples.query(failed.locator("pre").first.inner_text()))
            == examples.rules("helpdesk")["raw_tickets_parse"]["failures"]
        )
    note = examples.airlock("report", "helpdesk", "--format", "markdown", "--out", "-").out
    assert [line for line in note.splitlines() if line.startswith("## ")] == [
        "## What changed",
        "## What breaks and what does not",
        "## What no rule would catch",
        "## What to agree",
    ]
    assert "We cannot use this delivery" in note
    assert "tell us the new ones first: `channel`" in note


@pytest.mark.slow
def test_a_partly_held_run_with_its_evidence(browser, examples):
    examples.build("--select", "tag:weather")
    assert examples.airlock("backtest", "weather", "--sweep", "offset", "--no-model").code == 0
    assert examples.airlock("prove", "weather").code == 0
    with opened(browser, examples, "weather", width=380) as page:
        assert page.locator("h1").inner_text() == "weather: published, 2 batches held"
        assert figures(page) == [2808 + 984, 1032, 0, 48]
        assert marked_cells(page, "pres is between 900 and 1100") == ["-999.0"] * 3
        held = [cell.get_attribute("title")[:10] for cell in page.locator(".calendar i.held").all()]
        assert held == ["2014-01-08", "2014-01-14"]
        pres = page.locator("figure.critical", has_text="pres")
        assert {"baseline", "now"} <= set(pres.locator("svg text").all_text_contents())
        assert page.locator("table.grid tbody tr").first.inner_text().split("\t") == [
            "The whole gate",
            "2",
            *["● 45"] * 5,
            "2",
        ]
        assert page.locator("figure", has_text="batches that the gate catches").locator("svg").count() == 1
        assert page.get_by_text("16 of 16 rules caught damage").is_visible()


@pytest.fixture(scope="module")
def hostile(module_project):
    project, name = module_project, "<script>|"
    rows = "".join(f'{n},"{text}",ok,1\n' for n, text in enumerate(HOSTILE * 20)) + "".join(
        f'{100 + n},x,"{text}",1\n' for n, text in enumerate(HOSTILE)
    )
    rules = [rule("one_of", column_name="tag", values=["ok", "<b>|"], on_fail="set_aside")]
    dataset = {"deliver_kept_out": True, "source": HOSTILE[0], "limitations": HOSTILE}
    columns = {"id": "integer", name: "text", "tag": "text"}
    project.feed("odd", columns, {"=a<i>|.csv": f"id,{name},tag,<img src=x>\n{rows}"}, rules, dataset=dataset)
    project.build()
    return project


def test_users_text_stays_text_in_the_page(browser, hostile):
    with opened(browser, hostile, "odd") as page:
        assert marked_cells(page, "tag is one of") == HOSTILE
        assert page.locator("script, img, a").count() == 0


def test_users_text_stays_text_in_markdown(hostile):
    note = hostile.airlock("report", "--format", "markdown", "--out", "-").out
    for markdown in (note, (hostile.delivery("odd") / "DATASET.md").read_text()):
        html = as_html(markdown)
        assert not [tag for tag in ("<script", "<img", "<a ", "<b>", "<i>", "<strong") if tag in html]
        assert "&lt;script&gt;" in html
    assert "<td>&lt;script&gt;|</td>\n<td>text</td>" in html


def test_kept_out_rows_are_safe_in_a_spreadsheet_and_delivered_data_is_not_altered(hostile):
    header, *rows = read_csv(hostile.delivery("odd") / "KEPT-OUT.csv")
    assert [json.loads(row[header.index("row_json")])["tag"] for row in rows] == HOSTILE
    assert {row[header.index("file")] for row in rows} == {"'=a<i>|.csv"}
    assert [row[1] for row in read_csv(hostile.delivery("odd") / "odd.csv")[1:5]] == HOSTILE
    assert airlock("verify", hostile.delivery("odd")).code == 0


def test_the_card_tells_what_changed_and_kept_out_rows_stay_home_by_default(project):
    small = rule("in_range", column_name="n", max=100, on_fail="set_aside")
    project.feed("sales", {"n": "integer"}, {"a.csv": "n\n" + "1\n" * 20 + "31337\n"}, [small])
    project.build()
    first = project.latest("sales")
    project.write("inbox/raw_sales/b.csv", "n\n2\n")
    project.build()
    card = (project.delivery("sales") / "DATASET.md").read_text()
    assert (
        f"Since `{first}`:\n\n- sales has 21 rows, and had 20.\n- Tables changed: sales.\n- Input files added: b.csv."
        in card
    )
    assert not [path.name for path in project.delivery("sales").iterdir() if b"31337" in path.read_bytes()]


@pytest.mark.slow
def test_a_million_rows_in_quarantine_make_a_small_page(project):
    bad = rule("in_range", column_name="n", max=0, on_fail="warn")
    project.model(
        "many", "select range + 1 as n, 'b' || range % 5000 as _batch from range(1000000)", [bad], publish="many"
    )
    project.build()
    assert project.query("select count(*) from audit.quarantine") == [(1_000_000,)]
    assert project.airlock("report").code == 0
    assert (project.path / "reports/many.html").stat().st_size < 5_000_000


def test_dbt_docs_describe_the_examples_and_every_public_macro(tmp_path):
    project = Project.examples(tmp_path)
    assert project.dbt("docs", "generate").code == 0
    manifest = json.loads((project.path / "target/manifest.json").read_text())
    macros = [macro for macro in manifest["macros"].values() if macro["package_name"] == "airlock"]
    public = [macro for macro in macros if not macro["name"].startswith("_") and "__" not in macro["name"]]
    tables = [node for node in manifest["nodes"].values() if node["resource_type"] in ("model", "seed")]
    assert [item["name"] for item in public + tables if not item["description"]] == []
    manual = (ROOT / "docs/rules.md").read_text()
    assert [m["name"] for m in public if m["name"].startswith("test_") and f"### `{m['name'][5:]}`" not in manual] == []


@pytest.mark.slow
def test_each_learnt_statistic_is_drawn_with_its_band(browser, tmp_path):
    project = started(tmp_path, "meters", {day: meters(day) for day in range(12)})
    statistics = learn(project, "meters")["statistics"]
    send(project, "meters", {12: changed(meters(12), "level", lambda level: round(100 * level)), 13: meters(13)})
    project.build(expect=1)
    with opened(browser, project, "meters", width=390) as page:
        assert page.locator("svg.banded").count() == statistics
        (outside,) = page.locator("figure:has(svg.banded):visible").all()
        assert outside.locator("figcaption").inner_text().split("\n") == ["1 batch outside", "level", "typical size"]
        assert outside.locator("circle title").text_content().startswith("2026-01-17.csv: 4,")
        band, dot = outside.locator("polygon").bounding_box(), outside.locator("circle").bounding_box()
        assert dot["y"] + dot["height"] < band["y"]
