"""What keeps features from being cleared, other than a leak."""

from collections.abc import Iterable, Iterator, Sequence

import duckdb

from dbt_airlock.errors import AirlockError
from dbt_airlock.leakage import changes
from dbt_airlock.leakage.comparison import Comparison, Expected, first_model
from dbt_airlock.leakage.cuts import Trials
from dbt_airlock.leakage.pipeline import Change, Pipeline, Table
from dbt_airlock.leakage.results import Doubt, listed
from dbt_airlock.words import counted

UNDATED = "{} has no known_at, so it is taken as always known."
IF_FIXED = "Keep its history, with a known_at. If it never changes, write known_at: date '1900-01-01'."
UNSTABLE = "Look for a random value, the present time, or an order that leaves ties."


def unstable(pipeline: Pipeline, tables: Sequence[Expected]) -> list[Doubt]:
    """The second run gets its inputs' rows in reverse, since a cut may also change how ties fall."""
    found = []
    try:
        with pipeline.rebuilt({table.node.id: changes.reversed_order for table in pipeline.inputs}) as originals:
            for table in tables:
                comparison, name = table.compare(), table.table.name
                if comparison.found.rows != comparison.expected.rows:
                    summary = f"{name} has other rows in a second run on the same input."
                    found.append(Doubt(name, [], summary, UNSTABLE, model=name))
                for column in (column for column in table.columns if column in comparison.clearly):
                    model = first_model(pipeline, table.table, column, table.example(column), originals).name
                    summary = f"{column}, from the model {model}, differs between two runs on the same input."
                    rows = counted(comparison.differing[column].rows, "row")
                    detail = f"It does so in {rows}, and so cannot be tested. {UNSTABLE}"
                    found.append(Doubt(name, [column], summary, detail, model=model))
    except duckdb.Error as error:
        raise AirlockError(
            f"the models above {pipeline.model.name} cannot be made again from their SQL alone, as a Python model or "
            f"one that needs a hook cannot. Give such a model's output to Airlock as a source. {error}"
        ) from None
    return found


def undated(pipeline: Pipeline, source: Table, tables: Sequence[Expected]) -> Iterator[Doubt]:
    """The features that change when this input is emptied or, where that loses their rows, mixed up."""
    probes = [_probe(pipeline, source, changes.emptied, tables)]
    loses_rows = {table: not each or each.found.rows < each.expected.rows for table, each in probes[0].items()}
    others = [each for each in pipeline.inputs if each is not source]
    own = [name for name in source.columns if not any(each.has([name]) for each in others)]
    if any(loses_rows.values()):
        joined_on = [name for name in pipeline.key_in(source) if name not in own]
        probes.append(_probe(pipeline, source, changes.mixed_up(source, joined_on), tables))
    for table in (table for table in tables if pipeline.plan.reads(table.table.node, [source.node.id])):
        seen = [each for probe in probes if (each := probe[table]) and each.found.rows]
        # A column with one value cannot be mixed up, but its name tells where it is from.
        changed = {name for each in seen for name in each.clearly}.union(own if loses_rows[table] else [])
        columns = [name for name in table.features if not seen or name in changed]
        rows = [f"which rows {table.table.name} has"] if loses_rows[table] else []
        if named := ", and ".join([listed(columns), *rows] if columns else rows):
            summary = f"{UNDATED.format(source.name)} Not shown to be safe: {named}."
            yield Doubt(table.table.name, columns, summary, IF_FIXED, input=source.name)


def taken_whole(pipeline: Pipeline) -> Iterator[Doubt]:
    """A model with a `known_at`, whose own inputs have none, can only be cut as it stands."""
    for table in (each for each in pipeline.inputs if each.times and each.node.kind == "model" and each.node.parents):
        above = [pipeline.plan.nodes[id] for id in sorted(pipeline.plan.above[table.node.id])]
        inputs = listed([node.name for node in above if not node.parents and not node.is_airlocks_own])
        summary = f"The SQL of {table.name} was not tested, since it reads nothing with a known_at: {inputs}."
        yield Doubt(table.name, table.columns, summary, "To test it, give those a known_at.", model=table.name)


def unused(names: Iterable[str]) -> Iterator[Doubt]:
    for name in names:
        yield Doubt(name, [], f"{UNDATED.format(name)} No feature was seen to depend on it.", input=name)


def _probe(
    pipeline: Pipeline, source: Table, change: Change, tables: Sequence[Expected]
) -> dict[Expected, Comparison | None]:
    try:
        with pipeline.rebuilt({source.node.id: change}):
            return {table: table.compare() for table in tables}
    except duckdb.Error:
        return dict.fromkeys(tables)


def untested(trials: Trials, table: Expected) -> Iterator[Doubt]:
    compared, name = trials.compared[table].values(), table.table.name
    has_own_rows = any(each.expected.own for each in compared) or table is trials.tables[0]
    if not any(each.found.own if has_own_rows else each.found.rows for each in compared):
        detail = next(
            iter(trials.errors.values()),
            "If it drops the rows that have no label yet, keep them, and drop them in a later model.",
        )
        yield Doubt(name, table.features, f"{name} could not be tested: no cut at a row's moment had that row.", detail)


def left_open(trials: Trials, table: Expected, cleared: Sequence[str]) -> Iterator[Doubt]:
    """`cleared` are the features in which no leak was found."""
    compared, name = trials.compared[table].values(), table.table.name
    if noisy := [column for column in cleared if any(column in each.differing for each in compared)]:
        summary = f"In a few rows, the last decimal place differs by one, as it may from rounding: {listed(noisy)}."
        yield Doubt(name, noisy, summary)
    if table is not trials.tables[0]:
        return
    has_waited = any(each.found.rows < each.expected.rows for each in compared)
    known = [label for label in table.labels if not any(label in each.differing for each in compared)]
    if compared and known and known == table.labels and not has_waited:
        summary = f"No cut changed {listed(known)}, so a feature that is made from the same data would not show."
        yield Doubt(name, [], summary, "Say when that data becomes known, with `known_at` or `known_later`.")
    if trials.errors:
        summary = f"The models failed at {counted(len(trials.errors), 'cut')}, which therefore showed nothing."
        yield Doubt(name, [], summary, next(iter(trials.errors.values())))
