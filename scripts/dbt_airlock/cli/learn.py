"""Write rules from a table's history, list the cells that look wrong, and say what the rules catch."""

from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from dbt_airlock.cli.budget import add_budget_option
from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of
from dbt_airlock.errors import AirlockError
from dbt_airlock.learn import FEWEST_BATCHES
from dbt_airlock.words import counted, some

MOST_NAMED = 10
MOST_COLUMNS = 40
MOST_CELLS, MOST_CELLS_OF_A_FEED = 40, 10
LONGEST_VALUE = 40
WITHOUT_SEED = "Put that seed back. Or, to start again, delete the learnt_ rules and that `depends_on` line."
_some = partial(some, most=MOST_NAMED)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET", nargs="?", help="not needed with --table")
    add_budget_option(parser, default=0.02)
    parser.add_argument("--table", help="a seed, a model or SOURCE.TABLE (default: the dataset's one loaded seed)")
    parser.add_argument("--batch", metavar="SQL", help="how to cut that table into batches; it is written to its YAML")
    parser.add_argument("--with-held", action="store_true", help="take the batches that learnt rules hold as good")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    # numpy is slow to import, and the other commands do without it.
    from dbt_airlock.learn.run import Request, learn

    if given.batch and not given.table:
        raise AirlockError("--batch needs --table.")
    try:
        request = Request(given.dataset, given.table, given.batch, given.false_alarms, given.with_held)
        results = learn(dbt_of(given), request)
    except AirlockError as error:
        if "_usual' which was not found" not in str(error):
            raise
        raise AirlockError(f"{error}. {WITHOUT_SEED}") from None
    parts = [_false_alarms, _history, _cells, _faults] if "rate" in results else [_cells, _too_short]
    paragraphs = ["\n".join(part(results)) for part in (_rules, *parts, _next)]
    show(given, results, "\n\n".join(filter(None, paragraphs)))
    return 0


def _rules(results: dict[str, Any]) -> Iterator[str]:
    rules, history = counted(len(results["rules"]), "rule"), counted(results["rows"], "row")
    if (results["batches"] or 0) > 1:
        history = "{} batches, {} to {}".format(results["batches"], *results["period"])
    yield f"Learnt {rules} for {results['table']} from {history}."
    if "rate" in results:
        cycles = "".join(f", {count} with a {name} cycle" for name, count in results["cycles"].items())
        segments = f"; also for each {_some(list(results['segments']))}" if results["segments"] else ""
        yield f"  {'as_usual':<12} {results['statistics']} statistics{cycles}{segments}"
    columns: dict[tuple[str, str], list[str]] = defaultdict(list)
    for rule in results["rules"]:
        is_milder = rule["on_fail"] == "warn" and "rate" in results and not results["only_warns_because"]
        columns[rule["rule"], " (warns)" * is_milder] += rule["columns"]
    for (rule, note), names in columns.items():
        yield from [f"  {rule:<12} {_some(list(dict.fromkeys(names)))}{note}"] if rule != "as_usual" else []
    if because := results.get("only_warns_because"):
        yield f"These rules only warn, since {because}. Change that and learn again to have them hold bad batches."


def _false_alarms(results: dict[str, Any]) -> Iterator[str]:
    (low, high), budget = results["interval"], f"{100 * results['budget']:g}%"
    yield (
        f"False alarms: {results['false_alarms']} of {results['held_out']} batches that it had not seen, "
        f"or {results['rate']:.1%}. The budget is {budget}."
    )
    yield f"  Unless the feed changes, expect {low:.1%} to {high:.1%} of good batches to be held."
    if odd := results["odd_among_them"]:
        yield f"  That includes {counted(odd, 'odd batch')}, named below. If those were faulty, the true rate is lower."
    if results["batches"] < results["batches_needed"]:
        yield (
            f"  The history is too short, so Airlock cannot promise {budget}. "
            f"That needs about {results['batches_needed']} batches: learn again when there are more."
        )
    elif not results["within_budget"]:
        yield f"  The history changed too often, so Airlock cannot promise {budget}. For fewer alarms, raise `slack`."


def _cells(results: dict[str, Any]) -> Iterator[str]:
    cells, most = results["cells"], MOST_CELLS_OF_A_FEED if "rate" in results else MOST_CELLS
    if not cells:
        yield from [] if "rate" in results else ["No cell looks wrong."]
        return
    yield f"{counted(len(cells), 'cell')} may be wrong. Each build will tell of them until they are mended:"
    # Some of each reason, and not all of the first.
    by_reason = defaultdict(list)
    for cell in cells:
        by_reason[cell["reason"]].append(cell)
    in_turn = sorted((nth, cells.index(cell)) for own in by_reason.values() for nth, cell in enumerate(own[:most]))
    for cell in (cells[at] for at in sorted(at for _, at in in_turn[:most])):
        place = f"{cell['file']} line {cell['line']}" if cell["file"] else cell["row"]
        likely = f", likely {cell['likely'][:LONGEST_VALUE]!r}" if cell["likely"] else ""
        yield f"  {place}: {cell['reason']}: {cell['value'][:LONGEST_VALUE]!r}{likely}"
    if len(cells) > most:
        yield f"  --json has the other {len(cells) - most:,}."


def _too_short(results: dict[str, Any]) -> Iterator[str]:
    yield f"These rules only warn. With {FEWEST_BATCHES} or more batches, learn again for rules that hold a bad one."
    for name in results["could_be_batched_by"][:1]:
        yield f'To cut this table into days, add: --batch "cast({name} as date)"'


def _history(results: dict[str, Any]) -> Iterator[str]:
    odd = list(results["odd_batches"].items())
    if odd:
        yield "These batches of the history are odd. The build lets them through, but would hold a new one like them:"
        yield from (f"  {batch}: {reason}." for batch, reason in odd[:MOST_NAMED])
        yield from [f"  Also: {_some([batch for batch, _ in odd[MOST_NAMED:]])}."] if len(odd) > MOST_NAMED else []
    if refused := [batch for batch in results["left_out"] if batch not in results["held_by_learnt"]]:
        yield f"Not learnt from, since the contract or your own rules hold or stop them: {_some(refused)}."
        yield "  The next build does so too, and says why. Mend the files or those rules, and learn again."
    if results["held_by_learnt"]:
        yield f"Not learnt from, since they are held by learnt rules or dismissed: {_some(results['held_by_learnt'])}."
        yield "  If they were held wrongly, learn again with --with-held."
    if results["let_in"]:
        yield f"  The new rules no longer hold these, and the next build publishes them: {_some(results['let_in'])}."


def _faults(results: dict[str, Any]) -> Iterator[str]:
    def total(tallies: Sequence[Mapping[str, int]]) -> str:
        return f"{sum(each['caught'] for each in tallies)} of {sum(each['tried'] for each in tallies)}"

    faults = results["faults"]
    every = [tally for own in faults.values() for tally in own.values()]
    yield f"Faults caught, when put into later batches of the history: {total(every)}."
    missed = {name: [fault for fault, n in own.items() if n["caught"] < n["tried"]] for name, own in faults.items()}
    shown = sorted(faults, key=lambda name: not missed[name])[:MOST_COLUMNS]
    labels = {name: f"{name} ({results['roles'][name]})" if name else "whole batch" for name in shown}
    for name, label in labels.items():
        misses = f"; may miss: {', '.join(missed[name])}" if missed[name] else ""
        yield f"  {label:<{max(map(len, labels.values()))}}  {total(list(faults[name].values()))}{misses}"
    if len(faults) > len(shown):
        yield f"  --json has the other {len(faults) - len(shown)} columns."
    if results["not_tried"]:
        yield f"  {counted(results['not_tried'], 'fault')} could not be tried, or changed nothing."
    if untried := [name for name in results["roles"] if name not in faults]:
        yield f"  No fault was tried in {_some(untried)}. `airlock backtest` tries more."
    yield "These go unseen unless they break a row rule: one wrong cell, a shuffled column, a number less than twice"
    yield "as large or small, and a change in under 4% of the rows."


def _next(results: dict[str, Any]) -> Iterator[str]:
    yield f"Wrote {', '.join(map(str, results['files']))}." if results["files"] else "Nothing changed."
    yield "Next: dbt build"
