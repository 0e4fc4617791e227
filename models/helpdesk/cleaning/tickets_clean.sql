{{ airlock.passed(ref('tickets_corrected')) }}
