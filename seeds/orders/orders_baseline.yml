seeds:
  - name: orders_baseline
    description: The first three weeks, as `airlock freeze orders` profiled them.
    config:
      meta:
        airlock:
          baseline:
            of: raw_orders
            where: ordered_on < '2026-01-19'
