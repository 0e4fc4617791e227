"""Faults, as declared under a table's `meta.airlock.faults`: each is put into every batch."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dbt_airlock.errors import AirlockError
from dbt_airlock.evidence.fault_kinds import KINDS, OF_TEXT, OF_WHOLE_ROWS
from dbt_airlock.evidence.results import CLEAN
from dbt_airlock.read.cells import NUMERIC
from dbt_airlock.run.runner import Runner
from dbt_airlock.run.saved import BATCH, ROW, Saved
from dbt_airlock.settings.reading import refuse_unknown
from dbt_airlock.sql import identifier, literal
from dbt_airlock.words import counted

OPTIONAL = {"kind", "where", "rows", "share", "sweep", "must_break"}
SWEPT_SHARES = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.9]
MAX_SWEEP_STEPS = 200
MAX_STOCK_COLUMNS = 8


@dataclass(frozen=True)
class Fault:
    name: str
    terms: Mapping[str, Any]

    @property
    def kind(self) -> str:
        return str(self.terms["kind"])

    @property
    def share(self) -> float:
        """Of the rows that meet its `where`, unless it states a number of `rows`."""
        return float(self.terms.get("share", 1 if "where" in self.terms else KINDS[self.kind].share))

    @property
    def must_break(self) -> list[str]:
        names = self.terms.get("must_break") or []
        return [names] if isinstance(names, str) else list(names)

    @property
    def words(self) -> str:
        terms, words = dict(self.terms), KINDS[self.kind].words
        where = f" where {terms['where']}" if "where" in terms else ""
        rows = None if self.share == 1 else f"{100 * self.share:g}% of the rows"
        rows = f"{counted(terms['rows'], 'row')} of each batch" if "rows" in terms else rows
        if self.kind in OF_WHOLE_ROWS:
            return f"{rows or 'all rows'}{where} {'is' if terms.get('rows') == 1 else 'are'} {words}"
        if self.kind == "offset":
            terms |= {"size": f"{abs(terms['by']):,.10g}", "direction": "low" if terms["by"] < 0 else "high"}
        if self.kind == "sql":
            settings = [f"{name} is set to {'nothing' if new is None else new}" for name, new in terms["set"].items()]
            terms["assignments"] = " and ".join(settings)
        return words.format_map(terms) + (f" in {rows}" if rows else "") + where

    @property
    def _size(self) -> str:
        """The term that its sweep varies."""
        return next((key for key in ("by", "rows") if key in self.terms), "share")

    @property
    def size_words(self) -> str:
        if self._size == "by":
            return f"{self.terms['column']} is {'multiplied' if self.kind == 'scale' else 'shifted'} by"
        return f"{self._size} of each batch with the fault"

    def query(self, saved: Saved) -> str:
        """The table with this fault in it."""
        try:
            return self._query(saved)
        except AirlockError as error:
            raise AirlockError(f"fault {self.name}: {error}") from None

    def query_in(self, saved: Saved, batches: Sequence[str]) -> str:
        """The table with this fault in these batches alone."""
        return f"from {saved.only(batches, negated=True).table} union all from ({self.query(saved.only(batches))})"

    def changed_batches(self, runner: Runner, saved: Saved) -> frozenset[str]:
        """It may find nothing to change in a batch, such as one without the value that it renames."""
        changed = runner.values(f"""
            with faulty as ({self.query(saved)}\n)
            select {BATCH} from (from faulty except all from {saved.table})
            union
            select {BATCH} from (from {saved.table} except all from faulty)""")
        return frozenset(changed)

    def sizes(self) -> list[tuple[float, "Fault"]]:
        """The fault at each step of its sweep; none if it has no size."""
        match self.terms.get("sweep"):
            case None:
                steps = self._usual_sizes()
            case list() as listed if all(isinstance(step, int | float) for step in listed):
                steps = listed
            case {"from": int() | float() as low, "to": int() | float() as high, "step": int() | float() as step} if (
                step > 0 and 0 <= (high - low) / step <= MAX_SWEEP_STEPS
            ):
                steps = [round(low + step * number, 10) for number in range(math.floor((high - low) / step + 1e-9) + 1)]
            case _:
                raise AirlockError(f"fault {self.name}: sweep is a list of sizes, or {{from, to, step}}")
        return [(step, replace(self, terms={**self.terms, self._size: step})) for step in steps]

    def _usual_sizes(self) -> list[float]:
        if self.kind == "offset":
            return [self.terms["by"] * times for times in (0.125, 0.25, 0.5, 1, 2, 4, 8)]
        if self.kind == "scale":
            return [round(abs(self.terms["by"]) ** power, 4) for power in (0.01, 0.03, 0.1, 0.3, 1)]
        return [1, 2, 3, 5, 10] if "rows" in self.terms else SWEPT_SHARES if KINDS[self.kind].share < 1 else []

    def _query(self, saved: Saved) -> str:
        terms, hit = self.terms, self._hit()
        if self.kind in OF_WHOLE_ROWS:
            chosen = f"{ROW} in (select {ROW} from {saved.table} qualify {hit} and count(*) over () > 0)"
            return saved.without(chosen) if self.kind == "drop" else saved.repeating(chosen)
        if self.kind == "sql":
            return saved.changed(
                {name: str("null" if value is None else value) for name, value in terms["set"].items()}, hit
            )
        if self.kind == "swap":
            first, second = (saved.named(name) for name in terms["columns"])
            return saved.changed({first: identifier(second), second: identifier(first)}, hit)
        name = saved.named(terms["column"])
        value = identifier(name)
        if self.kind == "rename":
            hit += f" and cast({value} as varchar) = {literal(str(terms['from']))}"
        texts = {key: literal(str(terms.get(key))) for key in ("value", "to")}
        changed = str(KINDS[self.kind].value).format(cell=value, by=terms.get("by"), **texts)
        if self.kind in OF_TEXT and saved.kind(name) != "text":
            raise AirlockError(f"{name} is not text")
        return saved.changed({name: changed}, hit)

    def _hit(self) -> str:
        """Which rows get the fault. A number or share of each batch is drawn by hash, so always alike."""
        where = f"({self.terms.get('where', 'true')}\n)"
        if "rows" not in self.terms and self.share == 1:
            return where
        among = f"partition by {BATCH}, {where}"
        count = self.terms.get("rows", f"ceil({self.share} * count(*) over ({among}))")
        return f"{where} and row_number() over ({among} order by md5(cast({ROW} as varchar))) <= {count}"


def declared_faults(settings: Mapping[str, Any]) -> list[Fault]:
    declared = settings.get("faults") or {}
    if not isinstance(declared, dict):
        raise AirlockError("meta.airlock.faults maps each fault's name to its settings")
    return [_checked(str(name), terms) for name, terms in declared.items()]


def _checked(name: str, terms: Any) -> Fault:
    if name == CLEAN:
        raise AirlockError("`none` stands for the data with no fault. Give the fault another name.")
    if not isinstance(terms, dict) or terms.get("kind") not in KINDS:
        raise AirlockError(f"fault {name} needs a kind: one of {', '.join(KINDS)}")
    needs = KINDS[terms["kind"]].needs
    refuse_unknown(terms, sorted(needs | OPTIONAL), f"fault {name}")
    if needs - terms.keys():
        raise AirlockError(f"fault {name} takes {', '.join(sorted(needs))} and may take {', '.join(sorted(OPTIONAL))}")
    shapes: dict[str, Any] = {"by": int | float, "share": int | float, "rows": int, "set": dict, "columns": list}
    for key in terms.keys() & shapes.keys():
        if not isinstance(terms[key], shapes[key]) or (key == "columns" and len(terms[key]) != 2):
            raise AirlockError(f"fault {name}: {key} cannot be {terms[key]!r}")
    return Fault(name, terms)


def stock_faults(runner: Runner, saved: Saved, keys: list[str]) -> list[Fault]:
    """A set chosen by column type, for a table that declares none."""
    faults: dict[str, dict[str, Any]] = {"drop_rows": {"kind": "drop"}, "repeat_rows": {"kind": "repeat"}}
    columns = [name for name in saved.columns if name not in keys]
    numbers = [name for name in columns if saved.kind(name) in NUMERIC][:MAX_STOCK_COLUMNS]
    for name in numbers:
        spread = runner.value(f"select stddev_pop({identifier(name)}) from {saved.table}") or 1
        faults[f"scale_{name}"] = {"kind": "scale", "column": name, "by": 0.01}
        faults[f"offset_{name}"] = {
            "kind": "offset",
            "column": name,
            "by": max(float(f"{spread:.1g}"), float(saved.kind(name) == "integer")),
        }
        faults[f"sentinel_{name}"] = {"kind": "sentinel", "column": name, "value": -999}
        faults[f"stuck_{name}"] = {"kind": "stuck", "column": name}
    if len(numbers) > 1:
        faults[f"swap_{numbers[0]}_{numbers[1]}"] = {"kind": "swap", "columns": numbers[:2]}
    for name in columns[: 2 * MAX_STOCK_COLUMNS]:
        faults[f"blank_{name}"] = {"kind": "blank", "column": name}
        counted = f"select {identifier(name)} as v, count(*) as n from {saved.table} where v is not null group by 1"
        common = runner.value(f"select first(v order by n desc, v) from ({counted}) having count(*) <= sum(n) / 5")
        if saved.kind(name) == "text" and common is not None:
            faults[f"rename_{name}"] = {"kind": "rename", "column": name, "from": common, "to": f"{common}_new"}
    for name in [name for name in columns if saved.kind(name) == "text"][:MAX_STOCK_COLUMNS]:
        faults |= {f"{kind}_{name}": {"kind": kind, "column": name} for kind in OF_TEXT}
        faults[f"unknown_{name}"] = {"kind": "sentinel", "column": name, "value": "UNKNOWN"}
    return [Fault(name, terms) for name, terms in faults.items()]
