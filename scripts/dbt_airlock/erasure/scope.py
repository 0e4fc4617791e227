"""Where a dataset's rows may be, as the dbt package describes it."""

from dbt_airlock import sql
from dbt_airlock.messages import Message
from dbt_airlock.read.request import SeedRequest


class Place(Message):
    schema_name: str
    name: str

    @property
    def relation(self) -> str:
        return f"{sql.identifier(self.schema_name)}.{sql.identifier(self.name)}"

    def __str__(self) -> str:
        return f"{self.schema_name}.{self.name}"


class Scope(Message):
    datasets: list[str]
    seeds: list[SeedRequest]
    unloaded: list[str]
    """The names of those that this warehouse has never loaded."""
    tables: list[Place]
    """Models, and seeds that dbt loads itself. Parents come first."""
    project: list[Place]
    """Every table that the project builds or reads."""
    staged: list[Place]
    """Copies that a killed publication may have left."""
    published: list[Place]
    published_models: list[str]
    lasting: list[Place]
    """Models that a build does not make anew."""
    stored_failures: list[Place]
    sources: list[str]
    ledger_places: dict[str, Place]
    past_rules: list[str]
    layouts: list[str]
    """How the `layout` of each table's rows in `passages` starts."""
    lineage: dict[str, frozenset[str]]
    """By a table's name or alias, the names of the loaded seeds that it is built from."""

    def seeds_of(self, table: str) -> frozenset[str]:
        """A table that is no longer in the project may have come from any."""
        return self.lineage.get(table, frozenset().union(*self.lineage.values()))

    def has_name_of_past_rule(self, place: Place) -> bool:
        """dbt leaves the stored failures of a rule that was renamed or removed, and shortens a long name."""
        start, _, ending = place.name.rpartition("_")
        is_named_so = any(
            rule == place.name or (len(ending) == 32 and rule.startswith(start)) for rule in self.past_rules
        )
        is_among_failures = any(place.schema_name == each.schema_name for each in self.stored_failures)
        return is_named_so and is_among_failures and place not in self.project

    @property
    def ledger(self) -> dict[str, str]:
        return {name: place.relation for name, place in self.ledger_places.items()}

    @property
    def seed_places(self) -> list[Place]:
        return [Place(schema_name=seed.schema_name, name=seed.name) for seed in self.seeds]

    @property
    def of_datasets(self) -> str:
        """A condition on the ledger's rows."""
        return f"dataset in ({sql.literals(self.datasets)})"
