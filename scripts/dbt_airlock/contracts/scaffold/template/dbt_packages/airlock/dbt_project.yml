# Points dbt at vendor/airlock, so that a fresh clone builds without `dbt deps`.
name: airlock
config-version: 2
macro-paths: [../../vendor/airlock/macros]
on-run-start:
  - "{{ airlock.start_of_run() }}"
on-run-end:
  - "{{ airlock.end_of_run(results) }}"
