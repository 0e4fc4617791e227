"""Giving a PostgreSQL table other columns without dropping it."""

from collections.abc import Collection
from itertools import takewhile
from typing import Any

from dbt_airlock import sql
from dbt_airlock.errors import AirlockError

VIEWS_OF_COLUMNS = """
    select distinct nspname, relname, case when relkind = 'm' then 'materialized view' else 'view' end
    from pg_depend
    inner join pg_attribute on attrelid = refobjid and attnum = refobjsubid
    inner join pg_rewrite on pg_rewrite.oid = objid
    inner join pg_class on pg_class.oid = ev_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where refobjid = to_regclass(%s) and attname = any(cast(%s as text[]))
    order by 1, 2
"""


def make_empty(cursor: Any, table: str, wanted: dict[str, str], models: Collection[tuple[str, str]]) -> None:
    """Views and grants hang on the table, so it stays, and so do its columns as far as their order allows."""
    present = dict(_columns_of(cursor, table))
    cursor.execute(f"truncate {table}" if present else f"create table if not exists {table} ()")
    staying = zip((name for name in present if name in wanted), wanted, strict=False)
    kept = [name for name, _ in takewhile(lambda pair: pair[0] == pair[1], staying)]
    altered = [name for name in present if name not in kept or present[name] != wanted[name]]
    _drop_views_of_models(cursor, table, altered, models)
    changes = [f"drop {sql.identifier(name)}" for name in altered if name not in kept]
    changes += [f"alter {sql.identifier(name)} type {wanted[name]} using null" for name in altered if name in kept]
    changes += [f"add {sql.identifier(name)} {kind}" for name, kind in wanted.items() if name not in kept]
    if changes:
        cursor.execute(f"alter table {table} {', '.join(changes)}")


def _drop_views_of_models(cursor: Any, table: str, columns: list[str], models: Collection[tuple[str, str]]) -> None:
    """dbt makes those again. Any other view of these columns would be lost."""
    cursor.execute(VIEWS_OF_COLUMNS, [table, columns])
    views = cursor.fetchall()
    if others := [f"{schema}.{name}" for schema, name, _ in views if (schema, name) not in models]:
        raise AirlockError(
            f"the columns {', '.join(columns)} have changed, and these views read them: {', '.join(others)}. "
            "Drop them, build, and create them again."
        )
    for schema, name, kind in views:
        cursor.execute(f"drop {kind} if exists {sql.identifier(schema)}.{sql.identifier(name)} cascade")


def _columns_of(cursor: Any, table: str) -> Any:
    cursor.execute(
        "select attname, format_type(atttypid, atttypmod) from pg_attribute "
        "where attrelid = to_regclass(%s) and attnum > 0 and not attisdropped order by attnum",
        [table],
    )
    return cursor.fetchall()
