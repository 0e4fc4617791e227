airlock:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: warehouse.duckdb
      threads: 2
      config_options:
        autoinstall_known_extensions: false
      settings:
        TimeZone: UTC
      plugins:
        - module: dbt_airlock.plugin

    sqlite:
      type: sqlite
      threads: 1
      database: warehouse
      schema: main
      schemas_and_paths: {main: warehouse.sqlite}
      schema_directory: .

    postgres:
      type: postgres
      threads: 2
      host: "{{ env_var('PGHOST', 'localhost') }}"
      port: "{{ env_var('PGPORT', '5432') | int }}"
      user: "{{ env_var('PGUSER', 'airlock') }}"
      password: "{{ env_var('DBT_ENV_SECRET_PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE', 'airlock') }}"
      schema: "{{ env_var('AIRLOCK_SCHEMA', 'airlock') }}"

    spark:
      type: spark
      method: session
      host: unused
      threads: 2
      schema: "{{ env_var('AIRLOCK_SCHEMA', 'airlock') }}"
      server_side_parameters:
        spark.master: "{{ env_var('SPARK_MASTER', 'local[*]') }}"
        spark.sql.session.timeZone: UTC
        spark.sql.shuffle.partitions: "{{ env_var('SPARK_SHUFFLE_PARTITIONS', '2') }}"
        spark.ui.enabled: "false"
        spark.ui.showConsoleProgress: "false"
