{# Conditions, windows and sentences that several queries share. #}

{% macro _any(conditions) %}
    {% set conditions = conditions | list %}
    {% if conditions | length < 2 %}
        {{ return(conditions | first | default('1 = 0')) }}
    {% endif %}
    {% set each = [] %}
    {% for condition in conditions %}
        {% do each.append('(%s)' % condition) %}
    {% endfor %}
    {{ return(airlock._chain(each, 'or' if each | join | length < 70 else '\nor')) }}
{% endmacro %}

{# SQL for whether a key has any part: one that is wholly missing is `required`'s business. #}
{% macro _has_any_value(names) %}
    {% set present = [] %}
    {% for name in names %}
        {% do present.append(airlock.column(name) ~ ' is not null') %}
    {% endfor %}
    {{ return('(%s)' % airlock._any(present)) }}
{% endmacro %}

{% macro _has_no_rows(relation) %}
    {{ return('not exists (select 1 from %s)' % relation) }}
{% endmacro %}

{% macro _window(series, order, rows=none) -%}
    {%- set frames = {'earlier': 'unbounded preceding and 1 preceding', 'so far': 'unbounded preceding and current row',
                      'later': '1 following and unbounded following'} -%}
    ({{ 'partition by ' ~ series | join(', ') if series }} order by {{ order | join(', ') }}
    {{- ' rows between ' ~ frames[rows] if rows }})
{%- endmacro %}

{% macro _is_among_batches(alias, batches) -%}
    ({{ '%s in (%s)' % (airlock._batch_name(alias ~ '._batch'), airlock.literals(batches)) if batches else '1 = 0' }})
{%- endmacro %}

{# SQL that joins text: strings at even places stand for themselves, those at odd places are SQL. #}
{% macro _sentence(parts) %}
    {% set pieces = [] %}
    {% for text, value in parts | batch(2, '') %}
        {% do pieces.extend([airlock.literal(text)] if text else []) %}
        {% do pieces.extend(["coalesce(%s, 'none')" % airlock._text(value)] if value else []) %}
    {% endfor %}
    {{ return(pieces | join(' || ')) }}
{% endmacro %}
