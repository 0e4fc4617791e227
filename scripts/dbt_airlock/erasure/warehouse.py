"""Erasing in the DuckDB file: its tables, and the free space that deleted rows leave."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dbt_airlock import sql
from dbt_airlock.erasure import traces
from dbt_airlock.erasure.ledger import Ledger
from dbt_airlock.erasure.scope import Place, Scope
from dbt_airlock.erasure.subject import Reach, Rows, Subject, types_of
from dbt_airlock.read.store import OWN_TABLE


@dataclass(frozen=True)
class Warehouse:
    connection: sql.Connection
    path: Path
    scope: Scope

    def _places(self, kind: str = "BASE TABLE") -> list[Place]:
        rows = self.connection.execute(
            "select table_schema, table_name from information_schema.tables "
            "where table_catalog = current_database() and table_type = ? order by all",
            [kind],
        )
        return [Place(schema_name=schema, name=name) for schema, name in rows.fetchall()]

    def _existing(self, places: list[Place], kind: str = "BASE TABLE") -> list[Place]:
        wanted = {str(place).lower() for place in places}
        return [place for place in self._places(kind) if str(place).lower() in wanted]

    def _rows(self, place: Place) -> Rows:
        return Rows(place.relation, self.scope.seeds_of(place.name), is_as_sent=place in self.scope.seed_places)

    @property
    def _loaded(self) -> list[Place]:
        return self._existing(self.scope.seed_places, "VIEW")

    @property
    def _tables(self) -> list[Place]:
        return self._existing(self.scope.tables + self.scope.published)

    @cached_property
    def ledger(self) -> Ledger:
        places = [*self._tables, *self._existing(self.scope.tables, "VIEW"), *self._loaded]
        types = {place.name: types_of(self.connection, place.relation) for place in places}
        return Ledger(self.connection, self.scope, types)

    def loaded(self) -> list[Rows]:
        return list(map(self._rows, self._loaded))

    def everything(self) -> list[Rows]:
        return [*self.loaded(), *map(self._rows, self._tables), *self.ledger.quarantined]

    def _with_reach(self, subject: Subject, places: list[Place], reach: Reach) -> list[Place]:
        return [place for place in places if subject.reach(self._rows(place)) is reach]

    def _from(self, place: Place, subject: Subject) -> str:
        return f"from {place.relation} where {subject.condition_on(self._rows(place))}"

    def loaded_files(self, subject: Subject) -> list[tuple[str, bool]]:
        """The checksum of each file whose rows are loaded and can be asked, and whether it has the subject's."""
        found = []
        for place in self._with_reach(subject, self._loaded, Reach.ASKED):
            files = Place(schema_name=place.schema_name, name=f"{place.name}__files").relation
            has_rows = f"file in (select _row_id[:-12] {self._from(place, subject)})"
            found += self.connection.execute(f"select sha256, {has_rows} from {files} where row_count > 0").fetchall()
        return found

    def counts(self, subject: Subject) -> dict[str, int]:
        counts = {"quarantine": self.ledger.count(subject)}
        for place in self._with_reach(subject, self._loaded + self._tables, Reach.ASKED):
            counts[str(place)] = sql.first_row(self.connection, f"select count(*) {self._from(place, subject)}")[0]
        return {name: count for name, count in counts.items() if count}

    def to_empty(self, subject: Subject) -> list[Place]:
        """Models in which the rows cannot be told, and which the next build makes anew."""
        models = [place for place in self._existing(self.scope.tables) if place not in self.scope.lasting]
        return self._with_reach(subject, models, Reach.BLIND)

    def untold(self, subject: Subject) -> list[Place]:
        """Tables in which the rows cannot be told, and which stay."""
        return self._with_reach(subject, self._loaded + self._existing(self.scope.lasting), Reach.BLIND)

    def erase(self, subject: Subject) -> None:
        asked = self._with_reach(subject, self._tables, Reach.ASKED)
        emptied = [*self.to_empty(subject), *self._caches()]
        with sql.transaction(self.connection):
            self.ledger.erase(subject)
            for place in asked:
                self.connection.execute(f"delete {self._from(place, subject)}")
            for place in emptied:
                self.connection.execute(f"delete from {place.relation}")

    def _caches(self) -> Iterator[Place]:
        """What the next build makes again. It may hold pieces of values, so it is emptied whole."""
        places, scope = self._places(), self.scope
        for seed in scope.seed_places:
            for place in places:
                suffix = str(place).removeprefix(str(seed))
                if suffix in ("__rows", "__cells", "__findings", "__files") or OWN_TABLE.fullmatch(suffix):
                    yield place
        yield from self._existing(scope.stored_failures + scope.staged)
        # Among the models, a table of that name may be someone's own.
        shared = {place.schema_name for place in scope.project}
        for place in filter(scope.has_name_of_past_rule, places):
            if place.schema_name not in shared or "_airlock_action" in types_of(self.connection, place.relation):
                yield place

    def still_holding(self, values: frozenset[str]) -> list[str]:
        """Any table at all that has one of them."""
        places = []
        for place in self._places() if values else []:
            cells = ", ".join(map(sql.identifier, types_of(self.connection, place.relation)))
            has_one = traces.is_in(f"concat_ws(' ', {cells or 'null'})", values)
            if self.connection.execute(f"select 1 from {place.relation} where {has_one} limit 1").fetchall():
                places.append(f"the table {place}")
        return places

    def rewrite(self) -> None:
        """Deleted rows stay in the file until their blocks are used again, so it is replaced by a fresh copy.

        The connection is of no use afterwards."""
        fresh = self.path.with_name(f".{self.path.name}.fresh")
        for path in (fresh, Path(f"{fresh}.wal")):
            path.unlink(missing_ok=True)
        (own,) = sql.first_row(self.connection, "select current_database()")
        self.connection.execute(f"checkpoint; attach {sql.literal(str(fresh))} as airlock_fresh")
        self.connection.execute(f"copy from database {sql.identifier(own)} to airlock_fresh; detach airlock_fresh")
        shutil.copymode(self.path, fresh)
        fresh.replace(self.path)
