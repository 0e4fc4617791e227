type: mallard
threads: 2
host: "{{ env_var('PGHOST') }}"
port: "{{ env_var('PGPORT') | int }}"
user: "{{ env_var('PGUSER') }}"
password: ""
dbname: "{{ env_var('PGDATABASE') }}"
schema: "{{ env_var('AIRLOCK_SCHEMA') }}"
