"""Erasing in the ledger: the rows in quarantine, and what other records quote of them."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from dbt_airlock import sql
from dbt_airlock.erasure import traces
from dbt_airlock.erasure.reports import Sampled, with_only, without_quotes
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
CELLS = "array_to_string(json_extract_string(row_json, '$.*'), ' ')"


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

    def _is_untold(self, subject: Subject) -> str:
        return self._meeting(
            subject, lambda rows, reach: subject.cannot_tell(rows.relation) if reach is Reach.ASKED else "true"
        )

    def _is_subject(self, subject: Subject) -> str:
        """Where the condition cannot tell, a row is known by its values."""
        meets = self._meeting(
            subject, lambda rows, reach: subject.condition_on(rows) if reach is Reach.ASKED else "false"
        )
        # A row of another seed may share a town with the subject, and be nobody's.
        is_of_other_seed = self._meeting(subject, lambda rows, reach: str(reach is Reach.BLIND and rows.is_as_sent))
        is_named, is_told = traces.is_in(CELLS, subject.named), traces.is_in(CELLS, subject.telling)
        has_value = f"case when {is_of_other_seed} then {is_named} else {is_told} end"
        return f"{self.scope.of_datasets} and ({meets} or ({self._is_untold(subject)} and {has_value}))"

    def files_behind(self, subject: Subject) -> set[str]:
        """The checksums of the files that the subject's rows in quarantine came from, in any run."""
        ledger = self.scope.ledger
        found = self.connection.execute(f"""
            with stored as (select * from {self._stored} where {self._is_subject(subject)}),
            seen as (
                select run_id, table_name, file from stored
                union
                select again.run_id, table_name, file
                from stored
                inner join {ledger["quarantine_sets"]} as again
                    on again.first_run_id = stored.run_id and again.rule_id = stored.rule_id
                    and again.batch = coalesce(stored.batch, '')
            )
            select distinct table_name, seed, sha256 from seen inner join {ledger["files"]} using (run_id, file)""")
        return {sha256 for table, seed, sha256 in found.fetchall() if seed in self.scope.seeds_of(table)}

    def count(self, subject: Subject) -> int:
        query = f"select count(*) from {self._stored} where {self._is_subject(subject)}"
        return int(sql.first_row(self.connection, query)[0])

    def count_untold(self, subject: Subject) -> int:
        """The rows that stay though the condition says nothing of them."""
        is_a_row = "(line is not null or row_key is not null or batch is null)"
        query = f"select count(*) from {self._stored} where {self._is_untold(subject)} and {is_a_row} "
        return int(sql.first_row(self.connection, f"{query} and not ({self._is_subject(subject)})")[0])

    def erase(self, subject: Subject) -> None:
        ledger = self.scope.ledger
        self.connection.execute(f"delete from {self._stored} where {self._is_subject(subject)}")
        for table, columns in TEXTS.items():
            for column in map(sql.identifier, columns):
                self._rewrite(ledger[table], column, traces.is_in(column, subject.values), subject.scrubbed)
        # Another person's row may have the same first name.
        self._scrub_quarantine("line is not null", ["reason"], subject.named)
        self._scrub_quarantine("line is null", ["reason"], subject.values)
        # A row goes whole or stays whole: to mask one of its values would only hide the rest from the last search.
        is_no_row = f"line is null and {self._is_untold(subject)}"
        self._scrub_quarantine(is_no_row, ["row_key", '"value"', "row_json"], subject.values)
        self._rewrite(
            ledger["runs"], "report", "true", lambda text: json.dumps(without_quotes(json.loads(text), subject))
        )
        # A hash of a row could confirm a guess at it.
        for start in self.scope.layouts:
            self.connection.execute(f"delete from {ledger['passages']} where starts_with(layout, ?)", [start])
        # Rows that come again must be stored again, not referred to.
        self.connection.execute(f"update {ledger['quarantine_sets']} set content = null where {self.scope.of_datasets}")

    def forget_keys(self, inbox: Collection[str], keys: Collection[Sampled]) -> None:
        """A hash of a key could confirm a guess at it. Only the files of the `inbox` are known not to have the rows,
        so only their hashes stay, and the `keys` that they took over."""
        others = f"sha256 not in ({sql.literals(['', *inbox])}) and profile is not null"
        self._rewrite(self.scope.ledger["files"], "profile", others, partial(with_only, keys))

    def _scrub_quarantine(self, which: str, columns: Sequence[str], values: frozenset[str]) -> None:
        def scrubbed(text: str) -> str:
            return traces.scrubbed(text, values)

        def scrubbed_row(text: str) -> str:
            row = json.loads(text)
            cells = {name: scrubbed(cell) if isinstance(cell, str) else cell for name, cell in row.items()}
            return text if cells == row else json.dumps(cells, ensure_ascii=False, separators=(",", ":"))

        for column in columns:
            change = scrubbed_row if column == "row_json" else scrubbed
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
