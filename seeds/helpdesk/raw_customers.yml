seeds:
  - name: raw_customers
    description: The help desk's current customers, one row each. A customer who left is not listed.
    config:
      meta:
        airlock: {key: [customer_id]}
    data_tests:
      - airlock.matches_header: {name: raw_customers_header}
      - airlock.parses: {name: raw_customers_parse}
      - airlock.required:
          name: raw_customers_complete
          arguments: {columns: [customer_id, segment, joined_on]}
      - airlock.unique_key:
          name: raw_customers_unique
          arguments: {columns: [customer_id]}
    columns:
      - {name: customer_id, data_type: text}
      - {name: segment, data_type: text}
      - {name: region, data_type: text}
      - {name: joined_on, data_type: date}
