"""Users' words and values in the page, the note for the sender, the dataset card and dbt's docs."""

import json

import pytest
from browsing import opened, texts
from harness import Project, airlock, read_csv, rule
from markdown_it import MarkdownIt

HOSTILE = ["<script>alert(1)</script>", "a|b`c", "=1+1", "[x](http://example.invalid) ![i](y) **b** $$"]


def as_html(markdown):
    return MarkdownIt("commonmark").enable("table").render(markdown)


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
        assert page.locator(".problem mark").all_text_contents() == HOSTILE
        assert page.locator("script, img, a[href]:not([href^='#'])").count() == 0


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


@pytest.mark.slow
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
def test_a_users_words_stand_as_written(browser, project):
    project.write(
        "macros/capped.sql",
        """{% test capped(model, column_name) %}
            {% call airlock.row_rule(model, column_name, on_fail='set_aside', must='never exceed the `cap`') %}
                {{ airlock.column(column_name) }} > 19
            {% endcall %}
        {% endtest %}""",
    )
    project.model(
        "raw", "select range as n from range(21)", [{"capped": {"arguments": {"column_name": "n"}}}], key=["n"]
    )
    project.model("d", "{{ airlock.passed(ref('raw')) }}", publish="d")
    project.build()
    with opened(browser, project, "d") as page:
        assert texts(page, ".problem h3") == ["1 row breaks the rule “n must never exceed the `cap`”"]
        assert texts(page, ".reason") == ["n is 20, but must never exceed the `cap`."]
    note = project.airlock("report", "--format", "markdown", "--out", "-").out
    assert "Correct what breaks the rule “n must never exceed the `cap`”" in as_html(note)
    assert "n must never exceed the `cap`." in as_html((project.delivery("d") / "DATASET.md").read_text())


@pytest.mark.slow
def test_dbt_docs_describe_the_examples_and_every_public_macro(tmp_path):
    project = Project.examples(tmp_path)
    assert project.dbt("docs", "generate").code == 0
    manifest = json.loads((project.path / "target/manifest.json").read_text())
    macros = [macro for macro in manifest["macros"].values() if macro["package_name"] == "airlock"]
    public = [macro for macro in macros if not macro["name"].startswith("_") and "__" not in macro["name"]]
    tables = [node for node in manifest["nodes"].values() if node["resource_type"] in ("model", "seed")]
    # A rule needs only the comment above it, so that a new one takes a single file.
    others = [macro for macro in public if not macro["name"].startswith("test_")]
    assert [item["name"] for item in others + tables if not item["description"]] == []
