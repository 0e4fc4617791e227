"""The learnt rules as YAML, each under a comment with its evidence."""

import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dbt_airlock import sql
from dbt_airlock.contracts.scaffold.contract_yaml import WIDTH, argument_lines, written
from dbt_airlock.learn.candidate import Candidate
from dbt_airlock.learn.history import History
from dbt_airlock.rule_names import learnt_name
from dbt_airlock.run.plan import Rule
from dbt_airlock.words import counted

COMMENT = "# Learnt: "
ON_MANY_COLUMNS = ("required", "in_range", "never_falls", "no_strays")


@dataclass(frozen=True)
class Learnt:
    name: str
    rule: str
    columns: Sequence[str]
    arguments: Mapping[str, Any]
    evidence: str
    on_fail: str
    exceptions: Sequence[str] = ()
    """The batches of the history that break it, and that it therefore passes over."""

    def lines(self) -> Iterator[str]:
        printable = "".join(character if character.isprintable() else "?" for character in self.evidence)
        yield from (COMMENT + line for line in textwrap.wrap(printable, WIDTH - len(COMMENT)))
        yield f"- airlock.{self.rule}:"
        yield f"    name: {self.name}"
        yield "    arguments:"
        # A total that was revised is the level for later batches, so its batch cannot simply be left out.
        revised = {"revised_in": list(self.exceptions)} if self.exceptions and self.rule == "never_falls" else {}
        for key, value in {**self.arguments, **revised, "on_fail": self.on_fail}.items():
            yield from (f"      {line}" for line in argument_lines(key, value))
        if self.exceptions and not revised:
            yield "    config:"
            yield f"      where: {written(f'cast(_batch as varchar(999)) not in ({sql.literals(self.exceptions)})')}"


def is_covered(candidate: Candidate, own_rules: Sequence[Rule]) -> bool:
    """Whether the user has a rule of this kind on these columns. Theirs stands, be it looser or stricter."""
    for rule in own_rules:
        names = {str(name).strip('"').lower() for name in rule.listed("column_name", "columns")} - {"_batch"}
        is_on_them = names >= {name.lower() for name in candidate.columns}
        has_expression = "expression" in candidate.arguments
        is_alike = (
            rule.arguments.get("expression") == candidate.arguments["expression"] if has_expression else is_on_them
        )
        if is_alike and rule.generic == (candidate.rule or "one_of"):
            return True
    return False


def row_rules(
    history: History, kept: Sequence[Candidate], more_exceptions: Mapping[str, Collection[str]]
) -> list[Learnt]:
    rules = []
    for (rule, words), members in _grouped(kept).items():
        name = learnt_name(history.stem, *words)
        broken = {history.batches[place] for member in members for place in member.broken}
        exceptions = [batch for batch in history.batches if batch in broken or batch in more_exceptions.get(name, ())]
        evidence = _evidence(history, members, exceptions)
        rules.append(Learnt(name, rule, _columns(members), _arguments(members), evidence, history.on_fail, exceptions))
    return rules


def warning_rules(history: History, warnings: Sequence[Candidate]) -> list[Learnt]:
    rules = []
    for (rule, words), members in _grouped(warnings).items():
        breaks = sum(member.breaks.total() for member in members)
        rows = f"{history.rows:,} rows, but for {counted(breaks, 'cell')}" if breaks else f"all {history.rows:,} rows"
        why = "" if breaks else " That may be chance, so it only warns."
        name, evidence = learnt_name(history.stem, "usually", *words), f"{_claims(members)} in {rows}.{why}"
        rules.append(Learnt(name, rule, _columns(members), _arguments(members), evidence, "warn"))
    return rules


def _grouped(candidates: Sequence[Candidate]) -> dict[tuple[str, tuple[str, ...]], list[Candidate]]:
    groups = defaultdict(list)
    for candidate in candidates:
        if candidate.rule:
            groups[candidate.rule, _words(candidate)].append(candidate)
    return groups


def _columns(members: Sequence[Candidate]) -> list[str]:
    return [column for member in members for column in member.columns]


def _claims(members: Sequence[Candidate]) -> str:
    return " or ".join(dict.fromkeys(member.claim for member in members))


def _words(candidate: Candidate) -> tuple[str, ...]:
    """Candidates with the same words share a rule."""
    if candidate.rule not in ON_MANY_COLUMNS:
        return (candidate.family, *(candidate.columns[:2] if candidate.family == "sum" else candidate.columns))
    tolerance = candidate.arguments.get("tolerance")
    return (str(candidate.rule), *([f"by_{100 * tolerance:g}_percent"] if tolerance else []))


def _arguments(members: Sequence[Candidate]) -> Mapping[str, Any]:
    first = members[0]
    mostly = {"mostly": "all but 1"} if first.spares_a_row else {}
    if first.rule == "in_range":
        return {"columns": {member.columns[0]: member.arguments for member in members}, **mostly}
    if first.rule in ("required", "never_falls"):
        return {"columns": _columns(members), **first.arguments, **mostly}
    return {**first.arguments, **mostly}


def _evidence(history: History, members: Sequence[Candidate], exceptions: Sequence[str]) -> str:
    total = len(history.batches)
    batches = f"{total - len(exceptions)} of {total}" if exceptions else f"all {total}"
    but = " It passes over the rest." if exceptions else ""
    room = " The history had stray cells, so one does not hold a batch." if members[0].spares_a_row else ""
    return f"{_claims(members)} in {batches} batches ({history.rows:,} rows).{but}{room}"
