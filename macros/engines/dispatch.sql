{# Everything that differs by engine is declared here, and written in that engine's folder. #}

{% macro literal(value) %}
    {{ return(adapter.dispatch('literal', 'airlock')(value)) }}
{% endmacro %}

{% macro seconds_between(earlier, later) %}
    {{ return(adapter.dispatch('seconds_between', 'airlock')(earlier, later)) }}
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

{# A query for one hash of a relation's rows, whatever their order. #}
{% macro _content_hash(relation, names) %}
    {{ return(adapter.dispatch('content_hash', 'airlock')(relation, names)) }}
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
