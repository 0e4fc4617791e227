models:
  - name: tickets_model
    description: One row for each ticket whose 72 hours had ended at the export, as it looked when created.
    config:
      meta:
        airlock:
          publish: helpdesk
          order_by: [created_at, ticket_id]
          key: [ticket_id]
          features: {as_of: created_at, key: [ticket_id], labels: [escalated_72h]}
          counts: {escalated: escalated_72h = 1}
          source: A help desk's export of customers, tickets and outcomes. The shipped sample is made up.
          licence: MIT for the shipped sample. Any other export keeps its own.
          limitations:
            - Segment and region are the customer's at the export, not at the ticket.
            - Tickets from before the period are unknown, so prior_tickets_90d is too low in its first 90 days.
    data_tests:
      - airlock.has_columns: {name: agreed_columns}
      - airlock.never_columns:
          name: no_later_knowledge
          description: These are only known after a ticket is created, so they would leak the target.
          arguments: {columns: [priority_now, first_reply_minutes, closed_at]}
      - airlock.required:
          name: tickets_complete
          arguments:
            columns:
              [ticket_id, created_at, channel, team, priority, segment, region, word_count,
               prior_tickets_90d, created_hour, escalated_72h]
      - airlock.unique_key:
          name: ticket_id_unique
          arguments: {columns: [ticket_id]}
      - airlock.rate_between:
          name: escalation_rate
          description: It stands here, not on the splits, so that it still reports when they are skipped.
          arguments:
            condition: escalated_72h = 1
            min: "{{ var('helpdesk_min_rate') }}"
            max: "{{ var('helpdesk_max_rate') }}"
            group_by: "{{ helpdesk_split() }}"
      - airlock.reconciles:
          name: tickets_model_reconcile
          arguments:
            source: ref('ticket_features')
            dropped:
              too_recent_for_a_label: not window_has_ended
      - airlock.splits_cover:
          name: splits_cover
          arguments:
            splits: &splits [ref('train'), ref('valid'), ref('test')]
      - airlock.splits_disjoint:
          name: splits_disjoint
          arguments: {splits: *splits, key: [ticket_id]}
      - airlock.splits_in_time_order:
          name: splits_in_time_order
          arguments: {splits: *splits, time: created_at}
    columns:
      - name: ticket_id
        data_type: text
        description: The ticket's id.
      - name: customer_id
        data_type: text
        description: Missing for a guest.
      - name: created_at
        data_type: timestamp
        description: When the ticket was created.
        data_tests:
          - airlock.in_range:
              name: created_at_in_range
              arguments:
                min: "{{ var('helpdesk_earliest_created_at') }}"
                max: "{{ var('helpdesk_latest_created_at') }}"
      - name: channel
        data_type: text
        description: How the customer got in touch.
        data_tests:
          - airlock.one_of:
              name: channel_known
              arguments: {values: [email, chat, phone, web_form, unknown]}
      - name: team
        data_type: text
        description: The team that the ticket went to.
        data_tests:
          - airlock.one_of:
              name: team_known
              arguments: {values: [delivery, returns, payment, warranty, account]}
      - name: priority
        data_type: integer
        description: The priority at creation.
        data_tests:
          - airlock.in_range:
              name: priority_in_range
              arguments: {min: 1, max: 3}
      - name: segment
        data_type: text
        description: The customer's segment; guest with no customer, unknown where the customer is gone.
        data_tests:
          - airlock.one_of:
              name: segment_known
              arguments: {values: [home, trade, business, guest, unknown]}
      - name: region
        data_type: text
        description: The customer's region.
        data_tests:
          - airlock.one_of:
              name: region_known
              arguments: {values: [north, south, east, west, unknown]}
      - name: order_value
        data_type: decimal(12,2)
        description: The value of the order in question, if there is one and it is known.
        data_tests:
          - airlock.in_range:
              name: order_value_in_range
              arguments: {min: 0, max: "{{ var('helpdesk_max_order_value') }}"}
      - name: word_count
        data_type: integer
        description: Words in the customer's message.
        data_tests:
          - airlock.in_range:
              name: word_count_in_range
              arguments: {min: 0, max: "{{ var('helpdesk_max_words') }}"}
      - name: customer_tenure_days
        data_type: integer
        description: Whole days since the customer joined.
        data_tests:
          - airlock.in_range:
              name: customer_tenure_days_in_range
              arguments: {min: 0}
      - name: prior_tickets_90d
        data_type: integer
        description: The customer's clean tickets in the 90 days before this one; 0 for a guest.
        data_tests:
          - airlock.in_range:
              name: prior_tickets_90d_in_range
              arguments: {min: 0}
      - name: created_hour
        data_type: integer
        description: The hour of created_at.
        data_tests:
          - airlock.in_range:
              name: created_hour_in_range
              arguments: {min: 0, max: 23}
      - name: escalated_72h
        data_type: integer
        description: The target. 1 if the ticket was escalated at most 72 hours after it was created.
        data_tests:
          - airlock.one_of:
              name: escalated_72h_known
              arguments: {values: [0, 1]}
          - airlock.no_giveaway: {name: escalated_72h_not_given_away}
