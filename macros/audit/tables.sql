{# The audit tables are made by the hook, not by models, so that no dbt command drops or rebuilds them. #}

{% macro _audit_format() %}
    {{ return(1) }}
{% endmacro %}

{# Each table's columns, after run_id, recorded_at and dataset. They are text unless typed here. #}
{% macro _audit_tables() %}
    {{ return({
        'runs': ['format_version integer', 'command', 'status', 'outcome', 'version', 'fingerprint', 'report'],
        'results': ['rule', 'rule_id', 'rule_type', 'table_name', 'action', 'status', 'failures integer',
                    'rows_examined integer', 'message', 'is_trial boolean', 'sql_hash'],
        'rule_sql': ['sql_hash', 'compiled_sql'],
        'quarantine': ['rule', 'rule_id', 'action', 'table_name', 'batch', 'file', 'line integer', 'row_key',
                       'column_name', 'value', 'reason', 'is_cause boolean', 'row_json'],
        'measurements': ['rule', 'rule_id', 'batch', 'column_name', 'label', 'measure', 'measured double',
                         'min_allowed double', 'max_allowed double', 'outcome', 'note'],
        'inputs': ['seed', 'file', 'origin', 'sha256', 'row_count integer'],
        'batches': ['table_name', 'batch', 'row_count integer', 'is_held boolean'],
        'holds': ['table_name', 'batch', 'content'],
    }) }}
{% endmacro %}

{# A table in the audit schema, such as `quarantine_open`. #}
{% macro audit_table(name) %}
    {{ return(airlock._in_schema('audit', name)) }}
{% endmacro %}

{% macro _published(name) %}
    {{ return(airlock._in_schema('published', name)) }}
{% endmacro %}

{% macro _in_schema(schema, name) %}
    {{ return(api.Relation.create(target.get('database'), generate_schema_name(schema, model) | trim, name, type='table')) }}
{% endmacro %}

{# For generate_schema_name: plain `audit` and `published` on DuckDB's default schema, dbt's prefix elsewhere. #}
{% macro plain_schema_name(custom_schema_name) %}
    {%- if custom_schema_name is none -%}
        {{ target.schema }}
    {%- else -%}
        {{ target.schema ~ '_' if target.schema != 'main' }}{{ custom_schema_name | trim }}
    {%- endif -%}
{% endmacro %}

{# Create what is missing, and leave a transaction open. Returns why the tables cannot be used, if so. #}
{% macro _open_audit() %}
    {% set statements = airlock._new_schema(airlock.audit_table('runs')) %}
    {% for name, own in airlock._audit_tables().items() %}
        {% set columns = [] %}
        {% for column in ['run_id', 'recorded_at timestamp', 'dataset'] + own %}
            {% set words = column.split() + ['text'] %}
            {% do columns.append(airlock._quote(words[0]) ~ ' ' ~ airlock._type(words[1])) %}
        {% endfor %}
        {% do statements.append('create table if not exists %s (%s)' % (airlock.audit_table(name), columns | join(', '))) %}
    {% endfor %}
    {% do airlock._begin() %}
    {% do airlock._execute(statements) %}
    {% set stored = airlock._fetch('select max(format_version) from ' ~ airlock.audit_table('runs'))[0][0] or 0 %}
    {% if stored > airlock._audit_format() %}
        {{ return('The audit tables have format %s, and this Airlock knows up to %s. Upgrade Airlock. '
            % (stored, airlock._audit_format()) ~ 'Nothing was recorded or published.') }}
    {% endif %}
    {% do airlock._execute(airlock._new_view(airlock.audit_table('quarantine_open'), airlock._open_failures())) %}
    {{ return(none) }}
{% endmacro %}

{# What each rule found the last time that it looked at the real files, if the rule still exists. #}
{% macro _open_failures() %}
    with last_looks as (
        select dataset, rule_id, max(recorded_at) as last_listed,
            max(case when status in ('pass', 'warn', 'fail', 'not_judged') then recorded_at end) as last_looked
        from {{ airlock.audit_table('results').include(database=false) }}
        where not is_trial
        group by dataset, rule_id
    ),

    current_rules as (
        select * from (
            select last_looks.*, max(last_listed) over (partition by dataset) as last_run from last_looks
        ) as listed
        where last_listed = last_run
    )

    select quarantine.*
    from {{ airlock.audit_table('quarantine').include(database=false) }} as quarantine
    inner join current_rules
        on quarantine.rule_id = current_rules.rule_id
        and quarantine.recorded_at = current_rules.last_looked
        and coalesce(quarantine.dataset, '') = coalesce(current_rules.dataset, '')
    where quarantine.action not in ('tolerated', 'waived')
{% endmacro %}

{# The values that start each of this run's audit rows. #}
{% macro _stamp(dataset) -%}
    {{ airlock.literal(invocation_id) }}, {{ airlock.timestamp(run_started_at) }}, {{ airlock.literal(dataset.name) }}
{%- endmacro %}

{% macro _of_this_run(dataset) -%}
    recorded_at = {{ airlock.timestamp(run_started_at) }} and run_id = {{ airlock.literal(invocation_id) }}
    and coalesce(dataset, '') = {{ airlock.literal(dataset.name or '') }}
{%- endmacro %}

{% macro _append(table, dataset, rows) %}
    {% set stamp = airlock._stamp(dataset) %}
    {% set insert %}
        insert into {{ airlock.audit_table(table) }} values
        {% for row in rows %}({{ stamp }}, {{ airlock.literals(row) }}){{ ',' if not loop.last }}{% endfor %}
    {% endset %}
    {% do airlock._execute([insert] if rows else []) %}
{% endmacro %}
