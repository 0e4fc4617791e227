"""The warehouses that Python loads files into. DuckDB reads the files for all of them."""
