name: dbt_mallard
config-version: 2
