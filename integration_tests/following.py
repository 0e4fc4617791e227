"""Does what a page of the manual tells its reader to do. CONTRIBUTING.md says how its blocks are marked."""

import doctest
import json
import os
import re
import sys
import textwrap
from itertools import pairwise
from pathlib import Path

from harness import BIN, ROOT, Project, process
from markdown_it import MarkdownIt

SAVED = re.compile(r"(?:#|--) (\S+\.(?:yml|sql))\n")
ADDED = re.compile(r"# Under (\w+) in (\S+)\n")
TESTED_ELSEWHERE = ("pip install", "import AssetExecutionContext")


def follow(page, folder):
    """Returns the folder in which the reader ends up."""
    tokens = MarkdownIt().parse((ROOT / page).read_text())
    for block, following in pairwise([*tokens, None]):
        if block.type != "fence" or any(words in block.content for words in TESTED_ELSEWHERE):
            continue
        if saved := SAVED.match(block.content):
            Project(folder).write(saved[1], block.content)
        elif added := ADDED.match(block.content):
            add_under(added[1], folder / added[2], block.content[added.end() :])
        elif block.info in ("sh", "python"):
            run, folder = run_block(block, folder)
            assert run.code == int(block.content.endswith("# exits 1\n")), f"{block.content}\n{run.out}"
            if following and following.info == "text":
                assert doctest.OutputChecker().check_output(following.content, run.out, doctest.ELLIPSIS), run.out
    return folder


def add_under(key, path, lines):
    text = path.read_text()
    line = re.search(rf"(?m)^( *){key}:\n", text)
    path.write_text(text[: line.end()] + textwrap.indent(lines, line[1] + "  ") + text[line.end() :])


def run_block(block, folder):
    if block.info == "python":
        return process(sys.executable, "-c", block.content, cwd=folder), folder
    commands, ended_in = block.content, folder.parent / "pwd"
    if "VERSION" in commands:
        commands = commands.replace("VERSION", first_version(folder))
    script = f"trap 'pwd > \"{ended_in}\"' EXIT\nset -e\n{commands}"
    run = process("bash", "-c", script, cwd=folder, PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}")
    return run, Path(ended_in.read_text().strip())


def first_version(folder):
    (history,) = folder.glob("deliveries/*/HISTORY.json")
    return json.loads(history.read_text())[0]["version"]
