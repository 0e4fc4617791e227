"""A project's compiled nodes and rules, and running them on a private DuckDB with some tables swapped."""
