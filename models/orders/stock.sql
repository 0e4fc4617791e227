{{ airlock.passed(ref('raw_stock')) }}
