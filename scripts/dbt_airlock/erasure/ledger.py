"""Erasing in the ledger: the rows in quarantine, and what other records quote of them."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from dbt_airlock import sql
from dbt_airlock.erasure import traces
from dbt_airlock.erasure.reports import without_quotes
from dbt_airlock.erasure.scope import Scope
from dbt_airlock.erasure.subject import Reach, Rows, Subject

TEXTS = {
    "quarantine_rows": ["batch"],
    "quarantine_sets": ["batch"],
    "measurements": ["batch", "label", "note"],
    "batches": ["batch"],
    "holds": ["batch"],
    "problems": ["message"],
    "builds": ["message"],
    "ends": ["message"],
    "results": ["message"],
    "steps": ["message"],
    "interventions": ["reason"],
}
RAGGED_LINE = "row_json ->> '_raw_text'"


@dataclass(frozen=True)
class Ledger:
    connection: sql.Connection
    scope: Scope
    types: Mapping[str, Mapping[str, str]]
    """By table, of the columns that it has now."""

    @property
    def _stored(self) -> str:
        return self.scope.ledger["quarantine_rows"]

    @cached_property
    def quarantined(self) -> list[Rows]:
        """Each table's rows in quarantine, typed as far as they can be."""
        scope, found = self.scope, []
        seeds = {seed.name for seed in scope.seeds}.union(*scope.lineage.values())
        named = f"select table_name, unnest(json_keys(row_json)) as name from {self._stored} where {scope.of_datasets}"
        keys = f"select table_name, list(distinct name) from ({named}) group by 1"
        for table, names in self.connection.execute(keys).fetchall():
            types = {**dict.fromkeys(sorted(names), "VARCHAR"), **self.types.get(table, {})}
            cells = ", ".join(
                f"try_cast(row_json ->> {sql.literal(_pointer(name))} as {kind}) as {sql.identifier(name)}"
                for name, kind in types.items()
            )
            of_table = f"{scope.of_datasets} and table_name = {sql.literal(table)}"
            query = f"(select rowid as _airlock_place, {cells} from {self._stored} where {of_table})"
            found.append(Rows(query, scope.seeds_of(table), is_as_sent=table in seeds))
        return found

    def _meeting(self, subject: Subject, condition_for: Callable[[Rows, Reach], str]) -> str:
        selects = [
            f"select _airlock_place from {rows.relation} where {condition_for(rows, reach)}"
            for rows in self.quarantined
            if (reach := subject.reach(rows)) is not Reach.APART
        ]
        return f"coalesce(rowid in ({' union all '.join(selects) or 'null'}), false)"

    def _is_subject(self, subject: Subject) -> str:
        def condition_for(rows: Rows, reach: Reach) -> str:
            if reach is Reach.ASKED:
                return subject.condition
            return subject.has_one_of(rows.relation, subject.named if rows.is_as_sent else subject.telling)

        is_ragged = traces.is_in(RAGGED_LINE, subject.telling)
        return f"{self.scope.of_datasets} and ({self._meeting(subject, condition_for)} or {is_ragged})"

    def count(self, subject: Subject) -> int:
        query = f"select count(*) from {self._stored} where {self._is_subject(subject)}"
        return int(sql.first_row(self.connection, query)[0])

    def count_untold(self, subject: Subject) -> int:
        """The rows that stay though the condition says nothing of them."""
        is_untold = self._meeting(
            subject, lambda rows, reach: subject.cannot_tell(rows.relation) if reach is Reach.ASKED else "true"
        )
        is_a_row = "(line is not null or row_key is not null or batch is null)"
        query = f"select count(*) from {self._stored} where {is_untold} and {is_a_row} "
        return int(sql.first_row(self.connection, f"{query} and not ({self._is_subject(subject)})")[0])

    def erase(self, subject: Subject) -> None:
        ledger = self.scope.ledger
        self.connection.execute(f"delete from {self._stored} where {self._is_subject(subject)}")
        for table, columns in TEXTS.items():
            for column in map(sql.identifier, columns):
                self._rewrite(ledger[table], column, traces.is_in(column, subject.values), subject.scrubbed)
        # Another person's row may have the same first name.
        self._scrub_quarantine("line is not null", subject.named)
        self._scrub_quarantine("line is null", subject.values)
        self._rewrite(
            ledger["runs"], "report", "true", lambda text: json.dumps(without_quotes(json.loads(text), subject))
        )
        # A hash of a row could confirm a guess at it.
        for start in self.scope.layouts:
            self.connection.execute(f"delete from {ledger['passages']} where starts_with(layout, ?)", [start])
        # Rows that come again must be stored again, not referred to.
        self.connection.execute(f"update {ledger['quarantine_sets']} set content = null where {self.scope.of_datasets}")

    def _scrub_quarantine(self, which: str, values: frozenset[str]) -> None:
        def scrubbed(text: str) -> str:
            return traces.scrubbed(text, values)

        def scrubbed_row(text: str) -> str:
            row = json.loads(text)
            cells = {name: scrubbed(cell) if isinstance(cell, str) else cell for name, cell in row.items()}
            return text if cells == row else json.dumps(cells, ensure_ascii=False, separators=(",", ":"))

        changes = {"row_key": scrubbed, '"value"': scrubbed, "reason": scrubbed, "row_json": scrubbed_row}
        for column, change in changes.items():
            self._rewrite(self._stored, column, f"{which} and {traces.is_in(column, values)}", change)

    def _rewrite(self, table: str, column: str, where: str, change: Callable[[str], str]) -> None:
        where = f"{self.scope.of_datasets} and {where}"
        found = self.connection.execute(f"select distinct {column} from {table} where {where}").fetchall()
        texts = [text for (text,) in found]
        pairs = "(select unnest(?::varchar[]) as new_text, unnest(?::varchar[]) as old_text)"
        self.connection.execute(
            f"update {table} set {column} = new_text from {pairs} where {column} = old_text and {where}",
            [list(map(change, texts)), texts],
        )


def _pointer(name: str) -> str:
    return "/" + name.replace("~", "~0").replace("/", "~1")
