"""What the dbt package asks of Python, and what it answers to the `airlock` command."""
