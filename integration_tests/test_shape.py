"""The seams of the source: who may touch what, and what is written from what."""

import ast
import re
from graphlib import TopologicalSorter

from harness import ROOT

SOURCE = ROOT / "scripts/dbt_airlock"
DBTS_OWN = re.compile(
    r"\b(graph\.|flags\.[A-Z]|builtins\.|context\.|target\.plugins|modules\.airlock)"
    r"|selected_resources|invocation_args_dict|add_query|compiled_code"
)


MACRO_FOLDERS = [
    "basics",
    "dbt",
    "engines",
    "ledger",
    "rows",
    "rules",
    "gate",
    "report",
    "publish",
    "commands",
    "hooks",
]
PACKAGES = ["settings", "explain", "read", "engines", "store", "delivery", "drift", "bridge", "project", "run"]
PACKAGES += [
    "contracts",
    "checking",
    "api",
    "baseline",
    "evidence",
    "learn",
    "leakage",
    "review",
    "erasure",
    "operate",
    "pages",
]
PACKAGES += ["cli"]
"""Each calls or imports only those before it."""


def macros_by_folder():
    code = {}
    for path in ROOT.glob("macros/*/**/*.sql"):
        folder = path.relative_to(ROOT).parts[1]
        code[folder] = code.get(folder, "") + re.sub(r"(?s){#.*?#}", "", path.read_text())
    return code


def test_only_one_folder_of_macros_touches_dbts_internals():
    assert {folder for folder, text in macros_by_folder().items() if DBTS_OWN.search(text)} == {"dbt"}


def test_the_folders_of_macros_call_one_way():
    code = macros_by_folder()
    assert sorted(code) == sorted(MACRO_FOLDERS)
    home = {name: folder for folder, text in code.items() for name in re.findall(r"{% macro (\w+)", text)}
    # Messages name public macros, so a call of one counts only where an expression can start.
    calls = {
        folder: re.findall(r"(?:airlock\.(?=_)|[{=(,~%] *airlock\.)(\w+)\(", text) for folder, text in code.items()
    }
    backward = {
        (folder, name)
        for folder, names in calls.items()
        for name in names
        if name != "materialization_seed_default" and MACRO_FOLDERS.index(home[name]) > MACRO_FOLDERS.index(folder)
    }
    assert backward == set()


def test_the_python_packages_import_one_way():
    imports = {}
    for path in SOURCE.rglob("*.py"):
        part = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("dbt_airlock."):
                imports.setdefault(part, set()).update({node.module.split(".")[1]} - {part})
    # It raises for a circle, also one through the single modules beside the packages.
    TopologicalSorter(imports).prepare()
    assert sorted(path.parent.name for path in SOURCE.glob("*/__init__.py")) == sorted(PACKAGES)
    later = {name: imports.get(name, set()) & set(PACKAGES[place:]) for place, name in enumerate(PACKAGES)}
    assert later == {name: set() for name in PACKAGES}


def test_nodes_rules_feeds_and_findings_are_each_defined_once():
    classes = re.findall(r"(?m)^class (\w+)", "".join(path.read_text() for path in SOURCE.rglob("*.py")))
    assert [classes.count(name) for name in ("Node", "Rule", "Feed", "Finding")] == [1, 1, 1, 1]


def test_no_command_knows_a_rule_by_its_name():
    rules = re.findall(r"{% test (\w+)", "".join(path.read_text() for path in ROOT.glob("macros/rules/**/*.sql")))
    compared = re.compile(rf"""(type|generic)\W{{1,12}}(in|==|eq)\W{{1,8}}({"|".join(rules)})\b""")
    sources = [*SOURCE.rglob("*.py"), *SOURCE.glob("templates/*")]
    assert [path.name for path in sources if compared.search(path.read_text())] == []


def test_the_workflows_use_actions_that_run_on_a_supported_node():
    first_on_node_24 = {"checkout": 5, "setup-python": 6}
    text = (ROOT / ".github/workflows/airlock.yml").read_text() + (
        SOURCE / "contracts/scaffold/workflow.yml"
    ).read_text()
    used = set(re.findall(r"uses: actions/([\w-]+)@v(\d+)", text))
    assert {name for name, version in used if int(version) >= first_on_node_24[name]} == first_on_node_24.keys()
    assert len(used) == len(first_on_node_24)
