{# Rows with a value that the baseline never had, in any season. #}
{% test known_categories(model, baseline, column_name=none, columns=none, mostly=1, on_fail='stop') %}
    {% set names = airlock._as_list(column_name) + airlock._as_list(columns) %}
    {% set against = airlock._against(model, baseline, names, ['category'], by_season=false) %}
    {% set breaches = {} %}
    {% for name in against.readings %}
        {% set unknown %}
            judged.{{ airlock.column(name) }} is not null and {{ airlock._bracketed('judged.' ~ airlock.column(name)) }} not in (
                select {{ airlock._text('known.label') }} from (select * from {{ baseline }}) as known
                where known.statistic = 'category' and known.column_name = {{ airlock.literal(name) }}
            )
        {% endset %}
        {% do breaches.update({name: {'when': unknown, 'reason': airlock.literal(name ~ ' must be a value that the baseline has')}}) %}
    {% endfor %}
    {% call airlock._broken_rows(model, (names | join(', ') or 'each category') ~ ' must be a value that the baseline has', mostly, on_fail,
        is_blind=against.skipped or not breaches, needs={'columns': names}) %}
        {{ airlock._breaching_rows(model, breaches) }}
    {% endcall %}
{% endtest %}
