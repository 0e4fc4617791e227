{# Everything that differs by engine is declared here, and written in that engine's folder. #}

{% macro literal(value) %}
    {{ return(adapter.dispatch('literal', 'airlock')(value)) }}
{% endmacro %}

{% macro seconds_between(earlier, later) %}
    {{ return(adapter.dispatch('seconds_between', 'airlock')(earlier, later)) }}
{% endmacro %}

{% macro add_hours(timestamp, hours) %}
    {{ return(adapter.dispatch('add_hours', 'airlock')(timestamp, hours)) }}
{% endmacro %}

{% macro hour_of(timestamp) %}
    {{ return(adapter.dispatch('hour_of', 'airlock')(timestamp)) }}
{% endmacro %}

{% macro _quote(name) %}
    {{ return(adapter.dispatch('quote_name', 'airlock')(name)) }}
{% endmacro %}

{% macro _text(expression) %}
    {{ return(adapter.dispatch('as_text', 'airlock')(expression)) }}
{% endmacro %}

{# The engine's name for one of the contract's types. #}
{% macro _type(name) %}
    {{ return(adapter.dispatch('engine_type', 'airlock')(name)) }}
{% endmacro %}

{# The contract's name for one of the engine's types. #}
{% macro _contract_type(name) %}
    {{ return(adapter.dispatch('contract_type', 'airlock')(name)) }}
{% endmacro %}

{# [name, engine type] for each column of a relation or subquery that exists. #}
{% macro _describe(relation) %}
    {{ return(adapter.dispatch('describe_columns', 'airlock')(relation)) }}
{% endmacro %}

{% macro _full_match(text, pattern) %}
    {{ return(adapter.dispatch('full_match', 'airlock')(text, pattern)) }}
{% endmacro %}

{% macro _is_finite(number) %}
    {{ return(adapter.dispatch('is_finite', 'airlock')(number)) }}
{% endmacro %}

{# An aggregate: the distinct values of `text` in order, with `separator` between them. #}
{% macro _listed(text, separator) %}
    {{ return(adapter.dispatch('listed', 'airlock')(text, separator)) }}
{% endmacro %}

{# An aggregate: a sum of doubles that does not depend on the order in which threads reach them. #}
{% macro _steady_sum(number) %}
    {{ return(adapter.dispatch('steady_sum', 'airlock')(number)) }}
{% endmacro %}

{% macro _whole_division(dividend, divisor) %}
    {{ return(adapter.dispatch('whole_division', 'airlock')(dividend, divisor)) }}
{% endmacro %}

{% macro _round(number, places) %}
    {{ return(adapter.dispatch('round_to', 'airlock')(number, places)) }}
{% endmacro %}

{# The date, as text, that is `days` after 1970-01-01. #}
{% macro _day_text(days) %}
    {{ return(adapter.dispatch('day_text', 'airlock')(days)) }}
{% endmacro %}

{% macro _in_utc(local_time, zone) %}
    {{ return(adapter.dispatch('in_utc', 'airlock')(local_time, zone)) }}
{% endmacro %}

{% macro _file_of(row_id) %}
    {{ return(adapter.dispatch('file_of', 'airlock')(row_id)) }}
{% endmacro %}

{% macro _line_of(row_id) %}
    {{ return(adapter.dispatch('line_of', 'airlock')(row_id)) }}
{% endmacro %}

{# A row as JSON text. With `cells`, a loaded seed's, raw text stands in for what did not parse. #}
{% macro _row_json(alias, names, cells=none) %}
    {{ return(adapter.dispatch('row_json', 'airlock')(alias, names, cells)) }}
{% endmacro %}

{# An aggregate: one hash of these texts, whatever their order. #}
{% macro _hash_of_all(text) %}
    {{ return(adapter.dispatch('hash_of_all', 'airlock')(text)) }}
{% endmacro %}

{# A query for the waivers seed's columns as text, right even if dbt has yet to load the seed in this run. #}
{% macro _waiver_rows(seed) %}
    {{ return(adapter.dispatch('waiver_rows', 'airlock')(seed)) }}
{% endmacro %}

{# Statements that put `query` in a table's place, within the open transaction. #}
{% macro _replace_table(relation, query) %}
    {{ return(adapter.dispatch('replace_table', 'airlock')(relation, query)) }}
{% endmacro %}

{# A statement that fails. Raising in a hook would be reported as a keyboard interrupt. #}
{% macro _failing_statement(message) %}
    {{ return(adapter.dispatch('failing_statement', 'airlock')(message)) }}
{% endmacro %}

{% macro _has_plugin() %}
    {{ return(adapter.dispatch('has_plugin', 'airlock')()) }}
{% endmacro %}

{# Hand a job to Python. Returns {'result': ...} or {'error': message}. #}
{% macro _ask_plugin(action, request) %}
    {{ return(adapter.dispatch('ask_plugin', 'airlock')(action, request)) }}
{% endmacro %}
