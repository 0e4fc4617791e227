"""What `import dbt_airlock` offers."""
