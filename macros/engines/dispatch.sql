{# Everything that differs by engine is declared here. standard.sql has the usual way, and each folder its own. #}

{# Expressions. #}

{% macro seconds_between(earlier, later) %}
    {{ return(adapter.dispatch('seconds_between', 'airlock')(earlier, later)) }}
{% endmacro %}

{% macro add_hours(timestamp, hours) %}
    {{ return(adapter.dispatch('add_hours', 'airlock')(timestamp, hours)) }}
{% endmacro %}

{% macro hour_of(timestamp) %}{{ return(adapter.dispatch('hour_of', 'airlock')(timestamp)) }}{% endmacro %}

{% macro _quote(name) %}{{ return(adapter.dispatch('quote_name', 'airlock')(name | string)) }}{% endmacro %}

{# What stands for a character in a text literal, by its code. #}
{% macro _text_escapes() %}{{ return(adapter.dispatch('text_escapes', 'airlock')()) }}{% endmacro %}

{% macro _moment(moment, kind) %}{{ return(adapter.dispatch('moment_literal', 'airlock')(moment, kind)) }}{% endmacro %}

{% macro _not_distinct(left, right) %}
    {{ return(adapter.dispatch('not_distinct', 'airlock')(left, right)) }}
{% endmacro %}

{% macro _full_match(text, pattern) %}
    {{ return(adapter.dispatch('full_match', 'airlock')(text, pattern)) }}
{% endmacro %}

{# A text with every match of a regular expression replaced by plain letters or digits. #}
{% macro _replaced(text, pattern, replacement) %}
    {{ return(adapter.dispatch('replaced', 'airlock')(text, pattern, replacement)) }}
{% endmacro %}

{# A whole number as text, such as 4,720. #}
{% macro _in_thousands(number) %}{{ return(adapter.dispatch('in_thousands', 'airlock')(number)) }}{% endmacro %}

{% macro _is_finite(number) %}{{ return(adapter.dispatch('is_finite', 'airlock')(number)) }}{% endmacro %}

{% macro _round(number, places) %}{{ return(adapter.dispatch('round_to', 'airlock')(number, places)) }}{% endmacro %}

{% macro _in_utc(local_time, zone) %}{{ return(adapter.dispatch('in_utc', 'airlock')(local_time, zone)) }}{% endmacro %}

{# Those of `texts` that are not null, with `separator` between. #}
{% macro _joined(texts, separator) %}
    {{ return(texts[0] if texts | length == 1 else adapter.dispatch('joined', 'airlock')(texts or ["''"], separator)) }}
{% endmacro %}

{# The date, as text, that is `days` after 1970-01-01. #}
{% macro _day_text(days) %}{{ return(adapter.dispatch('day_text', 'airlock')(days)) }}{% endmacro %}

{# True of at least the rows whose `columns` are repeated in `relation`: a quick way to pass over the others. #}
{% macro _may_repeat(relation, columns) %}
    {{ return(adapter.dispatch('may_repeat', 'airlock')(relation, columns)) }}
{% endmacro %}

{# Whether a text is a file's name, a colon and ten digits. #}
{% macro _is_row_id(text) %}{{ return(adapter.dispatch('is_row_id', 'airlock')(text)) }}{% endmacro %}

{# A row of {name: type} as JSON text that loses no digit. With a loaded seed's `cells`, it has the raw text of what
   did not parse. #}
{% macro _row_json(alias, columns, cells=none) %}
    {{ return(adapter.dispatch('row_json', 'airlock')(alias, columns, cells)) }}
{% endmacro %}

{% macro _md5(text) %}{{ return(adapter.dispatch('md5_of', 'airlock')(text)) }}{% endmacro %}

{# Aggregates. #}

{# The values of `text`, with `separator` between. #}
{% macro _listed(text, separator) %}{{ return(adapter.dispatch('listed', 'airlock')(text, separator)) }}{% endmacro %}

{# A sum that does not depend on the order of threads. #}
{% macro _steady_sum(number) %}{{ return(adapter.dispatch('steady_sum', 'airlock')(number)) }}{% endmacro %}

{# The values of `text` in the rows that meet `condition`, as one value that `_is_among` can search. #}
{% macro _collected(text, condition) %}
    {{ return(adapter.dispatch('collected', 'airlock')(text, condition)) }}
{% endmacro %}

{% macro _is_among(text, collection) %}
    {{ return(adapter.dispatch('is_among', 'airlock')(text, collection)) }}
{% endmacro %}

{# Whether a query has `value` in its column `name`. It is never null. #}
{% macro _is_in_query(value, query, name) %}
    {{ return(adapter.dispatch('is_in_query', 'airlock')(value, query, name)) }}
{% endmacro %}

{# Queries. #}

{# What follows `from` for rows of literals, whose columns are column1, column2 and so on. #}
{% macro _values_table(rows, width) %}
    {{ return(adapter.dispatch('values_table', 'airlock')(rows, width)) }}
{% endmacro %}

{# A query that makes several rows of each row of `relation`: one for each list of expressions in `cells`, under
   `names`, beside the {name: expression} of `kept`. Its cost is linear in the number of cells. #}
{% macro _unpivoted(relation, kept, names, cells) %}
    {{ return(adapter.dispatch('unpivoted', 'airlock')(relation, kept, names, cells)) }}
{% endmacro %}

{# A query that carries numbers through `steps`, a CTE whose rows are the `nth`, from 1 on, of their `series`. It gives
   each step with their values before it. `state` maps each name to SQL for its `first` value, from the row `step`, and for its
   `next`, from `step` and from the values that `was`. #}
{% macro _carried(steps, state) %}{{ return(adapter.dispatch('carried', 'airlock')(steps, state)) }}{% endmacro %}

{# Types: the engine's name for the contract's, the reverse, and whether a column can be of an agreed type. #}

{% macro _type(name) %}{{ return(adapter.dispatch('engine_type', 'airlock')(name)) }}{% endmacro %}

{% macro _contract_type(name) %}{{ return(adapter.dispatch('contract_type', 'airlock')(name)) }}{% endmacro %}

{% macro _type_fits(agreed, actual) %}{{ return(adapter.dispatch('type_fits', 'airlock')(agreed, actual)) }}{% endmacro %}

{# Facts about the warehouse. #}

{# [name, engine type] for each column of a relation or subquery that exists. #}
{% macro _describe(relation) %}{{ return(adapter.dispatch('describe_columns', 'airlock')(relation)) }}{% endmacro %}

{# {name in lower case: 'table' or 'view'} for all that is now in the schema of `relation`. #}
{% macro _relations_beside(relation) %}
    {{ return(adapter.dispatch('relations_beside', 'airlock')(relation)) }}
{% endmacro %}

{# The same for the published schema, where what is surely Airlock's own is `own`. #}
{% macro _published_relations() %}{{ return(adapter.dispatch('published_relations', 'airlock')()) }}{% endmacro %}

{# {name: one hash of its texts, whatever their order}, from a query for `name` and `content`. #}
{% macro _hashes(query) %}{{ return(adapter.dispatch('hashes', 'airlock')(query)) }}{% endmacro %}

{# One hash of a relation's rows, whatever their order. If it `may_fail` to be read, and does, none. #}
{% macro _content(relation, may_fail) %}
    {{ return(adapter.dispatch('content_of', 'airlock')(relation, may_fail)) }}
{% endmacro %}

{# The schemas of a database that have a table with one of these names. #}
{% macro _schemas_having(database, names) %}
    {{ return(adapter.dispatch('schemas_having', 'airlock')(database, names)) }}
{% endmacro %}

{# The waivers seed's rows, right even if dbt has yet to load it in this run. #}
{% macro _waiver_rows(seed) %}{{ return(adapter.dispatch('waiver_rows', 'airlock')(seed)) }}{% endmacro %}

{% macro _trusts_stock_seeds() %}{{ return(adapter.dispatch('trusts_stock_seeds', 'airlock')()) }}{% endmacro %}

{# Whether a CTE that is named twice is worked out once. Where it is not, a long query must name its CTEs sparingly. #}
{% macro _shares_ctes() %}{{ return(adapter.dispatch('shares_ctes', 'airlock')()) }}{% endmacro %}

{# The most columns that a table can have, if there is a limit. #}
{% macro _most_columns() %}{{ return(adapter.dispatch('most_columns', 'airlock')()) }}{% endmacro %}

{# Builds at the same time. #}

{# Whether the engine itself lets one process at a time in. #}
{% macro _engine_locks_builds() %}{{ return(adapter.dispatch('engine_locks_builds', 'airlock')()) }}{% endmacro %}

{# Whether the lock that Python takes is seen from every machine. #}
{% macro _python_locks_builds() %}{{ return(adapter.dispatch('python_locks_builds', 'airlock')()) }}{% endmacro %}

{# SQL for whether a build that began and never ended may still be running. #}
{% macro _other_build_may_live() %}{{ return(adapter.dispatch('other_build_may_live', 'airlock')()) }}{% endmacro %}

{# Statements, which the caller runs. #}

{# Give the current connection what it needs to run a compiled rule. #}
{% macro _prepare_connection() %}{% do adapter.dispatch('prepare_connection', 'airlock')() %}{% endmacro %}

{# Open a transaction for the current node, where the engine has those and none is open. #}
{% macro _begin() %}{% do adapter.dispatch('begin_work', 'airlock')() %}{% endmacro %}

{% macro _as_transaction(statements) %}
    {{ return(adapter.dispatch('as_transaction', 'airlock')(statements)) }}
{% endmacro %}

{# Make the rest of a transaction wait for any other that begins so. #}
{% macro _one_at_a_time() %}{{ return(adapter.dispatch('one_at_a_time', 'airlock')()) }}{% endmacro %}

{% macro _new_schema(relation) %}{{ return(adapter.dispatch('new_schema', 'airlock')(relation)) }}{% endmacro %}

{% macro _new_view(relation, query) %}{{ return(adapter.dispatch('new_view', 'airlock')(relation, query)) }}{% endmacro %}

{% macro _renaming(relation, name) %}{{ return(adapter.dispatch('renaming', 'airlock')(relation, name)) }}{% endmacro %}

{# {'result': statements} that put each table's `staged` copy in its place and drop the `retired`; or {'error': why not}. #}
{% macro _swap(dataset, tables, retired) %}
    {{ return(adapter.dispatch('swap_tables', 'airlock')(dataset, tables, retired)) }}
{% endmacro %}

{# The published table, if `_swap` could change its rows alone: it takes out those that are `leaving`, and adds the copy. #}
{% macro _changeable_in_place(table) %}
    {{ return(adapter.dispatch('changeable_in_place', 'airlock')(table)) }}
{% endmacro %}

{# Give a table that was staged from a delivery the published table's own types, where the files cannot tell those. #}
{% macro _retyping(table) %}{{ return(adapter.dispatch('retyping', 'airlock')(table)) }}{% endmacro %}

{% macro _staged(name) %}
    {{ return(airlock._published(adapter.dispatch('staged_name', 'airlock')(name))) }}
{% endmacro %}

{# Raising in the last hook would be reported as a keyboard interrupt. #}
{% macro _failing_statement(message) %}
    {{ return(adapter.dispatch('failing_statement', 'airlock')(message)) }}
{% endmacro %}

{# Python. #}

{% macro _has_python() %}{{ return(adapter.dispatch('has_python', 'airlock')()) }}{% endmacro %}

{% macro _how_to_get_python() %}{{ return(adapter.dispatch('how_to_get_python', 'airlock')()) }}{% endmacro %}

{% macro _delivers_files() %}{{ return(adapter.dispatch('delivers_files', 'airlock')()) }}{% endmacro %}

{# Hand a job to Python. Returns {'result': ...} or {'error': message}. #}
{% macro _ask_python(job, request={}) %}
    {% set plugin = airlock._profile_plugin() or {} %}
    {% set place = dict(airlock._project_folders(), profile=target.profile_name, name=target.name, engine=target.type,
        path=target.get('path'), schema_name=target.schema, output=(plugin.config or {}).get('output'),
        original=(plugin.config or {}).get('original')) %}
    {{ return(adapter.dispatch('ask_python', 'airlock')(dict(request, job=job, protocol=3, target=place))) }}
{% endmacro %}

{# An adapter that is derived from one of the four would get its macros, and nobody has tried those there. #}
{% macro _require_engine() %}
    {% if not adapter.dispatch('is_supported', 'airlock')() %}
        {% do airlock._refuse_engine('is_supported') %}
    {% endif %}
{% endmacro %}

{% macro _refuse_engine(lacking) %}
    {% do airlock._refuse('Airlock runs on DuckDB, PostgreSQL, SQLite and Spark. On %s it needs the macro %s__%s: see docs/reference/engines.md.'
        % (target.type, target.type, lacking)) %}
{% endmacro %}
