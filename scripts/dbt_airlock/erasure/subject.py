"""The rows to be erased: those that meet the condition, wherever it can be asked, and those with the same key."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import duckdb

from dbt_airlock import sql
from dbt_airlock.erasure import traces
from dbt_airlock.errors import AirlockError
from dbt_airlock.read.contract import RESERVED_NAME

SHORTEST_VALUE = 4
SHORTEST_TELLING_VALUE = 12
SMALL_NUMBER = re.compile(r"-?\d{1,6}(\.\d+)?")
EQUALS_TEXT = re.compile(r"(?i)(?:(?<![<>!])=|\bin\s*\((?:\s*'(?:[^']|'')*'\s*,)*|\bi?like)\s*'(?:[^']|'')*'")


@dataclass(frozen=True)
class Rows:
    """A table, a delivered file, or a table's rows in quarantine."""

    relation: str
    seeds: frozenset[str]
    """The loaded seeds that it is, or is built from."""
    is_as_sent: bool = False


class Reach(Enum):
    ASKED = auto()
    BLIND = auto()
    """It may be made from the rows, and the condition cannot tell."""
    APART = auto()


@dataclass(frozen=True)
class Key:
    """A seed's key, and the values of it that the subject's rows have."""

    columns: Sequence[str]
    values: frozenset[str] = frozenset()

    @property
    def text(self) -> str:
        """SQL for a row's key. Rows with no key at all have nothing in common."""
        cells = ", ".join(f"cast({sql.identifier(name)} as varchar)" for name in self.columns)
        return f"case when coalesce({cells}) is not null then cast(to_json([{cells}]) as varchar) end"

    @property
    def condition(self) -> str:
        return f"coalesce({self.text} in (select unnest([{sql.literals(sorted(self.values))}]::varchar[])), false)"


@dataclass(frozen=True)
class Subject:
    connection: sql.Connection
    where: str
    seed: str | None = None
    """The only seed that the condition is meant for."""
    loaded: Sequence[Rows] = ()
    keys: Mapping[str, Key] = field(default_factory=dict)
    """By seed."""
    followed: frozenset[str] = frozenset()
    """The seeds in which the key leads to rows that do not meet the condition."""
    named: frozenset[str] = frozenset()
    """The values that only these rows have, in the columns that the condition names."""
    values: frozenset[str] = frozenset()
    """Those, and every other text that only they have."""

    def with_keys(self, everything: Sequence[Rows]) -> "Subject":
        """An update may have changed the very value that the condition asks about."""
        keys, followed = dict(self.keys), set(self.followed)
        for seed, key in self.keys.items():
            own = [rows.relation for rows in everything if rows.seeds == {seed} and self.reach(rows) is Reach.ASKED]
            keyed = [relation for relation in own if self._has_columns(relation, key.columns)]
            for relation in keyed:
                found = self.connection.execute(f"select distinct {key.text} from {relation} where {self._meets}")
                key = replace(key, values=key.values | {value for (value,) in found.fetchall() if value})
            keys[seed] = key
            if any(self._has_any(f"{relation} where {key.condition} and not {self._meets}") for relation in keyed):
                followed.add(seed)
        return replace(self, keys=keys, followed=frozenset(followed))

    def with_values(self, everything: Sequence[Rows]) -> "Subject":
        named, others = _texts_in(self.where), set[str]()
        asked = self._asked(everything)
        for relation, condition in asked.items():
            texts = [name for name, kind in types_of(self.connection, relation).items() if kind == "VARCHAR"]
            named |= self._values(relation, self._mentioned(relation), condition)
            others |= self._values(relation, texts, condition)
        for rows in self.loaded:
            if rows.relation not in asked:
                others -= self._values(rows.relation, None, "true", among=others)
        # 1001 may be anybody's amount.
        named, others = set(filter(_is_distinctive, named)), set(filter(_is_distinctive, others))
        for relation, condition in asked.items():
            named -= self._values(relation, self._mentioned(relation), f"not {condition}", among=named)
            others -= self._values(relation, None, f"not {condition}", among=others)
        return replace(self, named=frozenset(named), values=frozenset(named | others))

    def likenesses(self, everything: Sequence[Rows]) -> Iterator[traces.Likeness]:
        """Of each row. Dates and fractions are left out if they can be, since files spell those in many ways."""
        for relation, condition in self._asked(everything).items():
            named = self._mentioned(relation)
            types = {name: kind for name, kind in types_of(self.connection, relation).items() if name not in named}
            others = [name for name, kind in types.items() if kind == "VARCHAR" or "INT" in kind] or list(types)
            query = f"select distinct {_as_list(named)}, {_as_list(others)} from {relation} where {condition}"
            yield from (traces.Likeness.of(*cells) for cells in self.connection.execute(query).fetchall())

    def _asked(self, everything: Sequence[Rows]) -> dict[str, str]:
        """The condition for each relation that can be asked."""
        return {rows.relation: self.condition_on(rows) for rows in everything if self.reach(rows) is Reach.ASKED}

    @property
    def _meets(self) -> str:
        return f"coalesce(({self.where}\n), false)"

    def condition_on(self, rows: Rows) -> str:
        by_key = [self.keys[seed].condition for seed in self.followed & rows.seeds]
        return f"({' or '.join([self._meets, *by_key])})"

    @property
    def telling(self) -> frozenset[str]:
        """The values that give the rows away even inside other text."""
        return self.named | {value for value in self.values if len(value) >= SHORTEST_TELLING_VALUE}

    def scrubbed(self, text: str) -> str:
        return traces.scrubbed(text, self.values)

    def reach(self, rows: Rows) -> Reach:
        if self.seed and self.seed not in rows.seeds:
            return Reach.APART
        followed = self.followed & rows.seeds
        is_mixed = (self.seed or followed) and len(rows.seeds) > 1
        has_keys = all(self._has_columns(rows.relation, self.keys[seed].columns) for seed in followed)
        fits = not is_mixed and has_keys and self.fits(rows.relation)
        if fits and (rows.is_as_sent or self._has_values_as_sent(rows)):
            return Reach.ASKED
        return Reach.BLIND if rows.seeds else Reach.APART

    def fits(self, relation: str) -> bool:
        """Whether the user's own columns of a relation are all that the condition needs."""
        try:
            columns = ", ".join(map(sql.identifier, types_of(self.connection, relation)))
            query = f"describe select 1 from (select {columns or 1} from {relation}) where {self._meets}"
            self.connection.execute(query)
        except (duckdb.BinderException, duckdb.CatalogException):
            return False
        except duckdb.ParserException as error:
            raise AirlockError(f"--where is not a condition in SQL: {str(error).splitlines()[0]}") from None
        return True

    def cannot_tell(self, relation: str) -> str:
        """SQL for whether a row lacks all the values that the condition asks about."""
        return " and ".join(f"{sql.identifier(name)} is null" for name in self._mentioned(relation)) or "false"

    def has_one_of(self, relation: str, values: frozenset[str]) -> str:
        """SQL for whether a row has one of these as a whole cell, in any case."""
        cells = [f"lower(cast({sql.identifier(name)} as varchar))" for name in types_of(self.connection, relation)]
        wanted = sql.literals(sorted(value.lower() for value in values))
        return f"coalesce(list_has_any([{', '.join(cells)}]::varchar[], [{wanted}]::varchar[]), false)"

    def _has_values_as_sent(self, rows: Rows) -> bool:
        """A model may hash a column and keep its name. It then shares no value with its seeds."""
        for name in self._mentioned(rows.relation):
            cells = f"select cast({sql.identifier(name)} as varchar) as cell from"
            sent = [
                f"{cells} {seed.relation}"
                for seed in self.loaded
                if seed.seeds <= rows.seeds and name in types_of(self.connection, seed.relation)
            ]
            own, theirs = f"({cells} {rows.relation})", f"({' union all '.join(sent)})"
            has_both = sent and all(self._has_any(f"{each} where cell is not null") for each in (own, theirs))
            if has_both and not self._has_any(f"{own} where cell in {theirs}"):
                return self._has_any(f"{rows.relation} where {self._meets}")
        return True

    def _has_columns(self, relation: str, names: Sequence[str]) -> bool:
        return {name.lower() for name in names} <= {name.lower() for name in types_of(self.connection, relation)}

    def _has_any(self, rows: str) -> bool:
        return bool(self.connection.execute(f"select 1 from {rows} limit 1").fetchall())

    def _mentioned(self, relation: str) -> list[str]:
        return [name for name in types_of(self.connection, relation) if self.mentions(name)]

    def mentions(self, column: str) -> bool:
        return bool(re.search(rf"(?i)(?<!\w){re.escape(column)}(?!\w)", re.sub(r"'[^']*'", "", self.where)))

    def _values(
        self, relation: str, names: Sequence[str] | None, where: str, among: set[str] | None = None
    ) -> set[str]:
        """Of these columns, or of all."""
        names = list(types_of(self.connection, relation)) if names is None else names
        if not names or among == set():
            return set()
        wanted = "is not null" if among is None else f"in (select unnest([{sql.literals(among)}]))"
        listed = f"select unnest({_as_list(names)}) as cell from {relation} where {where}"
        query = f"select distinct cell from ({listed}) where cell {wanted}"
        return {value for (value,) in self.connection.execute(query).fetchall()}


def types_of(connection: sql.Connection, relation: str) -> dict[str, str]:
    described = connection.execute(f"describe select * from {relation}").fetchall()
    return {name: kind for name, kind, *_ in described if not RESERVED_NAME.fullmatch(name)}


def _as_list(names: Sequence[str]) -> str:
    cells = ", ".join(f"cast({sql.identifier(name)} as varchar)" for name in names)
    return f"[{cells}]::varchar[]"


def _is_distinctive(value: str) -> bool:
    return len(value.strip()) >= SHORTEST_VALUE and not SMALL_NUMBER.fullmatch(value)


def _texts_in(where: str) -> set[str]:
    """What the condition looks for, in case only rows that could not be read have it."""
    quoted = [text for found in EQUALS_TEXT.findall(where) for text in re.findall(r"'((?:[^']|'')*)'", found)]
    return {text.replace("''", "'").strip("%") for text in quoted}
