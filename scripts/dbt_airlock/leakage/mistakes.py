"""Declarations that do not fit the data, and under which a test would show nothing."""

import re
from collections.abc import Callable

import duckdb

from dbt_airlock.errors import AirlockError
from dbt_airlock.leakage.pipeline import Pipeline, Table
from dbt_airlock.sql import identifier
from dbt_airlock.words import counted

TIME = re.compile(r"DATE|TIMESTAMP[\w ]*")
NUMBER = re.compile(r"\w*INT(EGER)?|DOUBLE|FLOAT|DECIMAL\(.*\)")


def repeated_keys(pipeline: Pipeline, table: Table) -> int:
    key = ", ".join(map(identifier, pipeline.features.key))
    return int(pipeline.runner.value(f"select count(*) - count(distinct row({key})) from {table.node.relation}"))


def refuse_mistakes(pipeline: Pipeline) -> None:
    model, features = pipeline.model, pipeline.features
    as_of = identifier(features.as_of)
    ((rows, moments),) = pipeline.runner.rows(f"select count(*), count({as_of}) from {model.node.relation}")
    unknown = [name for name in features.labels if not any(table.has([name]) for table in pipeline.tables.values())]
    if unknown:
        raise AirlockError(f"{model.name} has no column {unknown[0]}, which its settings name.")
    if not (TIME.fullmatch(kind := model.types[features.as_of]) or NUMBER.fullmatch(kind)):
        raise AirlockError(
            f"{model.name}: as_of must be a date, a timestamp or a number, and {features.as_of} is {kind}."
        )
    if not rows:
        raise AirlockError(f"{model.name} has no rows, so there is nothing to test.")
    if moments < rows:
        raise AirlockError(f"{model.name}: {features.as_of} is missing in {counted(rows - moments, 'row')}.")
    if repeated := repeated_keys(pipeline, model):
        key = ", ".join(features.key)
        raise AirlockError(f"{model.name}: the key of `features` ({key}) is repeated in {counted(repeated, 'row')}.")
    if not pipeline.dated:
        names = ", ".join(table.name for table in pipeline.inputs)
        raise AirlockError(
            f"nothing can be cut. Say when the rows of {names} became known, with known_at: SQL in meta.airlock."
        )


def how_cut(pipeline: Pipeline, table: Table) -> str:
    """Raises unless all its times are of the kind that `as_of` is."""
    assert table.times
    as_of = pipeline.model.types[pipeline.features.as_of]
    wanted, words = (TIME, "a date or a timestamp") if TIME.fullmatch(as_of) else (NUMBER, "a number")
    kinds = []
    for time in (table.times.row, *table.times.cells.values()):
        try:
            (kind,) = pipeline.runner.types_of(f"select ({time}\n) from {table.node.relation}").values()
        except duckdb.Error as error:
            raise AirlockError(f"{table.name}: {time} is not a time in DuckDB's SQL. {error}") from None
        if not wanted.fullmatch(kind):
            raise AirlockError(f"{table.name}: {time} must be {words}, as {pipeline.features.as_of} is, and is {kind}.")
        kinds.append(kind)
    timeless = pipeline.runner.value(f"select count(*) - count(({table.times.row}\n)) from {table.node.relation}")
    notes = {
        "a date counts from the start of its day": "DATE" in kinds and as_of != "DATE",
        f"{counted(timeless, 'row')} with no such time left out": timeless,
    }
    said = "; ".join(note for note, is_so in notes.items() if is_so)
    return " ".join(table.times.row.split()) + (f" ({said})" if said else "")


def refuse_if_nothing_is_cut(pipeline: Pipeline, is_known: Callable[[str], str]) -> None:
    for table in pipeline.dated:
        assert table.times
        all_known = " and ".join(map(is_known, (table.times.row, *table.times.cells.values())))
        if pipeline.runner.value(f"select exists (from {table.node.relation} where not ({all_known}))"):
            return
    raise AirlockError(
        f"every row was known before the first {pipeline.features.as_of} of {pipeline.model.name}, so no cut would "
        "take anything out. Check the known_at of its inputs."
    )
