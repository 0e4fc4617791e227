"""Testing all the features of a dataset."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import duckdb

from dbt_airlock.errors import AirlockError
from dbt_airlock.leakage import doubts
from dbt_airlock.leakage.comparison import Expected
from dbt_airlock.leakage.cuts import Cut, Trials
from dbt_airlock.leakage.declared import FORM
from dbt_airlock.leakage.mistakes import how_cut, refuse_if_nothing_is_cut, refuse_mistakes, repeated_keys
from dbt_airlock.leakage.moments import moments_of
from dbt_airlock.leakage.pipeline import Pipeline
from dbt_airlock.leakage.results import Doubt, Results
from dbt_airlock.run.plan import Node, Plan, Step
from dbt_airlock.run.runner import Runner
from dbt_airlock.sql import identifier
from dbt_airlock.terminal import working

CUTS = 50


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
    refuse_mistakes(pipeline)
    results.known_at |= {table.name: how_cut(pipeline, table) for table in pipeline.dated}
    tables = _tables_to_compare(pipeline, results)
    results.tested |= {
        table.table.name: [name for name in table.features if name != pipeline.features.as_of] for table in tables
    }

    say("a second run on the same input")
    unstable = doubts.unstable(pipeline, tables)
    _add(results.unstable, unstable)
    say("choosing the moments")
    moments = moments_of(pipeline, tables[0], cuts)
    refuse_if_nothing_is_cut(pipeline, moments[0].knows)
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
            if table.has(key) and not repeated_keys(pipeline, table):
                tables.append(table)
            else:
                summary = f"{table.name} was not tested, since it has not one row for each {', '.join(key)}."
                _add(
                    results.not_shown_safe,
                    [Doubt(table.name, table.columns, summary, "Give it `features` of its own.")],
                )
    return [Expected(pipeline, table, nth) for nth, table in enumerate(tables)]
