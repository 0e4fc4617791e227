"""Profile the data that a dataset's baselines declare as trusted, and write those seeds."""

from argparse import ArgumentParser, Namespace

from dbt_airlock.baseline.freeze import freeze
from dbt_airlock.cli.output import add_json_option, show
from dbt_airlock.cli.project_options import add_project_options, dbt_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET")
    add_json_option(parser)
    add_project_options(parser)


def run(given: Namespace) -> int:
    dbt = dbt_of(given)
    lines, findings = [], []
    for frozen in freeze(dbt, given.dataset):
        path = frozen.path.relative_to(dbt.folder) if frozen.path.is_relative_to(dbt.folder) else frozen.path
        rows, batches, roles = int(frozen.fact("rows")[""]), int(frozen.fact("batches")[""]), frozen.fact("role")
        findings.append({"path": path, "changed": frozen.changed, "rows": rows, "batches": batches, "roles": roles})
        ending = "Review and commit it." if frozen.changed else "It is unchanged."
        lines.append(f"Froze {rows} rows in {batches} batches to {path}. {ending}")
        for role in sorted(set(roles.values())):
            lines.append(f"  {role}: {', '.join(name for name in roles if roles[name] == role)}")
    show(given, {"baselines": findings}, "\n".join(lines))
    return 0
