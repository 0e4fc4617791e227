name: airlock
version: "0.3.0"
config-version: 2
require-dbt-version: [">=1.11.0", "<2.0.0"]
profile: airlock

# The examples exist only under this project's own profile, so a project that installs the package gets none.
model-paths: ["{{ 'models' if target.profile_name == 'airlock' else 'none' }}"]
seed-paths: ["{{ 'seeds' if target.profile_name == 'airlock' else 'none' }}"]
test-paths: ["{{ 'tests' if target.profile_name == 'airlock' else 'none' }}"]
analysis-paths: ["{{ 'analyses' if target.profile_name == 'airlock' else 'none' }}"]
macro-paths: ["macros", "{{ 'example_macros' if target.profile_name == 'airlock' else 'none' }}"]
clean-targets: [target]

flags:
  send_anonymous_usage_stats: false

on-run-start:
  - "{{ airlock.start_of_run() }}"
on-run-end:
  - "{{ airlock.end_of_run(results) }}"

vars:
  helpdesk_exported_at: "2026-07-01 06:00:00"
  helpdesk_from: "2026-01-01"
  helpdesk_until: "2026-07-01"
  helpdesk_cents_until: "2026-02-01"
  helpdesk_valid_from: "2026-05-01"
  helpdesk_test_from: "2026-06-01"
  helpdesk_window_minutes: 4320
  helpdesk_history_days: 90
  helpdesk_set_aside_over_words: 10000
  # The contract's limits stand apart from the settings above, so that it notices when those go wrong.
  helpdesk_earliest_created_at: "2026-01-01"
  helpdesk_latest_created_at: "2026-06-28 06:00:00"
  helpdesk_max_words: 10000
  helpdesk_max_order_value: 2000
  helpdesk_min_rate: 0.05
  helpdesk_max_rate: 0.3
  helpdesk_min_escalated: 30

  orders_as_of: "2026-01-21"

  weather_gate: loose
  weather_mostly: 1
  weather_window_days: 14
  weather_max_difference: 0.75

seeds:
  airlock:
    helpdesk:
      +tags: [helpdesk]
    orders:
      +tags: [orders]
    weather:
      +tags: [weather]

models:
  airlock:
    +materialized: table
    helpdesk:
      +tags: [helpdesk]
    orders:
      +tags: [orders]
    weather:
      +tags: [weather]

# Fixtures need typed columns, which SQLite lacks. The logic that they test is the same on every engine.
unit_tests:
  airlock:
    +enabled: "{{ target.type != 'sqlite' }}"
