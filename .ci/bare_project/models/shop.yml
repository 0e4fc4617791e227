models:
  - name: items
    config: {meta: {airlock: {key: [id]}}}
    data_tests:
      - airlock.in_range: {arguments: {column_name: id, min: 0, on_fail: set_aside}}
  - name: orders
    config: {meta: {airlock: {publish: shop}}}
