seeds:
  - name: weather_baseline
    description: The trusted years, as `airlock freeze weather` profiled them.
    config:
      meta:
        airlock:
          baseline:
            of: weather_hours
            where: year between 2010 and 2012
