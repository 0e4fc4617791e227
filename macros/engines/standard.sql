{% macro default__text_escapes() %}{{ return({39: "''"}) }}{% endmacro %}
{% macro default__quote_name(name) %}{{ return('"' ~ name | replace('"', '""') ~ '"') }}{% endmacro %}
{% macro default__moment_literal(moment, kind) %}{{ return("cast('%s' as timestamp)" % moment) }}{% endmacro %}
{% macro default__not_distinct(left, right) %}{{ return('%s is not distinct from %s' % (left, right)) }}{% endmacro %}
{% macro default__hour_of(timestamp) %}{{ return('cast(extract(hour from %s) as integer)' % timestamp) }}{% endmacro %}
{% macro default__round_to(number, places) %}{{ return('round(%s, %s)' % (number, places)) }}{% endmacro %}
{% macro default__steady_sum(number) %}{{ return('sum(%s order by %s)' % (number, number)) }}{% endmacro %}
{% macro default__md5_of(text) %}{{ return('md5(%s)' % text) }}{% endmacro %}
{% macro default__may_repeat(relation, columns) %}{{ return('1 = 1') }}{% endmacro %}
{% macro default__is_row_id(text) %}{{ return(airlock._full_match(text, '(?s).*:[0-9]{10}')) }}{% endmacro %}

{% macro default__seconds_between(earlier, later) %}
    {% set span = 'cast(%s as timestamp) - cast(%s as timestamp)' % (later, earlier) %}
    {{ return('cast(extract(epoch from %s) as double precision)' % span) }}
{% endmacro %}

{% macro default__add_hours(timestamp, hours) %}
    {{ return("cast(%s as timestamp) + (%s) * interval '1 hour'" % (timestamp, hours)) }}
{% endmacro %}

{% macro default__in_utc(local_time, zone) %}
    {{ return("timezone('UTC', timezone(%s, cast(%s as timestamp)))" % (airlock.literal(zone), local_time)) }}
{% endmacro %}

{% macro default__day_text(days) %}
    {{ return(airlock._text("date '1970-01-01' + cast(%s as integer)" % days)) }}
{% endmacro %}

{% macro default__is_finite(number) %}
    {{ return("abs(%s) < cast('Infinity' as %s)" % (number, airlock._type('double'))) }}
{% endmacro %}

{% macro default__listed(text, separator) %}
    {{ return('string_agg(distinct %s, %s order by %s)' % (text, airlock.literal(separator), text)) }}
{% endmacro %}

{% macro default__joined(texts, separator) %}
    {% set parts = [] %}
    {% for text in texts %}
        {% do parts.append("coalesce('%s' || %s, '')" % (separator, text)) %}
    {% endfor %}
    {{ return('substr(%s, %s)' % (airlock._chain(parts, '||'), separator | length + 1)) }}
{% endmacro %}

{% macro default__replaced(text, pattern, replacement) %}
    {{ return("regexp_replace(%s, %s, 'g')" % (text, airlock.literals([pattern, replacement]))) }}
{% endmacro %}

{% macro default__in_thousands(number) %}{{ return("printf('%%,d', %s)" % number) }}{% endmacro %}

{% macro default__carried(steps, state) %}
    with recursive carried as (
        select
            series, nth
            {%- for name, value in state.items() %},
            cast({{ value.first }} as {{ airlock._type('double') }}) as {{ name }}
            {%- endfor %}
        from {{ steps }} as step
        where nth = 1
        union all
        select
            was.series, was.nth + 1
            {%- for value in state.values() %},
            cast({{ value.next | trim }} as {{ airlock._type('double') }})
            {%- endfor %}
        from carried as was
        inner join {{ steps }} as step on was.series = step.series and was.nth = step.nth
    )

    select step.*{% for name in state %}, carried.{{ name }}{% endfor %}
    from {{ steps }} as step
    inner join carried on step.series = carried.series and step.nth = carried.nth
{% endmacro %}

{% macro default__engine_type(name) %}
    {{ return({'integer': 'bigint', 'double': 'double precision'}.get(name, name)) }}
{% endmacro %}

{% macro default__contract_type(name) %}
    {% set name = name | lower | replace(' ', '') | replace('numeric', 'decimal') %}
    {% if modules.re.fullmatch('u?(tiny|small|big|huge)?int(eger)?', name) %}
        {{ return('integer') }}
    {% elif modules.re.match('varchar|character|string|enum', name) %}
        {{ return('text') }}
    {% endif %}
    {{ return({'float': 'double', 'real': 'double', 'doubleprecision': 'double', 'timestamp_ntz': 'timestamp',
               'timestampwithouttimezone': 'timestamp', 'timestampwithtimezone': 'timestamptz',
               'timewithouttimezone': 'time'}.get(name, name)) }}
{% endmacro %}

{% macro default__type_fits(agreed, actual) %}{{ return(agreed == actual) }}{% endmacro %}
{% macro default__trusts_stock_seeds() %}{{ return(not airlock._has_python()) }}{% endmacro %}
{% macro default__staged_name(name) %}{{ return('_airlock_next_' ~ local_md5(name)) }}{% endmacro %}

{% macro default__prepare_connection() %}{% endmacro %}
{% macro default__begin_work() %}{% do airlock._execute(['select 1']) %}{% endmacro %}
{% macro default__retyping(table) %}{{ return([]) }}{% endmacro %}
{% macro default__one_at_a_time() %}{{ return([]) }}{% endmacro %}
{% macro default__as_transaction(statements) %}{{ return(['begin'] + statements + ['commit']) }}{% endmacro %}

{% macro default__new_schema(relation) %}
    {% set schema = relation.include(database=target.type == 'duckdb').without_identifier() %}
    {{ return(['create schema if not exists %s' % schema]) }}
{% endmacro %}

{% macro default__new_view(relation, query) %}
    {{ return(['create or replace view %s as %s' % (relation, query)]) }}
{% endmacro %}

{% macro default__renaming(relation, name) %}
    {{ return(['alter table %s rename to %s' % (relation, airlock._quote(name))]) }}
{% endmacro %}

{% macro default__collected(text, condition) %}
    {{ return('array_agg(%s) filter (where %s)' % (text, condition)) }}
{% endmacro %}

{% macro default__is_among(text, collection) %}
    {{ return('coalesce(array_contains(%s, %s), false)' % (collection, text)) }}
{% endmacro %}

{% macro default__is_in_query(value, query, name) %}
    {{ return('exists (select 1 from (%s) as listed where listed.%s = %s)' % (query, name, value)) }}
{% endmacro %}

{% macro default__values_table(rows, width) -%}
    (values {{ rows }}) as listed (column{{ range(1, width + 1) | join(', column') }})
{%- endmacro %}

{% macro default__relations_beside(relation) %}
    {% set query %}
        select lower(table_name), case when table_type = 'VIEW' then 'view' else 'table' end
        from information_schema.tables
        where lower(table_catalog) = lower({{ airlock.literal(relation.database) }})
            and lower(table_schema) = lower({{ airlock.literal(relation.schema) }})
    {% endset %}
    {{ return(dict(airlock._fetch(query))) }}
{% endmacro %}

{% macro default__schemas_having(database, names) %}
    {% set schemas = [] %}
    {% for schema in adapter.list_schemas(database) %}
        {% set existing = airlock._relations_beside(api.Relation.create(database, schema, 'any')) %}
        {% do schemas.extend([schema] if names | select('in', existing) | list else []) %}
    {% endfor %}
    {{ return(schemas) }}
{% endmacro %}

{% macro default__content_of(relation, may_fail) %}
    {% set row = airlock._row_json('hashed', dict.fromkeys(airlock._column_names(relation), 'text')) %}
    {{ return(airlock._hashes("select '' as name, %s as content from %s as hashed" % (row, relation)).get('', 'empty')) }}
{% endmacro %}

{% macro default__published_relations() %}
    {{ return(airlock._relations_beside(airlock._published('any'))) }}
{% endmacro %}

{% macro default__shares_ctes() %}{{ return(true) }}{% endmacro %}
{% macro default__most_columns() %}{{ return(none) }}{% endmacro %}
{% macro default__engine_locks_builds() %}{{ return(false) }}{% endmacro %}
{% macro default__python_locks_builds() %}{{ return(true) }}{% endmacro %}
{% macro default__other_build_may_live() %}{{ return('1 = 0') }}{% endmacro %}

{% macro default__waiver_rows(seed) %}
    {% set read = airlock._ask_python('read', {'path': airlock._path_of(seed)})
        if airlock._has_python() else {'error': airlock._how_to_get_python()} %}
    {% if 'error' in read %}
        {% do airlock._refuse('The waivers cannot be read. ' ~ read.error) %}
    {% endif %}
    {{ return(read.result) }}
{% endmacro %}

{% macro default__has_python() %}
    {{ return(airlock._python_module() is not none and airlock._python_module().serves(target.type)) }}
{% endmacro %}

{% macro default__is_supported() %}{{ return(target.type in ('duckdb', 'postgres', 'sqlite', 'spark')) }}{% endmacro %}
{% macro default__ask_python(request) %}{{ return(airlock._python_module().answer(request)) }}{% endmacro %}
{% macro default__delivers_files() %}{{ return(false) }}{% endmacro %}

{% macro default__how_to_get_python() %}
    {{ return('Reading files needs the dbt-airlock Python package, installed beside dbt.') }}
{% endmacro %}

{# Every engine writes these itself. #}
{% macro default__full_match(text, pattern) %}{% do airlock._refuse_engine('full_match') %}{% endmacro %}
{% macro default__row_json(alias, columns, cells) %}{% do airlock._refuse_engine('row_json') %}{% endmacro %}
{% macro default__describe_columns(relation) %}{% do airlock._refuse_engine('describe_columns') %}{% endmacro %}
{% macro default__unpivoted(relation, kept, names, cells) %}{% do airlock._refuse_engine('unpivoted') %}{% endmacro %}
{% macro default__hashes(query) %}{% do airlock._refuse_engine('hashes') %}{% endmacro %}
{% macro default__swap_tables(dataset, tables, retired) %}{% do airlock._refuse_engine('swap_tables') %}{% endmacro %}
{% macro default__failing_statement(message) %}{% do airlock._refuse_engine('failing_statement') %}{% endmacro %}

{% macro _schemas_in_catalog(database, names) %}
    {% set query %}
        select distinct table_schema from information_schema.tables
        where lower(table_catalog) = lower({{ airlock.literal(database) }}) and table_name in ({{ airlock.literals(names) }})
    {% endset %}
    {{ return(airlock._fetch(query) | map('first') | list) }}
{% endmacro %}

{# `row_hash` is SQL for a number from the row `_airlock_row`. #}
{% macro _summed_hashes(relation, row_hash, may_fail) %}
    {% set summed = airlock._first_row('select count(*), sum(%s) from %s as _airlock_row'
        % (row_hash, relation), may_fail) %}
    {{ return(summed.result | join(':') if 'result' in summed else none) }}
{% endmacro %}

{# The body of a subquery for a row's cells that did not parse, as `cell`. #}
{% macro _raw_cells(alias, cells) -%}
    from {{ cells }} as cell
    where cell.row_id = {{ alias }}._row_id and cell.kind not in ('decimal_point', 'total_row', 'mixed_order')
{%- endmacro %}

{# A select list from {name: expression}. #}
{% macro _aliased(expressions) -%}
    {% for name, expression in expressions.items() %}
    {{- expression }}{{ ' as ' ~ name if name != expression }}{{ ', ' if not loop.last }}
    {%- endfor %}
{%- endmacro %}

{% macro default__changeable_in_place(table) %}{{ return(none) }}{% endmacro %}

{# Statements that drop these published tables. #}
{% macro _dropping_published(names) %}
    {% set statements = [] %}
    {% for name in names %}
        {% do statements.append('drop table if exists %s' % airlock._published(name)) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}
