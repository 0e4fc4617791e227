"""The rows to be erased: those that meet a condition, and where it cannot be asked, those with their values."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import duckdb

from dbt_airlock import sql
from dbt_airlock.errors import AirlockError
from dbt_airlock.intake.contract import RESERVED_NAME

SHORTEST_VALUE = 4
"""A shorter one is too likely to stand for something else."""
EQUALS_TEXT = re.compile(r"(?i)(?:(?<![<>!])=|\bin\s*\((?:\s*'(?:[^']|'')*'\s*,)*|\bi?like)\s*'(?:[^']|'')*'")
ERASED = "[erased]"


@dataclass(frozen=True)
class Subject:
    where: str
    named: frozenset[str] = frozenset()
    """The values that only these rows have, in the columns that the condition names."""
    values: frozenset[str] = frozenset()
    """Those, and every other text that only they have."""

    @classmethod
    def find(cls, connection: sql.Connection, where: str, relations: Iterable[str]) -> "Subject":
        blank, named, others = cls(where), _texts_in(where), set()
        usable = {
            relation: types_of(connection, relation) for relation in relations if blank.fits(connection, relation)
        }
        for relation, types in usable.items():
            mentioned = [name for name in types if re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", _code_of(where))]
            named |= _values(connection, relation, mentioned, blank.condition)
            others |= _values(
                connection, relation, [name for name in types if types[name] == "VARCHAR"], blank.condition
            )
        values = {value for value in named | others if len(value.strip()) >= SHORTEST_VALUE}
        for relation, types in usable.items():
            values -= _values(connection, relation, list(types), f"not {blank.condition}", among=values)
        return cls(where, frozenset(named & values), frozenset(values))

    @property
    def condition(self) -> str:
        return f"coalesce(({self.where}\n), false)"

    def fits(self, connection: sql.Connection, relation: str) -> bool:
        """Whether the condition can be asked of the user's own columns of a relation."""
        try:
            columns = ", ".join(map(sql.identifier, types_of(connection, relation)))
            connection.execute(f"describe select 1 from (select {columns or 1} from {relation}) where {self.condition}")
        except (duckdb.BinderException, duckdb.CatalogException):
            return False
        except duckdb.ParserException as error:
            raise AirlockError(f"--where is not a condition in SQL: {str(error).splitlines()[0]}") from None
        return True

    def rows_in(self, connection: sql.Connection, relation: str, is_derived: bool = True) -> str:
        """A condition for them. A table that is not built from theirs must have a value that was named."""
        if self.fits(connection, relation):
            return self.condition
        texts = [name for name, kind in types_of(connection, relation).items() if kind == "VARCHAR"]
        return self.is_among(f"[{', '.join(map(sql.identifier, texts))}]::varchar[]", is_derived)

    def is_among(self, texts: str, is_derived: bool = True) -> str:
        values = sql.literals(sorted(self.values if is_derived else self.named))
        return f"coalesce(list_has_any({texts}, [{values}]::varchar[]), false)"

    def is_named_in(self, text: str) -> str:
        """For a line that could not be split into its cells."""
        pattern = rf"(^|[^\pL\pN]){_any_of(self.named)}($|[^\pL\pN])"
        return f"coalesce(regexp_matches({text}, {sql.literal(pattern)}), false)" if self.named else "false"

    def scrubbed(self, text: str) -> str:
        return re.sub(rf"(?<![^\W_]){_any_of(self.values)}(?![^\W_])", ERASED, text) if self.values else text

    def may_be_in(self, text: str) -> str:
        return f"regexp_matches({text}, {sql.literal(_any_of(self.values))})" if self.values else "false"


def types_of(connection: sql.Connection, relation: str) -> dict[str, str]:
    described = connection.execute(f"describe select * from {relation}").fetchall()
    return {name: kind for name, kind, *_ in described if not RESERVED_NAME.fullmatch(name)}


def _any_of(values: Iterable[str]) -> str:
    """A pattern that Python and DuckDB read alike."""
    escaped = (re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", value) for value in sorted(values, key=len, reverse=True))
    return f"(?:{'|'.join(escaped)})"


def _code_of(where: str) -> str:
    return re.sub(r"'[^']*'", "", where)


def _texts_in(where: str) -> set[str]:
    """What the condition looks for, in case only rows that could not be read have it."""
    quoted = [text for found in EQUALS_TEXT.findall(where) for text in re.findall(r"'((?:[^']|'')*)'", found)]
    return {text.replace("''", "'").strip("%") for text in quoted}


def _values(
    connection: sql.Connection, relation: str, names: Sequence[str], where: str, among: set[str] | None = None
) -> set[str]:
    if not names or among == set():
        return set()
    cells = ", ".join(f"cast({sql.identifier(name)} as varchar)" for name in names)
    wanted = "is not null" if among is None else f"in (select unnest([{sql.literals(among)}]))"
    listed = f"select unnest([{cells}]) as cell from {relation} where {where}"
    query = f"select distinct cell from ({listed}) where cell {wanted}"
    return {value for (value,) in connection.execute(query).fetchall()}
