{# Groups and orders of rows, from a rule's arguments. #}

{# SQL for each of these: a column's name is quoted, and anything else is SQL already. #}
{% macro _columns_or_expressions(columns, given) %}
    {% set names, parts = dict(zip(columns | map('lower'), columns)), [] %}
    {% for text in airlock._as_list(given) | map('string') %}
        {% if modules.re.search('(?i)\\s(asc|desc)\\s*$', text) and text | lower not in names %}
            {% do airlock._refuse('%r is no column or expression. Leave out its last word.' % text) %}
        {% endif %}
        {% do parts.append(airlock.column(names[text | lower]) if text | lower in names else '(%s\n)' % text) %}
    {% endfor %}
    {{ return(parts) }}
{% endmacro %}

{# What the rows that are compared with each other share. Snapshots and updates repeat the rows of earlier files. #}
{% macro _series_of(columns, group_by) %}
    {{ return(airlock._columns_or_expressions(columns, group_by) + ([] if airlock._judged_mode() == 'append' else ['_batch'])) }}
{% endmacro %}

{% macro _window(series, order, only_earlier=false) -%}
    ({{ 'partition by ' ~ series | join(', ') if series }} order by {{ order | join(', ') }}
    {{- ' rows between unbounded preceding and 1 preceding' if only_earlier }})
{%- endmacro %}

{# SQL for the name of a row's group, from one expression or a list; null with none. #}
{% macro _group_label(group_by) %}
    {% set parts = [] %}
    {% for expression in airlock._as_list(group_by) %}
        {% do parts.append("coalesce(%s, '(missing)')" % airlock._text('(%s\n)' % expression)) %}
    {% endfor %}
    {{ return(parts | join(" || ', ' || ") or airlock._text('null')) }}
{% endmacro %}

{# The end of a rule's sentence. #}
{% macro _for_each(group_by) %}
    {{ return(' for each ' ~ airlock._on_one_line(airlock._as_list(group_by) | join(', ')) if group_by else '') }}
{% endmacro %}
