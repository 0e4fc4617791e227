guarded:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: warehouse.duckdb
      threads: 2
      config_options:
        autoinstall_known_extensions: false
        # Larger jobs spill to disk.
        memory_limit: "{{ env_var('AIRLOCK_MEMORY_LIMIT', '640MB') }}"
      settings:
        TimeZone: UTC
      plugins:
        - module: dbt_airlock.plugin
