"""A dataset or a feed as a document of the standard."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from dbt_airlock.contracts.standard import portable
from dbt_airlock.contracts.standard.subject import Column, Subject, Table, WrittenRule
from dbt_airlock.contracts.standard.terms import Term, key_of, terms_of
from dbt_airlock.read.contract import read_type

API_VERSION = "v3.1.0"
LOGICAL_TYPES = {"text": "string", "decimal": "number", "double": "number", "timestamptz": "timestamp"}
LOGICAL_TYPES |= {name: name for name in ("integer", "boolean", "date", "timestamp", "time")}
BOUNDED: dict[str, Any] = {"integer": (int, float), "number": (int, float), "date": str, "timestamp": str, "time": str}
ROW_COUNTS = {"fewest_rows": "mustBeGreaterOrEqualTo", "most_rows": "mustBeLessOrEqualTo"}
CONSEQUENCES = {
    "stop": "Nothing is published until it is mended.",
    "hold_batch": "The batch is held.",
    "set_aside": "Those rows are set aside.",
    "warn": "It is noted, and the data is used.",
}
Part = dict[str, Any]


@dataclass
class Writing:
    subject: Subject
    with_baselines: bool
    untranslated: list[str] = field(default_factory=list)
    baselines: dict[str, Part] = field(default_factory=dict)

    def document(self, identity: str, version: str) -> Part:
        tables = [self._table(table) for table in self.subject.tables]
        shown = {table.name for table in self.subject.tables}
        for rule in self.subject.rules:
            if not rule.is_enabled:
                self.untranslated.append(f"The rule {rule.name} is left out: it refers to something that is missing.")
            elif rule.table not in shown:
                self.untranslated.append(
                    f"The rule {rule.name} is left out: {rule.table} is no feed, and is not published."
                )
        settings = {key: value for table in self.subject.tables for key, value in table.settings.items()}
        head = {"apiVersion": API_VERSION, "kind": "DataContract", "id": identity, "name": self.subject.name}
        custom = _custom(_among(settings, portable.OF_A_DATASET))
        if self.untranslated:
            custom.append({"property": "untranslated", "value": self.untranslated})
        return _filled({**head, "version": version, "status": "active", "schema": tables, "customProperties": custom})

    def _table(self, table: Table) -> Part:
        columns = {column.name.lower(): _column(column, table.is_feed) for column in table.columns}
        checks: list[Part] = []
        for rule in self.subject.rules_on(table):
            is_stated = [_state(term, columns, checks) for term in _terms(rule)]
            if rule.namespace == portable.OWN or not (is_stated and all(is_stated)):
                checks.append(self._check(rule))
        key = key_of(table.settings)
        for position, name in enumerate(key if columns.keys() >= set(key) else [], start=1):
            columns[name] |= {"primaryKey": True, "primaryKeyPosition": position}
        settings = _among(table.settings, portable.OF_A_FEED) if table.is_feed else {}
        return _filled(
            {
                "name": table.name,
                "logicalType": "object",
                "physicalType": "file" if table.is_feed else "table",
                "description": table.description,
                "customProperties": _custom(settings),
                "properties": list(columns.values()),
                "quality": checks,
            }
        )

    def _check(self, rule: WrittenRule) -> Part:
        """Each rule is there in words. One that needs nothing of the project is there whole, too."""
        check: Part = {
            "name": rule.name,
            "description": rule.sentence,
            "dimension": "conformity" if rule.kind == "validity" else rule.kind,
            "severity": "warning" if rule.action == "warn" else "error",
            "businessImpact": CONSEQUENCES[rule.action],
        }
        why_not = self._why_not_whole(rule)
        if why_not is None:
            baselines = {key: self._baseline(name) for key, name in rule.references.items()}
            whole = {"rule": rule.test, "arguments": rule.plain_arguments, "where": rule.where, "baselines": baselines}
            return check | {"type": "custom", "engine": portable.OWN, "implementation": _filled(whole)}
        self.untranslated.append(f"The rule {rule.name} is there only in words: {why_not}.")
        return check | {"type": "text"}

    def _why_not_whole(self, rule: WrittenRule) -> str | None:
        own = [name for name, baseline in self.subject.baselines.items() if baseline.of == rule.table]
        if rule.namespace != portable.OWN:
            return "it is not one of Airlock's"
        if rule.plain_arguments is None or any(name not in own for name in rule.references.values()):
            return "it reads another table or a var"
        if rule.references and not self.with_baselines:
            return "it reads figures of your data, which --with-baselines would put into the contract"
        return None

    def _baseline(self, name: str) -> Part:
        """The same object each time, so that YAML writes it once."""
        if name not in self.baselines:
            baseline = self.subject.baselines[name]
            frozen = {key: value for key, value in baseline.settings.get("baseline", {}).items() if key != "of"}
            part = {"name": name, "csv": baseline.path.read_text(encoding="utf-8")}
            self.baselines[name] = part | ({"frozen": frozen} if "baseline" in baseline.settings else {})
        return self.baselines[name]


def _terms(rule: WrittenRule) -> list[Term]:
    is_firm = not (rule.where or rule.has_thresholds or rule.action == "warn")
    if not is_firm or rule.plain_arguments is None or rule.namespace not in (None, portable.OWN):
        return []
    return terms_of(rule.test or "", rule.plain_arguments, is_airlocks=rule.namespace is not None)


def _state(term: Term, columns: Mapping[str, Part], checks: list[Part]) -> bool:
    """Puts a term into the standard's own fields, if they have a place for it."""
    if term.name in ROW_COUNTS:
        is_number = isinstance(term.value, int | float)
        checks += [{"type": "library", "metric": "rowCount", ROW_COUNTS[term.name]: term.value}] * is_number
        return is_number
    if not term.columns or any(name.lower() not in columns for name in term.columns):
        return False
    if len(term.columns) > 1:
        checks.append(_none_of("duplicateValues", properties=list(term.columns)))
        return True
    column = columns[term.columns[0].lower()]
    kind = column.get("logicalType", "")
    if term.name in ("required", "unique"):
        column[term.name] = True
    elif term.name == "values":
        column.setdefault("quality", []).append(_none_of("invalidValues", validValues=term.value))
    elif kind == "string" if term.name == "pattern" else isinstance(term.value, BOUNDED.get(kind, ())):
        return column.setdefault("logicalTypeOptions", {}).setdefault(term.name, term.value) is term.value
    else:
        return False
    return True


def _none_of(metric: str, **arguments: Any) -> Part:
    return {"type": "library", "metric": metric, "arguments": arguments, "mustBe": 0}


def _column(column: Column, is_of_feed: bool) -> Part:
    data_type = read_type(column.type) if is_of_feed else column.type
    settings = _among(column.settings, portable.OF_A_COLUMN)
    return _filled(
        {
            "name": column.name,
            "physicalName": settings.pop("header", None),
            "description": column.description,
            "logicalType": _logical_type(data_type),
            "physicalType": data_type,
            "customProperties": _custom(settings),
        }
    )


def _logical_type(data_type: str) -> str:
    if data_type.endswith("]") or data_type.startswith("array"):
        return "array"
    kind = data_type.partition("(")[0]
    return LOGICAL_TYPES.get(kind, "object" if kind.startswith(("struct", "map", "json")) else "string")


def _among(settings: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key in names}


def _custom(settings: Mapping[str, Any]) -> list[Part]:
    return [{"property": portable.OWN, "value": dict(settings)}] if settings else []


def _filled(part: Part) -> Part:
    return {key: value for key, value in part.items() if value}
