"""The one schema of settings. It checks contracts, and the manual and the dbt package are written from it."""
