name: guarded
version: "1.0.0"
config-version: 2
profile: guarded

clean-targets: [target]

flags:
  send_anonymous_usage_stats: false

models:
  guarded:
    +materialized: table
