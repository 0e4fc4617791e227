"""What the dbt package asks to have put into words. It needs no warehouse, so it serves every adapter."""

from typing import Any

from dbt_airlock.explain.coverage import coverage_of
from dbt_airlock.explain.details import with_details
from dbt_airlock.explain.facts import Facts, Members
from dbt_airlock.explain.report import Report
from dbt_airlock.explain.verdict import verdict_of


def _report(report: Any, facts: Any) -> dict[str, Any]:
    return with_details(Report.model_validate(report), Facts.model_validate(facts)).model_dump()


def _verdict(report: Any, facts: Any) -> dict[str, Any]:
    text, gravity = verdict_of(Report.model_validate(report), Facts.model_validate(facts))
    return {"text": text, "gravity": gravity}


def _coverage(dataset: Any, names: Any) -> dict[str, Any]:
    return coverage_of(Members.model_validate(dataset), names).model_dump()


JOBS = {"report": _report, "verdict": _verdict, "coverage": _coverage}


def answer(job: str, subject: Any, facts: Any) -> dict[str, Any]:
    """`result`, or `error`: Jinja cannot catch an exception, and one dataset's must not stop the next."""
    try:
        return {"result": JOBS[job](subject, facts)}
    except ValueError as error:
        return {"error": " ".join(str(error).split())}
