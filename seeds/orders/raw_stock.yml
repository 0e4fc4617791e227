seeds:
  - name: raw_stock
    description: The shop's whole stock, counted each Sunday. The latest count that passes is the table.
    config:
      meta:
        airlock:
          files: samples/orders/stock/*.csv
          mode: snapshot
          period: "%Y-%m-%d"
          key: [sku]
    data_tests:
      - airlock.matches_header:
          name: stock_header
          arguments: {on_fail: hold_batch}
      - airlock.parses:
          name: stock_parse
          arguments: {on_fail: hold_batch}
      - airlock.unique_key:
          name: sku_unique
          arguments: {columns: [sku], on_fail: hold_batch}
      - airlock.in_range:
          name: on_hand_in_range
          arguments: {column_name: on_hand, min: 0, on_fail: hold_batch}
      - airlock.arrives:
          name: stock_arrives
          arguments: {every: week, due: 1 day, as_of: "{{ var('orders_as_of') }}"}
    columns:
      - {name: sku, data_type: text}
      - {name: on_hand, data_type: integer}
