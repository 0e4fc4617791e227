{# Make the ledger ready for this run: {'result': its tables by name}, or {'error': why it cannot be used}.
   Each step can be repeated, so a kill at any point is mended by the next run. #}
{% macro _open_ledger() %}
    {% set schema = airlock._in_schema('audit', 'any') %}
    {% set existing = airlock._relations_beside(schema) %}
    {% set ledger = airlock._ledger_places(schema, existing) %}
    {% set own = airlock._own_names(ledger, existing) %}
    {% set stored = airlock._fetch('select max(format_version) from %s' % ledger.runs)[0][0] if 'runs' in own %}
    {% if stored and stored > airlock._ledger_format() %}
        {{ return({'error': 'The audit tables have format %s, and this Airlock knows up to %s. Upgrade Airlock. '
            % (stored, airlock._ledger_format()) ~ 'Nothing was recorded or published.'}) }}
    {% endif %}

    {% set models = airlock._tables_where('schema', [schema.schema | lower]) | map(attribute='alias') | map(
        'lower') | list %}
    {% if own | length < ledger | length or models %}
        {% set error = airlock._complete_ledger(ledger, existing, own, models) %}
        {% if error %}
            {{ return({'error': error}) }}
        {% endif %}
    {% endif %}
    {% if stored == 1 %}
        {% do airlock._migrate_from_format_1(ledger) %}
    {% endif %}
    {{ return({'result': ledger}) }}
{% endmacro %}

{# Make the parts that are missing, and move those whose names the user's `models` want. Returns why not, if it cannot. #}
{% macro _complete_ledger(ledger, existing, own, models) %}
    {% set schema, statements, moved = airlock._in_schema('audit', 'any'), [], [] %}
    {% for name, place in ledger.items() | list %}
        {% set is_taken = place.identifier in models or (place.identifier in existing and name not in own) %}
        {% if is_taken and place.identifier != name %}
            {{ return('Airlock needs the name %s for its records. Rename what has it.' % airlock._as_typed(place)) }}
        {% elif is_taken %}
            {% do ledger.update({name: place.replace_path(identifier='airlock_' ~ name)}) %}
            {% do moved.append(name) %}
        {% endif %}
        {% if name in ('quarantine', 'quarantine_open') %}
            {% if moved or own.get(name) != 'view' %}
                {% set query = airlock._all_failures(ledger) if name == 'quarantine' else airlock._open_failures(ledger) %}
                {% do statements.extend(airlock._new_view(ledger[name], query)) %}
                {% do moved.append(name) %}
            {% endif %}
        {% elif name == 'quarantine_rows' and own.get('quarantine') == 'table' %}
            {# In format 1 the rows had the name that the view now has. #}
            {% do statements.extend(airlock._renaming(ledger.quarantine, ledger[name].identifier)) %}
            {% do airlock._forget_relation(ledger.quarantine) %}
        {% elif name not in own %}
            {% do statements.append(airlock._new_ledger_table(ledger[name], name)) %}
        {% elif is_taken %}
            {# The user's model is about to be built there, and dbt would drop the records. #}
            {% do statements.extend(airlock._renaming(place, ledger[name].identifier)) %}
            {% do airlock._forget_relation(place) %}
        {% endif %}
    {% endfor %}
    {% if statements %}
        {% do airlock._transact(airlock._one_at_a_time() + ([] if existing else airlock._new_schema(schema))
            + statements) %}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{# {name: 'table' or 'view'} for the parts of the ledger that exist and are Airlock's. #}
{% macro _own_names(ledger, existing) %}
    {% set own = {} %}
    {% for name in airlock._ledger_tables() if airlock._is_ledger_table(ledger[name], name, existing) %}
        {% do own.update({name: 'table'}) %}
    {% endfor %}
    {% set kind = 'view' if 'quarantine_rows' in own else 'table' %}
    {% if airlock._is_ledger_table(ledger.quarantine, 'quarantine_rows', existing, kind) %}
        {% do own.update(quarantine=kind) %}
    {% endif %}
    {% if ('quarantine' in own or 'quarantine_rows' in own) and existing.get(ledger.quarantine_open.identifier) == 'view' %}
        {% do own.update(quarantine_open='view') %}
    {% endif %}
    {{ return(own) }}
{% endmacro %}

{% macro _new_ledger_table(relation, name) %}
    {% set types = {} %}
    {% for type in ('text', 'integer', 'double', 'boolean', 'timestamp') %}
        {% do types.update({type: airlock._type(type)}) %}
    {% endfor %}
    create table if not exists {{ relation }} (
        {%- for column in ['run_id', 'recorded_at timestamp', 'dataset'] + airlock._ledger_tables()[name] %}
        {%- set words = column.split() + ['text'] %}
        {{ airlock._quote(words[0]) }} {{ types[words[1]] }}{{ ',' if not loop.last }}
        {%- endfor %}
    )
{% endmacro %}

{# Format 1 has no `publications`: it named each dataset's tables in the report of its last publication. #}
{% macro _migrate_from_format_1(ledger) %}
    {% set query %}
        select run_id, {{ airlock._text('recorded_at') }}, dataset, version, report
        from (
            select runs.*, row_number() over (partition by dataset order by recorded_at desc) as nth
            from {{ ledger.runs }} as runs
            where status = 'published'
        ) as newest
        where nth = 1 and run_id not in (select run_id from {{ ledger.publications }})
    {% endset %}
    {% set rows = [] %}
    {% for run_id, recorded_at, dataset, version, report in airlock._fetch(query) %}
        {% for table in fromjson(report).tables %}
            {% do rows.append('(%s, %s, %s)' % (airlock.literal(run_id), airlock.timestamp(recorded_at),
                airlock.literals([dataset, table.name, 'published', version, none, none, none, table.name]))) %}
        {% endfor %}
    {% endfor %}
    {% do airlock._transact(['insert into %s values %s' % (ledger.publications, rows | join(', '))] if rows else []) %}
{% endmacro %}
