packages:
  - local: vendor/airlock
