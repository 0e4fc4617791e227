models:
  - name: ticket_features
    description: Every clean ticket with what was known when it was created, and its target so far.

unit_tests:
  - name: escalation_counts_up_to_exactly_72_hours
    model: ticket_features
    overrides: &fixed_settings
      vars:
        helpdesk_window_minutes: 4320
        helpdesk_history_days: 90
        helpdesk_exported_at: "2026-07-01 06:00:00"
    given:
      - input: ref('tickets_clean')
        rows:
          - {ticket_id: on_the_limit, created_at: "2026-03-01 10:00:00"}
          - {ticket_id: a_second_late, created_at: "2026-03-01 10:00:00"}
          - {ticket_id: twice, created_at: "2026-03-01 10:00:00"}
          - {ticket_id: resolved, created_at: "2026-03-01 10:00:00"}
      - input: ref('outcomes_clean')
        rows:
          - {ticket_id: on_the_limit, status: escalated, recorded_at: "2026-03-04 10:00:00"}
          - {ticket_id: a_second_late, status: escalated, recorded_at: "2026-03-04 10:00:01"}
          - {ticket_id: twice, status: escalated, recorded_at: "2026-03-09 10:00:00"}
          - {ticket_id: twice, status: escalated, recorded_at: "2026-03-02 10:00:00"}
          - {ticket_id: resolved, status: resolved, recorded_at: "2026-03-01 11:00:00"}
    expect:
      rows:
        - {ticket_id: on_the_limit, escalated_72h: 1}
        - {ticket_id: a_second_late, escalated_72h: 0}
        - {ticket_id: twice, escalated_72h: 1}
        - {ticket_id: resolved, escalated_72h: 0}

  - name: history_runs_from_90_days_before_to_just_before
    model: ticket_features
    overrides: *fixed_settings
    given:
      - input: ref('tickets_clean')
        rows:
          - {ticket_id: too_old, customer_id: ann, created_at: "2026-01-01 11:59:59"}
          - {ticket_id: just_90_days, customer_id: ann, created_at: "2026-01-01 12:00:00"}
          - {ticket_id: twin_1, customer_id: ann, created_at: "2026-04-01 12:00:00"}
          - {ticket_id: twin_2, customer_id: ann, created_at: "2026-04-01 12:00:00"}
          - {ticket_id: someone_else, customer_id: bo, created_at: "2026-03-01 12:00:00"}
          - {ticket_id: guest_1, created_at: "2026-03-01 12:00:00"}
          - {ticket_id: guest_2, created_at: "2026-03-02 12:00:00"}
      - input: ref('outcomes_clean')
        rows: []
    expect:
      rows:
        - {ticket_id: too_old, prior_tickets_90d: 0}
        - {ticket_id: just_90_days, prior_tickets_90d: 1}
        - {ticket_id: twin_1, prior_tickets_90d: 1}
        - {ticket_id: twin_2, prior_tickets_90d: 1}
        - {ticket_id: someone_else, prior_tickets_90d: 0}
        - {ticket_id: guest_1, prior_tickets_90d: 0}
        - {ticket_id: guest_2, prior_tickets_90d: 0}

  - name: window_must_have_ended_at_the_export
    model: ticket_features
    overrides: *fixed_settings
    given:
      - input: ref('tickets_clean')
        rows:
          - {ticket_id: just_ended, created_at: "2026-06-28 06:00:00", joined_on: "2026-06-27"}
          - {ticket_id: still_open, created_at: "2026-06-28 06:00:01", joined_on: "2026-06-28"}
      - input: ref('outcomes_clean')
        rows: []
    expect:
      rows:
        - {ticket_id: just_ended, window_has_ended: true, customer_tenure_days: 1, created_hour: 6}
        - {ticket_id: still_open, window_has_ended: false, customer_tenure_days: 0, created_hour: 6}
