{# Groups and orders of rows, from a rule's arguments. #}

{# SQL for each of these: a column's name is quoted, and anything else is SQL already. #}
{% macro _columns_or_expressions(columns, given) %}
    {% set names, parts = dict(zip(columns | map('lower'), columns)), [] %}
    {% for text in airlock._as_list(given) | map('string') %}
        {% if modules.re.search('(?i)\\s(asc|desc)\\s*$', text) and text | lower not in names %}
            {% do airlock._refuse('%r is no column or expression. Leave out its last word.' % text) %}
        {% endif %}
        {% do parts.append(airlock.column(names[text | lower]) if text | lower in names else airlock._enclosed(text)) %}
    {% endfor %}
    {{ return(parts) }}
{% endmacro %}

{# What the rows that are compared with each other share. Each snapshot is a table of its own. #}
{% macro _series_of(columns, group_by) %}
    {{ return(airlock._columns_or_expressions(columns, group_by) + (['_batch'] if airlock._judged_mode() == 'snapshot' else [])) }}
{% endmacro %}

{# For a rule that compares rows. Setting one aside would bring back an older row, which it had not compared. #}
{% macro _refuse_on_updates() %}
    {% if airlock._judged_mode() == 'upsert' %}
        {% do airlock._refuse('%s also holds superseded rows, and this rule judges rows together. ' % airlock._subject().name
            ~ 'Put it on a model that selects it through airlock.passed.') %}
    {% endif %}
{% endmacro %}

{# A query for each `batch` that has no row in scope. Where the rule is not by batch, the table is one batch. #}
{% macro _emptied_batches(model, is_by_batch) %}
    {% if is_by_batch %}
        select {{ airlock._batch_name('_batch') }} as batch from {{ airlock._subject().relation_name }}
        except
        select {{ airlock._batch_name('_batch') }} from {{ model }}
    {% else %}
        select {{ airlock._text('null') }} as batch from (select 1 as one) as one_row where {{ airlock._has_no_rows(model) }}
    {% endif %}
{% endmacro %}

{# SQL for the name of a row's group, which no other group has; null with no `group_by`. #}
{% macro _group_label(relation, group_by) %}
    {% set given, parts = airlock._columns_or_expressions(airlock._columns(relation) if group_by else {}, group_by), [] %}
    {% for expression in given %}
        {% set text = airlock._text(expression) %}
        {% set part %}
            case
                when {{ text }} is null then '(missing)'
                when {{ text }} like '"%' or {{ text }} = '(missing)' {{ "or %s like '%%,%%'" % text if given | length > 1 }}
                    then '"' || replace({{ text }}, '"', '""') || '"'
                else {{ text }}
            end
        {% endset %}
        {% do parts.append(part | trim) %}
    {% endfor %}
    {{ return(parts | join(" || ', ' || ") or airlock._text('null')) }}
{% endmacro %}

{# The end of a rule's sentence. #}
{% macro _for_each(group_by) %}
    {{ return(' for each ' ~ airlock._on_one_line(airlock._as_list(group_by) | join(', ')) if group_by else '') }}
{% endmacro %}
