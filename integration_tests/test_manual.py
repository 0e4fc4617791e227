"""The README and the manual: their commands print what they show, nothing is undocumented, and no link is dead."""

import doctest
import os
import re
import shutil
from argparse import ArgumentParser
from importlib import import_module

import pytest
from dbt_airlock.cli import COMMANDS
from dbt_airlock.settings import schema
from dbt_airlock.settings.types import settings_of
from harness import BIN, ROOT, process
from markdown_it import MarkdownIt

PAGES = {path: path.read_text() for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]}
MANUAL = "\n".join(text for path, text in PAGES.items() if path.parent.name == "docs")
SESSION = re.compile(r"(?s)```sh\n((?:(?!```).)*)```\n\n```text\n(.*?)```")
"""Commands and what they print. The README's install command has no such output: `.ci/installed` covers installing."""


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/walk-through.md"])
def test_the_commands_print_what_the_page_shows(tmp_path, page):
    text, folder = PAGES[ROOT / page], tmp_path / "airlock"
    shutil.copytree(ROOT / "samples", folder / "samples")
    steps = SESSION.findall(text)
    assert len(steps) == text.count("```sh") - text.count("pip install") > 0
    for commands, shown in steps:
        script = f"trap 'pwd > \"{tmp_path}/pwd\"' EXIT\nset -e\n{commands}"
        run = process("bash", "-c", script, cwd=folder, PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}")
        assert run.code == int(commands.endswith("# exits 1\n")), run.out
        assert doctest.OutputChecker().check_output(shown, run.out, doctest.ELLIPSIS), run.out
        folder = (tmp_path / "pwd").read_text().strip()


def is_named(word, text):
    return re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_is_documented_with_its_options(name):
    assert f"`airlock {name}`" in PAGES[ROOT / "README.md"]
    pages = [text for path, text in PAGES.items() if path.parent.name == "docs" and f"airlock {name}" in text]
    assert pages
    parser = ArgumentParser(add_help=False)
    import_module(f"dbt_airlock.cli.{name}").add_arguments(parser)
    shared = MANUAL.partition("## Options that the commands share")[2].partition("\n#")[0]
    as_settings = [f"--{setting.replace('_', '-')}" for setting in settings_of(*schema.ALL)]
    options = set(re.findall(r"--[a-z-]+", parser.format_usage())) - set(as_settings)
    assert [option for option in options if not is_named(option, "\n".join([shared, *pages]))] == []


def test_each_rule_is_documented_with_its_arguments():
    common, *sections = re.split(r"(?m)^### `(?=\w+`)", PAGES[ROOT / "docs/rules.md"])
    section_of = {section.partition("`")[0]: section for section in sections}
    source = "\n".join(path.read_text() for path in ROOT.glob("macros/rules/**/*.sql"))
    signatures = dict(re.findall(r"(?s){% test (\w+)\((.*?)\) %}", source))
    assert sorted(signatures) == sorted(section_of)
    for name, signature in signatures.items():
        arguments = set(re.findall(r"(?:^|,)\s*([a-z_]+)(?==|,|$)", signature)) - {"model", "on_fail"}
        assert [word for word in arguments if not is_named(word, section_of[name])] == [], name
    assert "`on_fail`" in common


def test_each_setting_and_var_is_documented():
    page = PAGES[ROOT / "docs/settings.md"]
    source = "\n".join(path.read_text() for path in ROOT.glob("macros/**/*.sql"))
    read_by_macros = set(re.findall(r"var\('(airlock_\w+)'", source))
    assert "airlock_check_only" in read_by_macros
    assert [name for name in {*settings_of(*schema.ALL), *read_by_macros} if f"| `{name}` |" not in page] == []


def anchors_of(text):
    tokens = MarkdownIt().parse(text)
    headings = [tokens[place + 1].content for place, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_every_page_is_in_the_readme():
    anchors, dead = {path: anchors_of(text) for path, text in PAGES.items()}, []
    for path, text in PAGES.items():
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text):
            file, _, anchor = link.partition("#")
            target = (path.parent / file).resolve() if file else path
            if not target.exists() or (anchor and anchor not in anchors[target]):
                dead.append((path.name, link))
    assert dead == []
    listed = set(re.findall(r"\| \[.*?\]\(docs/(.*?)\)", PAGES[ROOT / "README.md"]))
    assert listed == {path.name for path in ROOT.glob("docs/*.md")}
