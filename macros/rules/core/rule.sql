{# Makes a singular test a rule. To set rows aside it must return their `_row_id` or key; to hold, `_batch`. #}
{% macro rule(on_fail='stop', reason=none, rows_of=none) %}
    {%- do airlock._check_choice('on_fail', on_fail, ['stop', 'hold_batch', 'set_aside', 'warn']) -%}
    {%- set meta = {'on_fail': on_fail, 'actions': [on_fail], 'reason': reason, 'rows_of': rows_of} -%}
    {%- do airlock._configure(meta, {'fail_calc': 'count(*)', 'error_if': '!= 0'}) -%}
    {%- if execute and rows_of and airlock._subject().name != rows_of -%}
        {{ exceptions.raise_compiler_error('rows_of names %r, which this test does not read.' % rows_of) }}
    {%- endif -%}
{% endmacro %}

{# Declares a generic rule. `claim` says in plain words what holds when it passes. `by_kind` gives the action
   for each kind of finding, where that is not always `on_fail`. `needs` is what its baseline must have frozen. #}
{% macro _declare(claim, on_fail, choices, mostly=1, by_kind={}, remedy=none, needs=none, is_measured=false) %}
    {% do airlock._check_choice('on_fail', on_fail, choices) %}
    {% if mostly is not number or mostly is boolean or not 0 < mostly <= 1 %}
        {{ exceptions.raise_compiler_error('mostly is a share above 0 and up to 1, not %r.' % mostly) }}
    {% endif %}
    {% set actions = (by_kind.values() | list or [on_fail]) | reject('eq', 'pass') | unique | sort %}
    {% do airlock._configure(
        {'on_fail': on_fail, 'actions': actions, 'by_kind': by_kind, 'mostly': mostly, 'claim': claim, 'remedy': remedy,
         'needs': needs, 'is_measured': is_measured},
        {'fail_calc': "count(case when _airlock_action <> 'tolerated' then 1 end)",
         'error_if': "> 0 and count(case when _airlock_action = 'stop' then 1 end) > 0"}) %}
{% endmacro %}

{% macro _configure(meta, counting) %}
    {% set needed = dict(counting, severity='error' if 'stop' in meta.actions else 'warn', warn_if='!= 0',
                         store_failures_as='table', limit=none) %}
    {% do config(dict(needed, meta={'airlock': meta}, store_failures=true)) %}
    {% if execute %}
        {% do airlock._require_engine() %}
        {% for key, value in needed.items() if config.get(key) | string | lower != value | string | lower %}
            {{ exceptions.raise_compiler_error(
                'A rule sets its own `%s`, so that no failing row goes unrecorded. Use on_fail or mostly instead.' % key) }}
        {% endfor %}
        {% if 'actions' not in airlock._settings(graph.nodes[model.unique_id]) %}
            {{ exceptions.raise_compiler_error('A rule sets its own meta.airlock. Put other keys beside it, not under it.') }}
        {% endif %}
        {% do airlock._check_subject(meta.actions) %}
        {% set arguments = dict(context.get('_dbt_generic_test_kwargs', {}), model=none) %}
        {% do arguments.pop('model') %}
        {% do graph.nodes[model.unique_id].update(
            {'_airlock_arguments': airlock._plain_arguments(arguments), '_airlock_claim': meta.get('claim')}) %}
        {# dbt drops stored failures before it writes new ones. In a transaction, `reconciles` never sees the gap. #}
        {% if flags.WHICH == 'test' %}
            {% do airlock._begin() %}
        {% endif %}
    {% endif %}
{% endmacro %}

{% macro _check_subject(actions) %}
    {% set subject = airlock._subject() %}
    {% if not subject %}
        {{ exceptions.raise_compiler_error('A rule must read a ref() or source().') }}
    {% elif airlock._is_ephemeral(subject) %}
        {{ exceptions.raise_compiler_error(subject.name ~ ' is ephemeral. A rule needs a table or a view.') }}
    {% elif flags.WHICH in ('build', 'test') and ('set_aside' in actions or 'hold_batch' in actions) %}
        {% set columns = airlock._columns(subject.relation_name) %}
        {% if subject.resource_type == 'seed' and '_row_id' not in columns and airlock._is_loaded_seed(subject) %}
            {{ exceptions.raise_compiler_error(airlock._shim_message(subject)) }}
        {% elif 'hold_batch' in actions and '_batch' not in columns %}
            {{ exceptions.raise_compiler_error(subject.name ~ ' has no _batch column, so there is no batch to hold.') }}
        {% elif 'set_aside' in actions %}
            {% do airlock._required_key(subject, columns) %}
        {% endif %}
    {% endif %}
{% endmacro %}

{% macro _check_choice(name, value, choices) %}
    {% if value not in choices %}
        {{ exceptions.raise_compiler_error('%s is one of %s here, not %r.' % (name, choices | join(', '), value)) }}
    {% endif %}
{% endmacro %}
