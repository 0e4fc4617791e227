{# Too few rows, or too many kept out. #}

{% macro _stop_for_uncounted_tables() %}
    {% set query %}
        select table_name as subject, null as item, message as detail
        from steps
        where message is not null
    {% endset %}
    {{ return({'query': query, 'sentence':
        '%(subject)s could not be counted: %(detail)s'}) }}
{% endmacro %}

{% macro _stop_for_empty_tables(allowed) %}
    {% set query %}
        select table_name as subject, null as item, null as detail
        from steps
        where row_count = 0
            and node_id in (select node_id from nodes where is_published union all select subject_id from nodes)
            and table_name not in (select table_name from results where rule_type = 'matches_header' and status = 'fail')
            {% if allowed is true %}
            and 1 = 0
            {% elif allowed %}
            and table_name not in ({{ airlock.literals(airlock._as_list(allowed) | map('string')) }})
            {% endif %}
    {% endset %}
    {{ return({'query': query, 'sentence':
        '%(subject)s has no rows. If that can be right, set `allow_empty: [%(subject)s]` beside `publish`.'}) }}
{% endmacro %}

{# `fate` is `set_aside` or `held`. #}
{% macro _stop_for_too_many(fate, limit) %}
    {% set double = airlock._type('double') %}
    {% set query %}
        select
            table_name as subject,
            null as item,
            {{ airlock._text(fate) }} || ' of ' || {{ airlock._text('row_count') }} as detail
        from steps
        where cast({{ fate }} as {{ double }}) / nullif(row_count, 0) > cast('{{ limit }}' as {{ double }})
    {% endset %}
    {{ return({'query': query, 'sentence':
        '%(subject)s: %(detail)s rows were ' ~ fate | replace('_', ' ') ~ ', more than %g' % (100 * limit) ~ '%%. '
        ~ 'Mend the data, or raise `max_' ~ fate ~ '` beside `publish`.'}) }}
{% endmacro %}

{% macro _stop_for_rows_with_no_batch() %}
    {% set query %}
        select distinct null as subject, null as item, null as detail
        from quarantine
        where action = 'hold_batch' and batch = '(no batch)'
    {% endset %}
    {{ return({'query': query, 'sentence':
        'rows whose batch cannot be told would be held, so some batch that is not held may lack them. '
        ~ 'Have them mended, or set such rows aside.'}) }}
{% endmacro %}
