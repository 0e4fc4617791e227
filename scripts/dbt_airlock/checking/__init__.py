"""Judging files outside a build, with the SQL that dbt compiled."""
