models:
  - name: outcomes_selected
    description: The outcomes of the selected tickets.
    data_tests:
      - airlock.reconciles:
          name: outcomes_selected_reconcile
          arguments:
            source: ref('raw_outcomes')
            dropped:
              ticket_does_not_exist: ticket_id not in (select ticket_id from {{ ref('raw_tickets') }})
              ticket_not_selected: ticket_id not in (select ticket_id from {{ ref('tickets_selected') }})

  - name: outcomes_unique
    description: One outcome, the one with the lowest id, for each ticket, time and status.
    data_tests:
      - airlock.reconciles:
          name: outcomes_unique_reconcile
          arguments:
            source: ref('outcomes_selected')
            dropped:
              repeated: >-
                row_number() over (
                  partition by ticket_id, recorded_at, status order by length(outcome_id), outcome_id, _row_id
                ) > 1

  - name: outcomes_clean
    description: The outcomes of the clean tickets.
    data_tests:
      - airlock.reconciles:
          name: outcomes_clean_reconcile
          arguments:
            source: ref('outcomes_unique')
            dropped:
              ticket_set_aside: ticket_id not in (select ticket_id from {{ ref('tickets_clean') }})
