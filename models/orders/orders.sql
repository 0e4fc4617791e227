{{ airlock.passed(ref('raw_orders')) }}
