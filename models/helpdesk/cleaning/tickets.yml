models:
  - name: tickets_selected
    description: Tickets created in the period that the dataset covers.
    data_tests:
      - airlock.reconciles:
          name: tickets_selected_reconcile
          arguments:
            source: ref('raw_tickets')
            dropped:
              outside_period: "not {{ helpdesk_in_period() }}"

  - name: tickets_unique
    description: The selected tickets without exact repeats.
    data_tests:
      - airlock.unique_key:
          name: one_row_for_each_ticket
          description: Two different rows for one ticket need a person to say which is right.
          arguments: {columns: [ticket_id]}
      - airlock.reconciles:
          name: tickets_unique_reconcile
          arguments:
            source: ref('tickets_selected')
            dropped:
              repeated: row_number() over (partition by ticket_id order by _row_id) > 1

  - name: tickets_corrected
    description: Tickets with their customer, each corrected value beside the original.
    config:
      meta:
        airlock:
          key: [ticket_id]
          counts:
            channel_respelled: channel <> channel_raw
            order_value_from_cents: order_value <> order_value_raw
            order_value_unknown: order_value_raw = -1
    columns:
      - name: word_count
        data_tests:
          - airlock.in_range:
              name: word_count_above_limit
              description: So long a ticket is a pasted log, not a customer's message.
              arguments: {max: "{{ var('helpdesk_set_aside_over_words') }}", on_fail: set_aside}

  - name: tickets_clean
    description: The corrected tickets that were not set aside.
    data_tests:
      - airlock.reconciles:
          name: tickets_clean_reconcile
          arguments: {source: ref('tickets_unique')}
