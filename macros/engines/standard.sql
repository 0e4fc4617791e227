{% macro default__text_literal(text) %}{{ return("'" ~ text | replace("'", "''") ~ "'") }}{% endmacro %}
{% macro default__quote_name(name) %}{{ return('"' ~ name | replace('"', '""') ~ '"') }}{% endmacro %}
{% macro default__moment_literal(moment, kind) %}{{ return("cast('%s' as timestamp)" % moment) }}{% endmacro %}
{% macro default__not_distinct(left, right) %}{{ return('%s is not distinct from %s' % (left, right)) }}{% endmacro %}
{% macro default__hour_of(timestamp) %}{{ return('cast(extract(hour from %s) as integer)' % timestamp) }}{% endmacro %}
{% macro default__round_to(number, places) %}{{ return('round(%s, %s)' % (number, places)) }}{% endmacro %}
{% macro default__steady_sum(number) %}{{ return('sum(%s order by %s)' % (number, number)) }}{% endmacro %}
{% macro default__may_repeat(relation, columns) %}{{ return('1 = 1') }}{% endmacro %}
{% macro default__is_row_id(text) %}{{ return(airlock._full_match(text, '(?s).*:[0-9]{10}')) }}{% endmacro %}

{% macro default__seconds_between(earlier, later) %}
    {{ return('cast(extract(epoch from cast(%s as timestamp) - cast(%s as timestamp)) as double precision)' % (later, earlier)) }}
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
               'timestampwithouttimezone': 'timestamp', 'timestampwithtimezone': 'timestamptz'}.get(name, name)) }}
{% endmacro %}

{% macro default__type_fits(agreed, actual) %}{{ return(agreed == actual) }}{% endmacro %}
{% macro default__trusts_stock_seeds() %}{{ return(not airlock._has_plugin()) }}{% endmacro %}
{% macro default__staged_name(name) %}{{ return('_airlock_next_' ~ local_md5(name)) }}{% endmacro %}

{% macro default__begin_work() %}{% do adapter.add_query('select 1', auto_begin=true) %}{% endmacro %}

{% macro default__new_schema(relation) %}
    {{ return(['create schema if not exists ' ~ relation.include(database=target.type == 'duckdb').without_identifier()]) }}
{% endmacro %}

{% macro default__new_view(relation, query) %}
    {{ return(['create or replace view %s as %s' % (relation, query)]) }}
{% endmacro %}

{% macro default__waiver_rows(seed) %}
    {% set read = airlock._ask_plugin('read', {'path': seed.root_path ~ '/' ~ seed.original_file_path})
        if airlock._has_plugin() else {'error': airlock._plugin_message()} %}
    {{ return(read.result if 'result' in read else exceptions.raise_compiler_error('The waivers cannot be read. ' ~ read.error)) }}
{% endmacro %}

{% macro default__has_plugin() %}{{ return('airlock' in modules) }}{% endmacro %}
{% macro default__ask_plugin(request) %}{{ return(modules.airlock.answer(target.type, request)) }}{% endmacro %}
{% macro default__output_folder() %}{{ return('') }}{% endmacro %}

{% macro default__plugin_message() %}
    {{ return('Reading files needs the dbt-airlock Python package, installed beside dbt.') }}
{% endmacro %}

{# Every engine writes these itself. #}
{% macro default__full_match(text, pattern) %}{% do airlock._require_engine() %}{% endmacro %}
{% macro default__row_json(alias, names, cells) %}{% do airlock._require_engine() %}{% endmacro %}
{% macro default__describe_columns(relation) %}{% do airlock._require_engine() %}{% endmacro %}
{% macro default__hashes(query) %}{% do airlock._require_engine() %}{% endmacro %}
{% macro default__swap_tables(dataset, tables, retired) %}{% do airlock._require_engine() %}{% endmacro %}
{% macro default__failing_statement(message) %}{% do airlock._require_engine() %}{% endmacro %}

{# The body of a subquery for a row's cells that did not parse, as `cell`. #}
{% macro _raw_cells(alias, cells) -%}
    from {{ cells }} as cell where cell.row_id = {{ alias }}._row_id and cell.kind not in ('decimal_point', 'total_row')
{%- endmacro %}

{# 'name', alias.name, ... #}
{% macro _names_and_values(alias, names) -%}
    {% for name in names %}{{ airlock.literal(name) }}, {{ alias }}.{{ airlock._quote(name) }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}
