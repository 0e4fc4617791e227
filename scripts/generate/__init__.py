"""The files that are written from the code: four pages of the reference, and the macros' copy of the settings."""

from pathlib import Path

from generate import commands, ledger, rules, settings

ROOT = Path(__file__).parents[2]
MARK = "<!-- `python -m generate` writes the rest of this page from the code. -->"


def generated() -> dict[Path, str]:
    """Each file's text. A page keeps its introduction, which is what stands above the mark."""
    pages = {
        "commands": commands.sections(),
        "settings": settings.sections(),
        "rules": rules.sections(ROOT / "macros/rules"),
        "ledger": ledger.sections(ROOT / "macros/ledger/tables.sql"),
    }
    texts = {ROOT / "macros/basics/settings.sql": settings.macros()}
    for name, sections in pages.items():
        path = ROOT / f"docs/reference/{name}.md"
        introduction = path.read_text(encoding="utf-8").partition(MARK)[0]
        texts[path] = "\n\n".join([introduction + MARK, *filter(None, sections)]) + "\n"
    return texts
