{{ airlock.passed(ref('items')) }}
