"""The dbt projects that the benchmark builds: Airlock's, and one with stock seeds and tests."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from dbt_airlock.contracts.scaffold import project as scaffold

from benchmark.peers.contract import RANGES, RATE, REQUIRED, TYPES, VALUES


def rule(kind: str, **arguments: Any) -> dict[str, Any]:
    return {f"airlock.{kind}": {"arguments": {key: value for key, value in arguments.items() if value is not None}}}


def ticket_rules(on_fail: str) -> list[Any]:
    return [
        rule("required", columns=REQUIRED, on_fail=on_fail),
        rule("unique_key", columns=["ticket_id"], on_fail=on_fail),
        *(rule("one_of", column_name=name, values=values, on_fail=on_fail) for name, values in VALUES.items()),
        *(
            rule("in_range", column_name=name, min=low, max=high, on_fail=on_fail)
            for name, (low, high) in RANGES.items()
        ),
        rule("rate_between", condition="escalated_72h = 1", min=RATE[0], max=RATE[1]),
    ]


def _write(path: Path, content: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False))


def empty_project(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(scaffold.TEMPLATE, folder)
    for path, source in scaffold.package_files().items():
        _write(folder / path, Path(source).read_text())
    return folder


def add_model(folder: Path, name: str, sql: str, rules: Sequence[Any], **settings: Any) -> None:
    model = {"name": name, "config": {"meta": {"airlock": settings}}, "data_tests": list(rules)}
    _write(folder / f"models/{name}.sql", sql)
    _write(folder / f"models/{name}.yml", {"models": [model]})


def add_baseline(folder: Path, name: str, of: str) -> None:
    seed = {"name": name, "config": {"meta": {"airlock": {"baseline": {"of": of}}}}}
    _write(folder / f"seeds/{name}.yml", {"seeds": [seed]})


def airlock_project(
    folder: Path, files: Sequence[Path], rules: Sequence[Any], types: Mapping[str, str] = TYPES, **settings: Any
) -> Path:
    """What `airlock init` makes, with these rules."""
    empty_project(folder)
    seed = {
        "name": "raw_tickets",
        "config": {"meta": {"airlock": {"files": list(map(str, files)), "key": list(types)[:1], **settings}}},
        "data_tests": ["airlock.matches_header", "airlock.parses", *rules],
        "columns": [{"name": name, "data_type": kind} for name, kind in types.items()],
    }
    _write(folder / "seeds/raw_tickets.yml", {"seeds": [seed]})
    _write(folder / "seeds/raw_tickets.csv", ",".join(types) + "\n")
    _write(folder / "models/tickets.sql", "{{ airlock.passed(ref('raw_tickets')) }}")
    published = {"publish": "tickets", "order_by": list(types)[:1], "max_set_aside": 1}
    published |= {} if "batch" in settings else {"partition_by": "_batch"}
    config = {"materialized": "view", "meta": {"airlock": published}}
    _write(folder / "models/tickets.yml", {"models": [{"name": "tickets", "config": config}]})
    return folder


def send(folder: Path, files: Sequence[Path]) -> None:
    (folder / "inbox").mkdir(exist_ok=True)
    for file in files:
        (folder / "inbox" / file.name).symlink_to(file)


def stock_project(folder: Path, file: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    flags = {"send_anonymous_usage_stats": False}
    configs = {"seeds": {"+column_types": TYPES}, "data_tests": {"+store_failures": True}}
    _write(
        folder / "dbt_project.yml",
        {"name": "stock", "profile": "stock", "flags": flags, **configs},
    )
    _write(
        folder / "profiles.yml",
        {"stock": {"target": "a", "outputs": {"a": {"type": "duckdb", "path": "warehouse.duckdb", "threads": 2}}}},
    )
    (folder / "seeds").mkdir()
    shutil.copyfile(file, folder / "seeds/tickets.csv")
    tickets = "{{ ref('tickets') }}"
    conditions = [
        " or ".join(f"{name} is null" for name in REQUIRED),
        f"ticket_id in (select ticket_id from {tickets} group by 1 having count(*) > 1)",
        *(f"{name} not in {tuple(values)}" for name, values in VALUES.items()),
        *(f"{name} < '{low}'" + f" or {name} > '{high}'" * (high is not None) for name, (low, high) in RANGES.items()),
        f"(select avg(escalated_72h::int) not between {RATE[0]} and {RATE[1]} from {tickets})",
    ]
    for number, condition in enumerate(conditions):
        _write(folder / f"tests/rule_{number}.sql", f"select * from {tickets} where {condition}")
    return folder
