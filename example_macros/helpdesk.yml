macros:
  - {name: helpdesk_split, description: "SQL for the split that a ticket belongs to: train, valid or test."}
  - {name: helpdesk_in_period, description: SQL for whether a ticket was created in the period that the dataset covers.}
