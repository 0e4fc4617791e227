"""An adapter that Airlock does not know, to try the way of adding one. It talks to PostgreSQL."""

from dataclasses import dataclass
from pathlib import Path

from dbt.adapters.base import AdapterPlugin
from dbt.adapters.postgres import PostgresAdapter, PostgresConnectionManager, PostgresCredentials


@dataclass
class Credentials(PostgresCredentials):
    @property
    def type(self):
        return "mallard"


class Connections(PostgresConnectionManager):
    TYPE = "mallard"


class MallardAdapter(PostgresAdapter):
    ConnectionManager = Connections


Plugin = AdapterPlugin(MallardAdapter, Credentials, str(Path(__file__).parent), dependencies=["postgres"])
