models:
  - name: train
    description: Tickets created before the validation month.
    config: &published
      meta:
        airlock:
          publish: helpdesk
          order_by: [created_at, ticket_id]
          counts: {escalated: escalated_72h = 1}
    data_tests:
      - airlock.row_count:
          name: train_has_rows
          arguments: {min: 1}

  - name: valid
    description: Tickets of the validation month, for choosing a model.
    config: *published
    data_tests:
      - airlock.row_count:
          name: valid_has_rows
          arguments: {min: 1}
      - airlock.row_count:
          name: valid_has_enough_escalated
          arguments: {min: "{{ var('helpdesk_min_escalated') }}"}
          config: {where: escalated_72h = 1}

  - name: test
    description: The latest tickets, for the final score.
    config: *published
    data_tests:
      - airlock.row_count:
          name: test_has_rows
          arguments: {min: 1}
      - airlock.row_count:
          name: test_has_enough_escalated
          arguments: {min: "{{ var('helpdesk_min_escalated') }}"}
          config: {where: escalated_72h = 1}
