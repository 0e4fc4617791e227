"""The kinds of fault that a table may declare. docs/reference/evidence.md lists them too."""

from typing import NamedTuple

from dbt_airlock.run.saved import BATCH, ROW


class Kind(NamedTuple):
    needs: set[str]
    words: str
    """What it does, for people who did not write its settings."""
    value: str | None = None
    """If it changes one column, SQL for what becomes of the `cell`."""
    share: float = 1
    """Of each batch's rows, unless the fault says which."""


def _with_typo(text: str) -> str:
    """One character left out, doubled or replaced."""
    at = f"(hash({ROW}, 1) % greatest(length({text}), 1) + 1)::int"
    other = f"case when {text}[{at}] = 'x' then 'y' else 'x' end"
    choice = f"case when length({text}) > 1 then hash({ROW}, 2) % 3 end"
    middle = f"case {choice} when 0 then '' when 1 then repeat({text}[{at}], 2) else {other} end"
    return f"left({text}, {at} - 1) || {middle} || substr({text}, {at} + 1)"


FIRST_OF_BATCH = f"first_value({{cell}}) over (partition by {BATCH} order by {ROW})"
OTHER_CASE = "case when {cell} = upper({cell}) then lower({cell}) else upper({cell}) end"
KINDS = {
    "scale": Kind({"column", "by"}, "{column} is multiplied by {by}", "{cell} * {by}"),
    "offset": Kind({"column", "by"}, "{column} is {size} too {direction}", "{cell} + {by}"),
    "sentinel": Kind({"column", "value"}, "{column} is replaced by {value}", "{value}", share=0.1),
    "stuck": Kind({"column"}, "{column} is stuck at the first value of its batch", FIRST_OF_BATCH),
    "swap": Kind({"columns"}, "{columns[0]} and {columns[1]} change places"),
    "rename": Kind({"column", "from", "to"}, "{column} says “{to}” in place of “{from}”", "{to}"),
    "blank": Kind({"column"}, "{column} is left empty", "null", share=0.1),
    "case": Kind({"column"}, "{column} changes between upper and lower case", OTHER_CASE, share=0.1),
    "typo": Kind({"column"}, "{column} has one wrong character", _with_typo("{cell}"), share=0.1),
    "pad": Kind({"column"}, "{column} has a space at its end", "{cell} || ' '", share=0.1),
    "drop": Kind(set(), "lost", share=0.5),
    "repeat": Kind(set(), "sent twice", share=0.1),
    "sql": Kind({"set"}, "{assignments}"),
}
OF_TEXT = ("case", "typo", "pad")
OF_WHOLE_ROWS = ("drop", "repeat")
