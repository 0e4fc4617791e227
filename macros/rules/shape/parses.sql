{# Rows that are ragged, or hold a value that is not of its column's type. Where values were read and only
   their spelling warns, the first such row of each file and column stands for the rest. #}
{% test parses(model, on_fail='stop', on_unreadable=none, on_fraction=none, on_ragged=none, on_total_row=none,
               on_decimal_point='warn', on_mixed_order=none) %}
    {% set choices = ['stop', 'hold_batch', 'set_aside', 'warn'] %}
    {% set given = {'unreadable': on_unreadable, 'fraction': on_fraction, 'ragged': on_ragged,
                    'total_row': on_total_row, 'mixed_order': on_mixed_order, 'decimal_point': on_decimal_point} %}
    {% set by_kind, implied, looser = {'mixed_zones': 'warn', 'other_order': 'warn'}, {}, {} %}
    {% for kind, action in given.items() %}
        {% set allowed = choices + (['pass'] if kind in ('total_row', 'decimal_point') else []) %}
        {% do by_kind.update({kind: airlock._action(action or on_fail, allowed, 'on_' ~ kind if action else 'on_fail')}) %}
        {% do implied.update({'on_' ~ kind: by_kind[kind]}) %}
        {% do looser.update({'on_' ~ kind: allowed}) %}
    {% endfor %}
    {% do airlock._declare("every value is of its column's type", on_fail, kind='validity', reads=[], by_kind=by_kind,
        implied=implied, looser=looser, damage={'how': 'bad_row_in_file'}, unknown=kwargs) %}
    {% if execute %}
        {% set seed = airlock._loaded_subject(model) %}
        with faults as (
            select
                row_id, column_name, value, {{ airlock._action_by_kind(by_kind) }} as action,
                coalesce(column_name || ' ', 'the row ') || problem as reason
            from {{ airlock._beside(seed, 'cells') }}
            where {{ airlock._action_by_kind(by_kind) }} <> 'pass'
                and not (kind = 'decimal_point' and '{{ by_kind.decimal_point }}' = 'warn')
            union all
            select row_id, column_name, null, 'warn', message from {{ airlock._beside(seed, 'findings') }}
            where kind in ('decimal_point', 'mixed_zones', 'other_order') and {{ airlock._action_by_kind(by_kind) }} = 'warn'
        ),

        _airlock_broken as (
            select judged.*, by_row._airlock_column, by_row._airlock_value, by_row._airlock_reason
            from (select * from {{ model }}) as judged
            inner join (
                select
                    row_id,
                    {{ airlock._listed('column_name', ', ') }} as _airlock_column,
                    {{ airlock._listed('value', ', ') }} as _airlock_value,
                    {{ airlock._listed('reason', '; ') }} as _airlock_reason
                from faults
                group by row_id
            ) as by_row on judged._row_id = by_row.row_id
            {{ 'where not ' ~ airlock._is_dismissed(seed, 'judged') if airlock._dismissed_batches(seed) }}
        )

        {% set strictest %}
            case
                {% for action in choices[:-1] if action in by_kind.values() %}
                when _row_id in (select row_id from faults where action = '{{ action }}') then '{{ action }}'
                {% endfor %}
                when 1 = 1 then 'warn'
            end
        {% endset %}
        {{ airlock._with_action(strictest, airlock._has_no_rows(model)) }}
    {% endif %}
{% endtest %}
