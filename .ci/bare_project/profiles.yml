bare:
  target: dev
  outputs:
    dev: {type: duckdb, path: bare.duckdb}
