{# Where values were read and only their spelling warns, the first such row of each file and column stands for the
   rest. #}

{# Fails for each row with a value that is not of its column's type. Every seed that Airlock loads needs this rule,
   because a plain cast would round, guess or blank such a value. Each kind of finding has an argument, as for
   `matches_header`.

   - `on_unreadable`: A value cannot be read. Under `warn`, it is published as missing.
   - `on_fraction`, `on_decimal_point`: An integer column has `12.5`, or has `12.0`.
   - `on_ragged`: A row has more or fewer cells than the header.
   - `on_total_row`: A row is a total or a footer. With `pass`, it is taken as data.
   - `on_mixed_order`: A column has dates with the day first and dates with the month first.

   Example: {on_fail: set_aside} #}
{% test parses(model, on_fail='stop', on_unreadable=none, on_fraction=none, on_ragged=none, on_total_row=none,
               on_decimal_point='warn', on_mixed_order=none) %}
    {%- set choices = ['stop', 'hold_batch', 'set_aside', 'warn'] %}
    {%- set given = {'unreadable': on_unreadable, 'fraction': on_fraction, 'ragged': on_ragged,
                    'total_row': on_total_row, 'mixed_order': on_mixed_order, 'decimal_point': on_decimal_point} %}
    {%- set kinds = airlock._actions_on_kinds(
        given, {'mixed_zones': 'warn', 'other_order': 'warn'}, on_fail, choices, may_pass=['total_row', 'decimal_point']) %}
    {%- call(rule) airlock._rule("every value is of its column's type", on_fail, kind='validity', reads=[],
        damage={'how': 'bad_row_in_file'}, unknown=kwargs, **kinds) %}
        {% set seed = airlock._loaded_subject(model) %}
        {% set warnings = ['mixed_zones', 'other_order'] + (['decimal_point'] if rule.by_kind.decimal_point == 'warn' else []) %}
        with cells as (
            select
                *,
                {{ airlock._action_by_kind(rule.by_kind) }} as action
            from {{ airlock._beside(seed, 'cells') }}
            where kind not in ({{ airlock.literals(warnings) }})
        ),

        faults as (
            select row_id, column_name, value, action, coalesce(column_name || ' ', 'the row ') || problem as reason
            from cells
            where action <> 'pass'
            union all
            select row_id, column_name, null, 'warn', message
            from {{ airlock._beside(seed, 'findings') }}
            where kind in ({{ airlock.literals(warnings) }})
        ),

        _airlock_broken as (
            select judged.*, by_row._airlock_column, by_row._airlock_value, by_row._airlock_reason
            from {{ airlock._as(model, 'judged') }}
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
                {% for action in choices[:-1] if action in rule.by_kind.values() %}
                when _row_id in (select row_id from faults where action = '{{ action }}') then '{{ action }}'
                {% endfor %}
                when 1 = 1 then 'warn'
            end
        {% endset %}
        {{ airlock._with_action(strictest, airlock._has_no_rows(model)) }}
    {% endcall %}
{% endtest %}
