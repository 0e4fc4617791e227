models:
  - name: weather_hours
    description: Every reading, with its time.
    config:
      meta:
        airlock: {key: [reading_no]}

  - name: weather_judged
    description: The days after the baseline. The var `weather_gate` says which rules hold a day; the others warn.
    config:
      meta:
        airlock:
          key: [reading_no]
          faults:
            kpa: {kind: scale, column: pres, by: 0.1}
            sentinel: {kind: sentinel, column: temp, value: -999, rows: 3}
            stuck: {kind: stuck, column: dewp}
            swap: {kind: swap, columns: [temp, dewp]}
            renamed: {kind: rename, column: cbwd, from: cv, to: calm}
            offset: {kind: offset, column: temp, by: 3, sweep: {from: 0, to: 20, step: 1}}
          model:
            target: pm25
            features: [hour, month, dewp, temp, pres, cbwd, iws, snow_hours, rain_hours]
    data_tests:
      - airlock.reconciles:
          name: hours_accounted_for
          arguments:
            source: ref('weather_hours')
            dropped: {used_for_the_baseline: year < 2013}
      - airlock.in_range:
          name: range_loose
          arguments:
            columns:
              dewp: {min: -60, max: 60}
              temp: {min: -60, max: 60}
              pres: {min: 900, max: 1100}
            mostly: "{{ var('weather_mostly') }}"
            on_fail: &loose >-
              {{ {'loose': 'hold_batch', 'strict': 'warn'}.get(var('weather_gate'), 'weather_gate: loose or strict') }}
      - airlock.within_baseline:
          name: range_strict
          arguments:
            baseline: ref('weather_baseline')
            columns: &sensors [dewp, temp, pres]
            mostly: "{{ var('weather_mostly') }}"
            on_fail: &strict "{{ 'hold_batch' if var('weather_gate') == 'strict' else 'warn' }}"
      - airlock.known_categories:
          name: category
          arguments: {baseline: ref('weather_baseline'), columns: [cbwd], on_fail: hold_batch}
      - airlock.holds:
          name: consistency
          arguments:
            expression: dewp <= temp
            reason: the dew point cannot be above the temperature
            on_fail: hold_batch
      - airlock.not_stuck:
          name: stuck_loose
          arguments: {columns: *sensors, min_distinct: 2, by_batch: true, on_fail: *loose}
      - airlock.not_stuck:
          name: stuck_strict
          arguments: {columns: *sensors, min_distinct: 3, by_batch: true, on_fail: *strict}
      - airlock.mean_shift:
          name: mean_loose
          arguments: {baseline: ref('weather_baseline'), columns: *sensors, max_z: 3, on_fail: *loose}
      - airlock.mean_shift:
          name: mean_strict
          arguments: {baseline: ref('weather_baseline'), columns: *sensors, max_z: 2, on_fail: *strict}
      - airlock.agrees_with:
          name: second_source
          description: The only rule here that can see a small steady error.
          arguments:
            column_name: temp
            to: ref('raw_weather_second')
            match_on: [year, month, day, hour]
            time: observed_at
            baseline: ref('weather_baseline')
            usual_where: year = 2013 and month >= 3
            since: "2014-01-01"
            window_days: "{{ var('weather_window_days') }}"
            threshold: "{{ var('weather_max_difference') }}"
            on_fail: warn
