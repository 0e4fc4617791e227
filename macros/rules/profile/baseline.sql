{# What a rule needs to know of its baseline. `readings` are the columns to judge (those named, or else every one
   with one of `roles`), as `profile` takes them; `skipped` those that no longer have the frozen type. #}
{% macro _against(model, baseline, names=[], roles=[], by_season=true, special=[]) %}
    {% set against = {'readings': {}, 'skipped': [], 'season': "''", 'facts': {}, 'types': {}} %}
    {% set seed = airlock._node_named(airlock._name_of(baseline, 'baseline')) %}
    {% set declared = airlock._baseline_settings(seed) %}
    {% if not airlock._columns(baseline) %}
        {{ return(against) }}
    {% endif %}
    {% set query %}
        select column_name, statistic, label, value from {{ seed.relation_name }}
        where season is null
            and statistic in ('format', 'season', 'type', 'role', 'bins', 'listed', 'special', 'usual_difference')
    {% endset %}
    {% for column, statistic, label, value in airlock._fetch(query) %}
        {% do against.facts.update({((column or '') | lower, statistic, label or ''): value}) %}
        {% if statistic == 'type' %}
            {% do against.types.update({column: value}) %}
        {% endif %}
    {% endfor %}
    {% set season = (declared.get('season') or '').split() | join(' ') %}
    {% if not against.facts %}
        {% do airlock._needs_freezing(baseline, 'is empty') %}
    {% elif against.facts.get(('', 'format', '')) not in ('1', '2') %}
        {% do airlock._refuse('%s has a format that this Airlock does not know. Upgrade Airlock.' % seed.name) %}
    {% elif against.facts.get(('', 'season', ''), '[]') != '[%s]' % season %}
        {% do airlock._needs_freezing(baseline, 'was frozen by another season') %}
    {% endif %}
    {% if by_season %}
        {# `airlock calibrate` tries other seasons. #}
        {% set tried = (airlock._experiment() or {}).get('seasons', {}) %}
        {% do against.update(season=airlock._season_key(tried.get(seed.name, declared.get('season')))) %}
    {% endif %}

    {% set wanted = dict.fromkeys(names | map('lower')) %}
    {% for name in names if against.facts.get((name | lower, 'role', '')) not in roles %}
        {% do airlock._needs_freezing(baseline, 'has no profile of %s that this rule can use' % name) %}
    {% endfor %}
    {% set needs = airlock._this_node().settings.get('needs') or {} %}
    {% for name, type in against.types.items()
           if against.facts[(name | lower, 'role', '')] == 'unused' and airlock._is_needed(needs, name, type) %}
        {% do airlock._needs_freezing(baseline, 'has no profile of %s that this rule can use' % name) %}
    {% endfor %}
    {% set current = {} %}
    {% for name, type in airlock._columns(model).items() %}
        {% do current.update({name | lower: type}) %}
    {% endfor %}
    {% for name, type in against.types.items() if name | lower in wanted or not wanted %}
        {% set role = against.facts[(name | lower, 'role', '')] %}
        {# Where booleans are stored as numbers, their values are not the baseline's. #}
        {% set actual = current.get(name | lower) %}
        {% if role in roles and actual and (actual == type or type != 'boolean' and airlock._type_fits(type, actual)) %}
            {% do against.readings.update({name: airlock._reading_for(role, type, special)}) %}
        {% elif role in roles %}
            {% do against.skipped.append(name) %}
        {% endif %}
    {% endfor %}
    {{ return(against) }}
{% endmacro %}

{% macro _needs_freezing(baseline, why) %}
    {% if airlock._runs_rules() %}
        {% do airlock._refuse('The baseline %s %s. Run `airlock freeze`, and commit the result.'
            % (baseline.identifier, why)) %}
    {% endif %}
{% endmacro %}

{# The columns of which a baseline has some categories only as digests. #}
{% macro _columns_with_digests(baseline) %}
    {% set query = "select distinct column_name from " ~ baseline ~ " where statistic = 'category' and label like '#%'" %}
    {{ return(airlock._fetch(query) | map('first') | list) }}
{% endmacro %}

{# Of the columns to judge, those that are plain numbers. #}
{% macro _numbers_of(against, names) %}
    {% for name, reading in against.readings.items() if names and reading != 'number' %}
        {% do airlock._refuse('%s is not a number.' % name) %}
    {% endfor %}
    {{ return(dict(against.readings | items | selectattr(1, 'eq', 'number'))) }}
{% endmacro %}

{# The CTEs `frozen`, a baseline's figures as numbers, and `usual`, one row of them a season and column. #}
{% macro _frozen(baseline) %}
    {% set value = airlock._text('value') %}
    frozen as (
        select
            coalesce({{ airlock._text('season') }}, '') as season,
            {{ airlock._text('column_name') }} as column_name,
            {{ airlock._text('statistic') }} as statistic,
            {{ airlock._text('label') }} as label,
            case
                when {{ airlock._text('statistic') }} in ('about', 'type', 'role', 'digest', 'season') then null
                when {{ value }} like '____-__-__ %' then {{ airlock._as_number(value, 'time') }}
                else cast({{ value }} as {{ airlock._type('double') }})
            end as figure
        from {{ baseline }}
    ),

    usual as (
        select
            season, column_name
            {%- for statistic in ('count', 'minimum', 'maximum', 'median', 'mean', 'spread', 'batch_mean', 'batch_spread') %},
            max(case when statistic = '{{ statistic }}' then figure end) as usual_{{ statistic }}
            {%- endfor %}
        from frozen
        group by season, column_name
    )
{% endmacro %}

{# Further rows for a measured rule: the columns that it could not judge. #}
{% macro _skipped_columns(against, measure) %}
    {% if against.skipped %}
    union all
    select {{ airlock.measurement(measure, 'null', airlock._text('null'), column='name',
        not_judged=airlock._sentence(['', 'name', " is missing or is not of the baseline's type"])) }}
    from ({{ airlock._text_rows(['name'], against.skipped | batch(1) | list) }}) as skipped
    {% endif %}
{% endmacro %}

{# SQL for why a summary cannot be judged: the baseline lacks `figure` for its season, or it has no values. #}
{% macro _cannot_compare(figure, needs_values=true) -%}
    case
        when {{ figure }} is null
            then column_name || ' has no baseline' || coalesce(' for season ' || nullif(season, ''), '')
        {% if needs_values %} when present = 0 then column_name || ' has no values' {% endif %}
    end
{%- endmacro %}
