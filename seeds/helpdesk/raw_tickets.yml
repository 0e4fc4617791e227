seeds:
  - name: raw_tickets
    description: Tickets as exported, with repeats, odd spellings and values that were only known later.
    config:
      meta:
        airlock:
          key: [ticket_id]
          known_at: created_at
          known_later:
            first_reply_minutes: created_at + to_minutes(first_reply_minutes)
            priority_now: closed_at
            closed_at: closed_at
    data_tests:
      - airlock.matches_header: {name: raw_tickets_header}
      - airlock.parses: {name: raw_tickets_parse}
      - airlock.required:
          name: raw_tickets_complete
          arguments: {columns: [ticket_id, created_at]}
    columns:
      - {name: ticket_id, data_type: text}
      - {name: customer_id, data_type: text}
      - {name: created_at, data_type: timestamp}
      - {name: channel, data_type: text}
      - {name: team, data_type: text}
      - {name: priority, data_type: integer}
      - {name: order_value, data_type: "decimal(12,2)"}
      - {name: word_count, data_type: integer}
      - {name: first_reply_minutes, data_type: integer}
      - {name: priority_now, data_type: integer}
      - {name: closed_at, data_type: timestamp}
