seeds:
  - name: raw_weather
    description: Hourly readings at an airport. Each day is a batch.
    config:
      meta:
        airlock:
          batch: printf('%04d-%02d-%02d', year, month, day)
          missing: [NA]
    data_tests:
      - airlock.matches_header: {name: weather_header}
      - airlock.parses: {name: weather_parse}
      - airlock.required:
          name: weather_complete
          arguments: {columns: [reading_no, year, month, day, hour]}
      - airlock.unique_key:
          name: one_reading_an_hour
          arguments: {columns: [year, month, day, hour]}
    columns:
      - {name: reading_no, data_type: integer, config: {meta: {airlock: {header: "No"}}}}
      - {name: year, data_type: integer}
      - {name: month, data_type: integer}
      - {name: day, data_type: integer}
      - {name: hour, data_type: integer}
      - {name: pm25, data_type: double, config: {meta: {airlock: {header: pm2.5}}}}
      - {name: dewp, data_type: double}
      - {name: temp, data_type: double}
      - {name: pres, data_type: double}
      - {name: cbwd, data_type: text}
      - {name: iws, data_type: double}
      - {name: snow_hours, data_type: integer, config: {meta: {airlock: {header: Is}}}}
      - {name: rain_hours, data_type: integer, config: {meta: {airlock: {header: Ir}}}}
