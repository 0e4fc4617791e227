"""Testing all the features of a dataset."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import duckdb

from dbt_airlock.errors import AirlockError
from dbt_airlock.leakage import doubts
from dbt_airlock.leakage.comparison import Expected
from dbt_airlock.leakage.cuts import Cut, Trials
from dbt_airlock.leakage.declared import FORM
from dbt_airlock.leakage.moments import moments_of
from dbt_airlock.leakage.pipeline import Pipeline, Table
from dbt_airlock.leakage.results import Doubt, Results
from dbt_airlock.run.plan import Node, Plan, Step
from dbt_airlock.run.runner import Runner
from dbt_airlock.sql import identifier
from dbt_airlock.terminal import working
from dbt_airlock.words import counted

CUTS = 50
TIME = re.compile(r"DATE|TIMESTAMP[\w ]*")
NUMBER = re.compile(r"\w*INT(EGER)?|DOUBLE|FLOAT|DECIMAL\(.*\)")


def with_features(plan: Plan, dataset: str) -> list[Node]:
    members = plan.datasets[dataset].members if dataset in plan.datasets else []
    return [node for node in plan.nodes.values() if node.id in members and "features" in node.settings]


def to_cut(plan: Plan) -> list[Node]:
    return [
        node for node in plan.nodes.values() if node.kind != "model" or not node.parents or "known_at" in node.settings
    ]


def to_build(plan: Plan) -> list[Step]:
    """Of the rules, only those that decide which rows the models get."""
    return [*plan.nodes.values(), *(rule for rule in plan.rules.values() if rule.is_guard)]


def find_leaks(runner: Runner, dataset: str, cuts: int = CUTS) -> Results:
    models = with_features(runner.plan, dataset)
    if not models:
        raise AirlockError(f"no model of {dataset} has features. In its meta.airlock, write features: {FORM}.")
    results = Results(dataset)
    for model in models:
        with working(f"Testing {model.name}") as say:
            _test(runner, model, results, cuts, say)
    named = {doubt.input for doubt in results.not_shown_safe}
    results.not_shown_safe += doubts.unused(name for name in results.undated if name not in named)
    return results


def _test(runner: Runner, model: Node, results: Results, cuts: int, say: Callable[[str], None]) -> None:
    pipeline = Pipeline(runner, model, _later_tables(runner, model, results.dataset))
    _refuse_mistakes(pipeline)
    results.known_at |= {table.name: _how_cut(pipeline, table) for table in pipeline.dated}
    tables = _tables_to_compare(pipeline, results)
    results.tested |= {
        table.table.name: [name for name in table.features if name != pipeline.features.as_of] for table in tables
    }

    say("a second run on the same input")
    unstable = doubts.unstable(pipeline, tables)
    _add(results.unstable, unstable)
    say("choosing the moments")
    moments = moments_of(pipeline, tables[0], cuts)
    _refuse_if_nothing_is_cut(pipeline, moments[0].knows)
    trials = Trials(pipeline, tables, say)
    trials.run(moments)
    results.cuts += len(moments)
    for table in tables:
        random = {column for doubt in unstable if doubt.table == table.table.name for column in doubt.columns}
        _judge(trials, table, [column for column in table.features if column not in random], results)
    _add(results.not_shown_safe, list(doubts.taken_whole(pipeline)))
    for source in (each for each in pipeline.inputs if not each.times):
        say(f"what depends on {source.name}")
        results.undated = list(dict.fromkeys([*results.undated, source.name]))
        _add(results.not_shown_safe, list(doubts.undated(pipeline, source, tables)))


def _judge(trials: Trials, table: Expected, features: Sequence[str], results: Results) -> None:
    name, as_of = table.table.name, trials.pipeline.features.as_of
    # If a row's own moment changes, so does all else in it.
    moved = trials.leaking(table, as_of) if as_of in features else None
    if moved and not moved.until:
        summary = f"{name} could not be tested: after a cut, rows with the same key have another {as_of}."
        _add(
            results.untested, [Doubt(name, table.features, summary, "Choose a key that does not depend on other rows.")]
        )
        return
    if moved:
        summary = f"Rows of {name} become known only after their own {as_of}, so they could not be predicted then."
        _add(results.untested, [Doubt(name, table.features, summary, "Make as_of the time at which a row is known.")])
    by_cut: dict[Cut | None, list[str]] = defaultdict(list)
    for column in features:
        by_cut[trials.leaking(table, column, only_plain=moved is not None)].append(column)
    told = {(leak.column, leak.model) for leak in results.leaks}
    leaks = [leak for cut, columns in by_cut.items() if cut for leak in trials.leaks_at(cut, table, columns)]
    leaks.sort(key=lambda leak: features.index(leak.column))
    results.leaks += [leak for leak in leaks if (leak.column, leak.model) not in told]
    _add(results.untested, list(doubts.untested(trials, table)))
    _add(results.not_shown_safe, list(doubts.left_open(trials, table, [] if moved else by_cut[None])))


def _add(known: list[Doubt], found: Sequence[Doubt]) -> None:
    """Several tables may give the same one."""
    for doubt in found:
        if all(doubt.summary != each.summary for each in known):
            known.append(doubt)


def _later_tables(runner: Runner, model: Node, dataset: str) -> Iterator[Node]:
    """Those that are published from the model, and have values that it lacks. A split has none."""
    plan = runner.plan
    nearer = [each.id for each in with_features(plan, dataset) if each is not model and plan.reads(each, [model.id])]
    for node in (plan.nodes[id] for id in plan.datasets[dataset].tables):
        if node is not model and plan.reads(node, [model.id]) and not plan.reads(node, nearer):
            try:
                columns = ", ".join(map(identifier, runner.types_of(f"from {node.relation}")))
                rows = f"from {node.relation} except select {columns} from {model.relation}"
                yield from [node] if runner.value(f"select exists ({rows})") else []
            except duckdb.Error:
                yield node


def _tables_to_compare(pipeline: Pipeline, results: Results) -> list[Expected]:
    """The model with the features comes first."""
    plan, key, tables = pipeline.plan, pipeline.features.key, [pipeline.model]
    for table in pipeline.tables.values():
        is_published = table.node.id in plan.datasets[results.dataset].tables
        if is_published and table is not pipeline.model and plan.reads(table.node, [pipeline.model.node.id]):
            if table.has(key) and not _repeated_keys(pipeline, table):
                tables.append(table)
            else:
                summary = f"{table.name} was not tested, since it has not one row for each {', '.join(key)}."
                _add(
                    results.not_shown_safe,
                    [Doubt(table.name, table.columns, summary, "Give it `features` of its own.")],
                )
    return [Expected(pipeline, table, nth) for nth, table in enumerate(tables)]


def _repeated_keys(pipeline: Pipeline, table: Table) -> int:
    key = ", ".join(map(identifier, pipeline.features.key))
    return int(pipeline.runner.value(f"select count(*) - count(distinct row({key})) from {table.node.relation}"))


def _refuse_mistakes(pipeline: Pipeline) -> None:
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
    if repeated := _repeated_keys(pipeline, model):
        key = ", ".join(features.key)
        raise AirlockError(f"{model.name}: the key of `features` ({key}) is repeated in {counted(repeated, 'row')}.")
    if not pipeline.dated:
        names = ", ".join(table.name for table in pipeline.inputs)
        raise AirlockError(
            f"nothing can be cut. Say when the rows of {names} became known, with known_at: SQL in meta.airlock."
        )


def _how_cut(pipeline: Pipeline, table: Table) -> str:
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


def _refuse_if_nothing_is_cut(pipeline: Pipeline, is_known: Callable[[str], str]) -> None:
    for table in pipeline.dated:
        assert table.times
        all_known = " and ".join(map(is_known, (table.times.row, *table.times.cells.values())))
        if pipeline.runner.value(f"select exists (from {table.node.relation} where not ({all_known}))"):
            return
    raise AirlockError(
        f"every row was known before the first {pipeline.features.as_of} of {pipeline.model.name}, so no cut would "
        "take anything out. Check the known_at of its inputs."
    )
