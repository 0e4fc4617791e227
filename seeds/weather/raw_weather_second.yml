seeds:
  - name: raw_weather_second
    description: Hourly readings at a station nearby. Only its temperature is used.
    config:
      meta:
        airlock:
          missing: [NA]
    data_tests:
      - airlock.matches_header: {name: second_header}
      - airlock.parses: {name: second_parse}
      - airlock.unique_key:
          name: one_second_reading_an_hour
          arguments: {columns: [year, month, day, hour]}
    columns:
      - {name: reading_no, data_type: integer, config: {meta: {airlock: {header: "No"}}}}
      - {name: year, data_type: integer}
      - {name: month, data_type: integer}
      - {name: day, data_type: integer}
      - {name: hour, data_type: integer}
      - {name: pm25, data_type: double, config: {meta: {airlock: {header: PM2.5}}}}
      - {name: pm10, data_type: double}
      - {name: so2, data_type: double}
      - {name: no2, data_type: double}
      - {name: co, data_type: double}
      - {name: o3, data_type: double}
      - {name: temp, data_type: double}
      - {name: pres, data_type: double}
      - {name: dewp, data_type: double}
      - {name: rain, data_type: double}
      - {name: wd, data_type: text}
      - {name: wspm, data_type: double}
      - {name: station, data_type: text}
