"""The seams of the source: who may touch what, and what is written from what."""

import ast
import re
from graphlib import TopologicalSorter

from dbt_airlock.settings.copies import copies
from harness import ROOT

SOURCE = ROOT / "scripts/dbt_airlock"
DBTS_OWN = re.compile(
    r"\b(graph\.|flags\.[A-Z]|builtins\.|context\.|target\.plugins|modules\.airlock)"
    r"|selected_resources|invocation_args_dict|add_query|compiled_code"
)


def test_only_one_folder_of_macros_touches_dbts_internals():
    code = {path: re.sub(r"(?s){#.*?#}", "", path.read_text()) for path in ROOT.glob("macros/**/*.sql")}
    assert {path.parent.name for path, text in code.items() if DBTS_OWN.search(text)} == {"dbt"}


def test_the_python_packages_import_each_other_in_layers():
    imports = {}
    for path in SOURCE.rglob("*.py"):
        part = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("dbt_airlock."):
                imports.setdefault(part, set()).update({node.module.split(".")[1]} - {part})
    layers = list(TopologicalSorter(imports).static_order())
    assert imports["__init__"] == {"api", "errors"}
    assert layers.index("intake") < min(layers.index("drift"), layers.index("engines"))
    assert layers.index("engines") < layers.index("bridge")


def test_no_command_knows_a_rule_by_its_name():
    rules = re.findall(r"{% test (\w+)", "".join(path.read_text() for path in ROOT.glob("macros/rules/**/*.sql")))
    compared = re.compile(rf"""(type|generic)\W{{1,12}}(in|==|eq)\W{{1,8}}({"|".join(rules)})\b""")
    sources = [*SOURCE.rglob("*.py"), *SOURCE.glob("templates/*")]
    assert [path.name for path in sources if compared.search(path.read_text())] == []


def test_the_settings_page_and_macros_are_what_the_schema_writes():
    assert {path: (ROOT / path).read_text(encoding="utf-8") for path in copies()} == copies()


def test_the_workflows_use_actions_that_run_on_a_supported_node():
    first_on_node_24 = {"checkout": 5, "setup-python": 6}
    text = (ROOT / ".github/workflows/airlock.yml").read_text() + (SOURCE / "scaffold/workflow.yml").read_text()
    used = set(re.findall(r"uses: actions/([\w-]+)@v(\d+)", text))
    assert {name for name, version in used if int(version) >= first_on_node_24[name]} == first_on_node_24.keys()
    assert len(used) == len(first_on_node_24)
