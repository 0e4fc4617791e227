models:
  - name: weather
    description: One row for each hour of the judged days that were not held.
    config:
      meta:
        airlock:
          publish: weather
          order_by: [observed_at]
          held: warn
          source: Hourly readings in the layout of UCI's Beijing PM2.5 data. The shipped sample is made up.
          licence: MIT for the shipped sample. For the real data, see its page at UCI.
          limitations: A steady error of a few degrees passes the gate; only second_source warns of it.
    columns:
      - {name: observed_at, description: "The hour, in local time."}
      - {name: reading_no, description: The reading's number in the export.}
      - {name: year, description: The year of observed_at.}
      - {name: month, description: The month of observed_at.}
      - {name: day, description: The day of the month of observed_at.}
      - {name: hour, description: The hour of observed_at.}
      - {name: pm25, description: "Fine dust, in micrograms a cubic metre, where measured."}
      - {name: dewp, description: "The dew point, in degrees Celsius."}
      - {name: temp, description: "The temperature, in degrees Celsius."}
      - {name: pres, description: "The air pressure, in hectopascals."}
      - {name: cbwd, description: The wind's direction; cv is calm and variable.}
      - {name: iws, description: "The wind speed, summed while its direction stays the same."}
      - {name: snow_hours, description: Hours of snow so far.}
      - {name: rain_hours, description: Hours of rain so far.}
