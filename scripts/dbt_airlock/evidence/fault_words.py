"""Faults as a sentence has them, for people who did not write their settings."""

from dbt_airlock.evidence.faults import Fault
from dbt_airlock.words import counted

CHANGES = {
    "scale": "{column} is multiplied by {by}",
    "offset": "{column} is {size} too {direction}",
    "sentinel": "{column} is replaced by {value}",
    "stuck": "{column} is stuck at the first value of its batch",
    "swap": "{columns[0]} and {columns[1]} change places",
    "rename": "{column} says “{to}” in place of “{from}”",
    "blank": "{column} is left empty",
    "case": "{column} changes between upper and lower case",
    "typo": "{column} has one wrong character",
    "pad": "{column} has a space at its end",
    "sql": "{assignments}",
}
OF_WHOLE_ROWS = {"drop": "lost", "repeat": "sent twice"}


def described(fault: Fault) -> str:
    terms, rows = dict(fault.terms), _rows(fault)
    where = f" where {terms['where']}" if "where" in terms else ""
    if fault.kind in OF_WHOLE_ROWS:
        verb = "is" if terms.get("rows") == 1 else "are"
        return f"{rows or 'all rows'}{where} {verb} {OF_WHOLE_ROWS[fault.kind]}"
    if fault.kind == "offset":
        terms |= {"size": f"{abs(terms['by']):,.10g}", "direction": "low" if terms["by"] < 0 else "high"}
    if fault.kind == "sql":
        settings = [f"{name} is set to {'nothing' if new is None else new}" for name, new in terms["set"].items()]
        terms["assignments"] = " and ".join(settings)
    return CHANGES[fault.kind].format_map(terms) + (f" in {rows}" if rows else "") + where


def size_described(fault: Fault) -> str:
    """What the sizes of its sweep measure."""
    if "by" in fault.terms:
        verb = "multiplied by" if fault.kind == "scale" else "shifted by"
        return f"{fault.terms.get('column', 'the value')} is {verb}"
    return "rows of each batch with the fault" if "rows" in fault.terms else "share of each batch with the fault"


def _rows(fault: Fault) -> str | None:
    if "rows" in fault.terms:
        return f"{counted(fault.terms['rows'], 'row')} of each batch"
    return None if fault.share == 1 else f"{100 * fault.share:g}% of the rows"
