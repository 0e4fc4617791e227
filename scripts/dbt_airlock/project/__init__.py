"""Running dbt on a user's project, as it is or on a scratch copy of its warehouse."""
