seeds:
  - name: raw_outcomes
    description: What happened to tickets, one row an event.
    config:
      meta:
        airlock: {key: [outcome_id], known_at: recorded_at}
    data_tests:
      - airlock.matches_header: {name: raw_outcomes_header}
      - airlock.parses: {name: raw_outcomes_parse}
      - airlock.required:
          name: raw_outcomes_complete
          arguments: {columns: [outcome_id, ticket_id, recorded_at, status]}
    columns:
      - {name: outcome_id, data_type: text}
      - {name: ticket_id, data_type: text}
      - {name: recorded_at, data_type: timestamp}
      - name: status
        data_type: text
        data_tests:
          # A respelled "escalated" would turn targets to 0 without a sound.
          - airlock.one_of:
              name: raw_outcomes_known_status
              arguments: {values: [resolved, escalated, reopened]}
      - {name: resolution_code, data_type: text}
      - {name: csat, data_type: integer}
