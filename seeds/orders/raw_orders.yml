seeds:
  - name: raw_orders
    description: A shop's orders, one file a week. A bad week is held, and the others go on.
    config:
      meta:
        airlock:
          files: samples/orders/weekly/*.csv
          key: [order_id]
    data_tests:
      - airlock.matches_header:
          name: orders_header
          arguments: {on_fail: hold_batch}
      - airlock.parses:
          name: orders_parse
          arguments: {on_fail: hold_batch}
      - airlock.required:
          name: orders_complete
          arguments: {columns: [order_id, customer_id, ordered_on, quantity, amount], on_fail: hold_batch}
      - airlock.unique_key:
          name: order_id_unique
          arguments: {columns: [order_id]}
      - airlock.median_ratio:
          name: amount_keeps_its_unit
          arguments: {baseline: ref('orders_baseline'), columns: [amount], by_batch: true, on_fail: warn}
    columns:
      - {name: order_id, data_type: text}
      - {name: customer_id, data_type: text}
      - {name: ordered_on, data_type: date}
      - name: country
        data_type: text
        data_tests:
          - airlock.matches:
              name: country_is_a_code
              arguments: {pattern: "[A-Z]{2}", on_fail: warn}
      - name: quantity
        data_type: integer
        data_tests:
          - airlock.in_range:
              name: quantity_in_range
              arguments: {min: 1, on_fail: set_aside}
      - name: amount
        data_type: decimal(12,2)
        data_tests:
          - airlock.in_range:
              name: amount_in_range
              arguments: {min: 0, max: 2000, on_fail: set_aside}
      - name: coupon
        data_type: text
        config:
          meta:
            airlock: {optional: true}
