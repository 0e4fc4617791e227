{# The ledger: what each run found, as rows. Its tables are made by the hooks and not by models, so that no dbt
   command drops or rebuilds them. They are only ever appended to. #}

{% macro _ledger_format() %}
    {{ return(2) }}
{% endmacro %}

{# Each table's columns, after run_id, recorded_at and dataset. They are text unless typed here. `inlined_hash` is
   no longer filled. One row for each:
     runs             Run and dataset, with the gate's decision and the report.
     nodes            Table or rule of a dataset.
     edges            Dependency of one node on another.
     builds           Table or unit test that a run set out to build, with the outcome.
     starts           Table or rule that a run was about to work on. Order these and `ends` by `tick`.
     sources          Source that rules were about to judge, with a hash of its rows.
     ends             Start whose run ended. A start without one was killed, or is still going.
     passages         Row above an incremental model or a snapshot, when first seen and whenever it is kept out or let in.
     steps            Table that was built or judged.
     results          Rule in a run, whether or not it passed.
     rule_sql         Compiled SQL of a rule or a model.
     quarantine_rows  Failing row, stored once by the first run that found it.
     quarantine_sets  Run, rule and batch with failures, naming the run that stored those.
     measurements     Figure that a rule measured, with its limits.
     batches          Batch in a run.
     holds            Held batch, with a hash of its rows.
     files            File that a run loaded, with its `fate`, such as `used` or `held`.
     problems         Reason for which a dataset stopped.
     publications     Table that was published or retired. This is how Airlock knows its own.
     inputs           File that a publication was made from.
     interventions    Rollback, end of a rollback, or erasure. #}
{% macro _ledger_tables() %}
    {{ return({
        'runs': ['format_version integer', 'command', 'status', 'outcome', 'version', 'fingerprint', 'report'],
        'nodes': ['node_id', 'name', 'kind', 'materialized', 'schema_name', 'alias', 'is_published boolean',
                  'is_loaded boolean', 'has_files boolean', 'subject_id', 'rule_type', 'keeps_rows_out boolean',
                  'must_run boolean', 'mode', 'max_shrink double'],
        'edges': ['node_id', 'parent_id', 'is_direct boolean', 'reads_unfiltered boolean', 'leaked_rows integer'],
        'builds': ['node_id', 'name', 'kind', 'status', 'message', 'is_trial boolean', 'was_loaded boolean'],
        'starts': ['tick integer', 'target_schema', 'node_id', 'code_hash', 'is_trial boolean', 'is_anew boolean'],
        'sources': ['relation', 'content'],
        'ends': ['tick integer', 'node_id', 'relation', 'status', 'failures integer', 'message', 'was_loaded boolean',
                 'sql_hash', 'inlined_hash', 'contents', 'rows_since'],
        'passages': ['layout', 'row_hash', 'tick integer', 'is_out boolean'],
        'steps': ['node_id', 'table_name', 'row_count integer', 'held integer', 'set_aside integer', 'superseded integer',
                  'message'],
        'results': ['rule', 'rule_id', 'rule_type', 'table_name', 'action', 'status', 'failures integer',
                    'rows_examined integer', 'message', 'is_trial boolean', 'sql_hash'],
        'rule_sql': ['sql_hash', 'compiled_sql'],
        'quarantine_rows': ['rule', 'rule_id', 'action', 'table_name', 'batch', 'file', 'line integer', 'row_key',
                            'column_name', 'value', 'reason', 'is_cause boolean', 'row_json'],
        'quarantine_sets': ['rule_id', 'batch', 'content', 'first_run_id'],
        'measurements': ['rule', 'rule_id', 'batch', 'column_name', 'label', 'measure', 'measured double',
                         'min_allowed double', 'max_allowed double', 'outcome', 'note'],
        'batches': ['table_name', 'batch', 'row_count integer', 'is_held boolean'],
        'holds': ['table_name', 'batch', 'content'],
        'files': ['seed', 'file', 'origin', 'sha256', 'row_count integer', 'fate', 'passed integer', 'live integer',
                  'order_key', 'period', 'profile'],
        'problems': ['reason', 'subject', 'message'],
        'publications': ['table_name', 'state', 'version', 'column_names', 'target_schema', 'schema_name', 'alias'],
        'inputs': ['seed', 'file', 'origin', 'sha256', 'row_count integer'],
        'interventions': ['command', 'version', 'reason', 'receipt'],
    }) }}
{% endmacro %}

{# A table or view of the ledger. #}
{% macro audit_table(name) %}
    {% set plain = airlock._in_schema('audit', name) %}
    {{ return(airlock._ledger_place(plain, airlock._relations_beside(plain)) if execute else plain) }}
{% endmacro %}

{# A ledger table has its plain name, unless it has stepped aside for something of the user's. #}
{% macro _ledger_place(plain, existing) %}
    {% set aside = 'airlock_' ~ plain.identifier %}
    {{ return(plain.replace_path(identifier=aside) if aside in existing else plain) }}
{% endmacro %}

{# Each table and view of the ledger by its plain name, whether or not it exists. #}
{% macro _ledger_places(schema, existing) %}
    {% set ledger = {} %}
    {% for name in airlock._ledger_tables() | list + ['quarantine', 'quarantine_open'] %}
        {% do ledger.update({name: airlock._ledger_place(schema.replace_path(identifier=name), existing)}) %}
    {% endfor %}
    {{ return(ledger) }}
{% endmacro %}

{# The ledger for reading; none if no run is recorded in it, or if it is of a format without the table that is needed. #}
{% macro _ledger_if_any(needing='runs') %}
    {{ return(airlock._ledger_in(airlock._in_schema('audit', 'any'), needing)) }}
{% endmacro %}

{% macro _ledger_in(schema, needing) %}
    {% set existing = airlock._relations_beside(schema) %}
    {% set ledger = airlock._ledger_places(schema, existing) %}
    {{ return(ledger if airlock._is_ledger_table(ledger[needing], needing, existing) else none) }}
{% endmacro %}

{% macro _ledger_columns(name) %}
    {% set columns = ['run_id', 'recorded_at', 'dataset'] %}
    {% for column in airlock._ledger_tables()[name] %}
        {% do columns.append(column.split() | first) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{% macro _is_ledger_table(relation, name, existing, kind='table') %}
    {{ return(existing.get(relation.identifier) == kind
        and airlock._column_names(relation) == airlock._ledger_columns(name)) }}
{% endmacro %}
