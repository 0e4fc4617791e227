"""Each column's state, which follows what became of its bad values, and its chart."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dbt_airlock.explain.report import Report
from dbt_airlock.pages import charts
from dbt_airlock.pages.changes import changes_of
from dbt_airlock.pages.chart_labels import share_words
from dbt_airlock.pages.data import PageData
from dbt_airlock.pages.distributions import distribution, moved_columns
from dbt_airlock.pages.flow import flow_of
from dbt_airlock.pages.profiles import Profile
from dbt_airlock.words import counted

MOST_CARDS = 200


class Fate(NamedTuple):
    tone: str
    label: str
    outcome: str


# The worst for readers comes first: bad values that they get are worse than those that were kept from them.
FATES = {
    "stop": Fate("fail", "✕ Stopped", "That stops the dataset."),
    "emptied": Fate("warn", "▲ Emptied", "Those values could not be read, and {are} delivered empty."),
    "warn": Fate("warn", "▲ Warned", "The rule only warns, so those values {within}."),
    "waived": Fate("waived", "✎ Has a waiver", "There is a waiver, so those values {within}."),
    "hold_batch": Fate("held", "■ Held", "Those values were held, and {outside}."),
    "dismissed": Fate("dismissed", "□ Dismissed", "Those values are in a dismissed batch, and {outside}."),
    "set_aside": Fate("aside", "◆ Set aside", "Those values were set aside, and {outside}."),
    "tolerated": Fate("pass", "✓ Passed", "The rule allows that many, so those values {within}."),
}
PASSED = Fate("pass", "✓ Passed", "")
NOT_JUDGED = Fate("not_judged", "? Not judged", "")
SPELLINGS = ("decimal_point", "mixed_zones", "other_order")
EXTENTS = {"row": "in {}", "batch": "across {}", "table": "across the whole"}
TYPES = {
    "integer": "whole numbers",
    "double": "numbers",
    "decimal": "numbers",
    "boolean": "true or false",
    "date": "dates",
    "time": "times of day",
    "timestamp": "dates with times",
    "timestamptz": "dates with times",
}


class Trouble(NamedTuple):
    column: str
    """In lower case."""
    table: str
    fate: str
    what: str


def column_cards(page: PageData) -> Iterator[dict[str, Any]]:
    """A table's columns answer for those of the same name in the tables before and after it. Columns at fault that are
    in none of the drawn tables come last, under no table."""
    troubles = sorted(_troubles(page), key=lambda each: list(FATES).index(each.fate))
    flow, shown = flow_of(page), set[Trouble]()
    for profile in page.charts.profiles:
        related = flow.related_to(profile.table)
        by_column = _by_column([each for each in troubles if each.table in related])
        judged = _judged_columns(page.report, related)
        cards = []
        for name, type_name in profile.types.items():
            own = by_column.get(name.lower(), [])
            shown.update(own)
            kind = TYPES.get(type_name.partition("(")[0], type_name)
            cards.append({**_card(name, own, name.lower() in judged, page.report), "kind": kind})
        cards = _worst_first(cards)
        yield {
            "moved": moved_columns(profile),
            "table": profile.table,
            "source": _source(page, profile),
            "has_baseline": bool(profile.paired),
            "cards": [card | _drawing(profile, card["name"]) for card in cards[:MOST_CARDS]],
            "total": len(cards),
        }
    others = _by_column([each for each in troubles if each not in shown and each.fate != "tolerated"])
    if others:
        cards = _worst_first([_card(name, own, True, page.report) for name, own in others.items()])
        yield {"table": None, "moved": [], "cards": cards[:MOST_CARDS], "total": len(cards)}


def _troubles(page: PageData) -> Iterator[Trouble]:
    counts: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    known = {name.lower() for profile in page.charts.profiles for name in profile.types}
    with_commas = [name for name in known if ", " in name]
    for each in page.charts.column_failures:
        for name in _names_in(each.names.lower(), with_commas):
            counts[name, each.table, each.fate if each.fate in FATES else "warn"][each.unit] += each.failed
    changes = changes_of(page.report)
    for (name, table, fate), units in counts.items():
        extents = [words.format(counted(units[unit], unit)) for unit, words in EXTENTS.items() if units[unit]]
        if extents:
            yield Trouble(name, table, fate, f"It broke a rule {' and '.join(extents)} of {table}.")
        # One entry stands for all the values of a file whose spelling warns. The file's own record counts them.
        for change in changes if units["file"] else ():
            if (change.first.column_name or "").lower() == name and change.first.kind in SPELLINGS:
                more = f" The same goes for {counted(len(change.files) - 1, 'more file')}." * (len(change.files) > 1)
                yield Trouble(name, table, fate, f"{change.files[0]}: {change.first.message}.{more}")

    # Other packages' tests, and some rules on a whole table, do not say which column is at fault.
    naming = {tally.rule_id for tally in page.by_column if tally.column_name}
    for rule in page.report.rules:
        if rule.id in naming or any(each.column_name for each in rule.measurements):
            continue
        for fate in sorted({finding.action for finding in rule.findings} & FATES.keys()) if rule.failures else ():
            for name in rule.columns:
                yield Trouble(name.lower(), rule.table, fate, f"A rule that reads it was broken in {rule.table}.")


def _names_in(listed: str, with_commas: Sequence[str]) -> set[str]:
    whole = {name for name in with_commas if name in listed}
    for name in whole:
        listed = listed.replace(name, "")
    return (whole | set(listed.split(", "))) - {""}


def _by_column(troubles: Sequence[Trouble]) -> dict[str, list[Trouble]]:
    by_column = defaultdict(list)
    for each in troubles:
        by_column[each.column].append(each)
    return by_column


def _judged_columns(report: Report, tables: set[str]) -> set[str]:
    looked = [rule for rule in report.rules if rule.status in ("pass", "warn", "fail")]
    return {name.lower() for rule in looked if rule.table in tables for name in rule.columns}


def _card(name: str, troubles: Sequence[Trouble], is_judged: bool, report: Report) -> dict[str, Any]:
    state = FATES[troubles[0].fate] if troubles else PASSED if is_judged else NOT_JUDGED
    lines = list(dict.fromkeys(f"{each.what} {_outcome(each.fate, report)}" for each in troubles))
    return {"name": name, "state": state, "lines": lines, "kind": "", "chart": None, "notes": []}


def _outcome(fate: str, report: Report) -> str:
    if report.status == "published":
        words = {"within": "are in the delivery", "outside": "are not in the delivery", "are": "are"}
    else:
        words = {"within": "would be delivered", "outside": "would not be delivered", "are": "would be"}
    return FATES[fate].outcome.format(**words)


def _worst_first(cards: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    order = [state.label for state in (*FATES.values(), NOT_JUDGED)]
    return sorted(cards, key=lambda card: order.index(card["state"].label))


def _drawing(profile: Profile, name: str) -> dict[str, Any]:
    drawn = distribution(profile, name)
    if not drawn.labels:
        return {"notes": drawn.notes}
    spoken = [f"{label}: {share_words(share)}" for label, share in zip(drawn.labels, drawn.shares, strict=True)]
    chart = charts.shares(drawn.labels, drawn.shares, drawn.usual_shares)
    return {"notes": drawn.notes, "chart": chart, "spoken": "; ".join(spoken)}


def _source(page: PageData, profile: Profile) -> str:
    """Which rows the charts are of, and whether readers have them."""
    step = next(step for step in page.report.steps if step.name == profile.table)
    rows = f"The charts are of the {counted(profile.rows, 'row')} of {profile.table}"
    if profile.is_stale or step.rows != profile.rows:
        return f"{rows} as it is now. It has been built again since this run, which found {step.rows:,}."
    if page.report.status != "published":
        return f"{rows} that this run judged. They are not what readers have, since the run published nothing."
    kept_out = {"held": step.held, "set aside": step.set_aside, "superseded": step.superseded}
    if parts := [f"{count:,} {fate}" for fate, count in kept_out.items() if count]:
        return f"{rows}. That includes rows that are not in the delivery: {', '.join(parts)}."
    return (
        f"{rows}, as delivered." if profile.table in page.published else f"{rows}, a step on the way to the delivery."
    )
