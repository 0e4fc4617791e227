{# Everything that differs by engine is declared here. standard.sql has the usual way, and each folder its own. #}

{% macro literal(value) %}
    {% if value is none %}
        {{ return('null') }}
    {% elif value is boolean or value is number %}
        {{ return(value | string | lower) }}
    {% endif %}
    {{ return(adapter.dispatch('text_literal', 'airlock')(value | string)) }}
{% endmacro %}

{% macro seconds_between(earlier, later) %}{{ return(adapter.dispatch('seconds_between', 'airlock')(earlier, later)) }}{% endmacro %}
{% macro add_hours(timestamp, hours) %}{{ return(adapter.dispatch('add_hours', 'airlock')(timestamp, hours)) }}{% endmacro %}
{% macro hour_of(timestamp) %}{{ return(adapter.dispatch('hour_of', 'airlock')(timestamp)) }}{% endmacro %}

{# Expressions. #}
{% macro _quote(name) %}{{ return(adapter.dispatch('quote_name', 'airlock')(name | string)) }}{% endmacro %}
{% macro _moment(moment, kind) %}{{ return(adapter.dispatch('moment_literal', 'airlock')(moment, kind)) }}{% endmacro %}
{% macro _not_distinct(left, right) %}{{ return(adapter.dispatch('not_distinct', 'airlock')(left, right)) }}{% endmacro %}
{% macro _full_match(text, pattern) %}{{ return(adapter.dispatch('full_match', 'airlock')(text, pattern)) }}{% endmacro %}
{% macro _is_finite(number) %}{{ return(adapter.dispatch('is_finite', 'airlock')(number)) }}{% endmacro %}
{% macro _round(number, places) %}{{ return(adapter.dispatch('round_to', 'airlock')(number, places)) }}{% endmacro %}
{% macro _in_utc(local_time, zone) %}{{ return(adapter.dispatch('in_utc', 'airlock')(local_time, zone)) }}{% endmacro %}
{# The date, as text, that is `days` after 1970-01-01. #}
{% macro _day_text(days) %}{{ return(adapter.dispatch('day_text', 'airlock')(days)) }}{% endmacro %}
{# True of at least the rows whose `columns` are repeated in `relation`: a quick way to pass over the others. #}
{% macro _may_repeat(relation, columns) %}{{ return(adapter.dispatch('may_repeat', 'airlock')(relation, columns)) }}{% endmacro %}
{# Whether a text is a file's name, a colon and ten digits. #}
{% macro _is_row_id(text) %}{{ return(adapter.dispatch('is_row_id', 'airlock')(text)) }}{% endmacro %}
{# A row as JSON text. With `cells`, a loaded seed's, it has the raw text of what did not parse. #}
{% macro _row_json(alias, names, cells=none) %}{{ return(adapter.dispatch('row_json', 'airlock')(alias, names, cells)) }}{% endmacro %}

{# Aggregates: the values of `text` with `separator` between; a sum that does not depend on the order of threads. #}
{% macro _listed(text, separator) %}{{ return(adapter.dispatch('listed', 'airlock')(text, separator)) }}{% endmacro %}
{% macro _steady_sum(number) %}{{ return(adapter.dispatch('steady_sum', 'airlock')(number)) }}{% endmacro %}

{# Types: the engine's name for the contract's, the reverse, and whether a column can be of an agreed type. #}
{% macro _type(name) %}{{ return(adapter.dispatch('engine_type', 'airlock')(name)) }}{% endmacro %}
{% macro _contract_type(name) %}{{ return(adapter.dispatch('contract_type', 'airlock')(name)) }}{% endmacro %}
{% macro _type_fits(agreed, actual) %}{{ return(adapter.dispatch('type_fits', 'airlock')(agreed, actual)) }}{% endmacro %}

{# [name, engine type] for each column of a relation or subquery that exists. #}
{% macro _describe(relation) %}{{ return(adapter.dispatch('describe_columns', 'airlock')(relation)) }}{% endmacro %}
{# {name: one hash of its texts, whatever their order}, from a query for `name` and `content`. #}
{% macro _hashes(query) %}{{ return(adapter.dispatch('hashes', 'airlock')(query)) }}{% endmacro %}
{# The waivers seed's rows, right even if dbt has yet to load it in this run. #}
{% macro _waiver_rows(seed) %}{{ return(adapter.dispatch('waiver_rows', 'airlock')(seed)) }}{% endmacro %}
{% macro _trusts_stock_seeds() %}{{ return(adapter.dispatch('trusts_stock_seeds', 'airlock')()) }}{% endmacro %}

{# Open a transaction, where the engine has those and none is open. #}
{% macro _begin() %}{% do adapter.dispatch('begin_work', 'airlock')() %}{% endmacro %}

{# Statements. The caller runs them, in one transaction where the engine has those. #}
{% macro _new_schema(relation) %}{{ return(adapter.dispatch('new_schema', 'airlock')(relation)) }}{% endmacro %}
{% macro _new_view(relation, query) %}{{ return(adapter.dispatch('new_view', 'airlock')(relation, query)) }}{% endmacro %}
{# {'result': statements} that put each table's `staged` copy in its place and drop the `retired`; or {'error': why not}. #}
{% macro _swap(dataset, tables, retired) %}{{ return(adapter.dispatch('swap_tables', 'airlock')(dataset, tables, retired)) }}{% endmacro %}
{% macro _staged(name) %}{{ return(airlock._published(adapter.dispatch('staged_name', 'airlock')(name))) }}{% endmacro %}
{# Raising in a hook would be reported as a keyboard interrupt. #}
{% macro _failing_statement(message) %}{{ return(adapter.dispatch('failing_statement', 'airlock')(message)) }}{% endmacro %}

{# Python: whether it is there, how to get it, and where it puts reports/ and deliveries/. #}
{% macro _has_plugin() %}{{ return(adapter.dispatch('has_plugin', 'airlock')()) }}{% endmacro %}
{% macro _plugin_message() %}{{ return(adapter.dispatch('plugin_message', 'airlock')()) }}{% endmacro %}
{% macro _output_folder() %}{{ return(adapter.dispatch('output_folder', 'airlock')()) }}{% endmacro %}

{# Hand a job to Python. Returns {'result': ...} or {'error': message}. #}
{% macro _ask_plugin(action, request) %}
    {{ return(adapter.dispatch('ask_plugin', 'airlock')(dict(
        request, airlock=action, protocol=1, output=airlock._output_folder(), project_dir=invocation_args_dict.project_dir))) }}
{% endmacro %}

{% macro _delivers_files() %}
    {{ return(target.type == 'duckdb' and airlock._has_plugin()) }}
{% endmacro %}

{% macro _require_engine() %}
    {% if target.type not in ('duckdb', 'postgres', 'sqlite', 'spark') %}
        {{ exceptions.raise_compiler_error('Airlock runs on DuckDB, PostgreSQL, SQLite and Spark, not on %s.' % target.type) }}
    {% endif %}
{% endmacro %}
