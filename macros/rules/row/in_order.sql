{# A number that is not finite fails, and is compared with no other: engines put NaN above every number. #}

{# Fails for each row whose value is lower than that of any earlier row, so the rows that pass are in order. Use it
   to catch a late or mistyped row.

   - `order_by`: What makes a row earlier. By default each file is judged in the order of its lines.
   - `descending`: Values must fall.
   - `strictly`: A repeated value fails too.

   Example: {column_name: odometer, order_by: read_at, group_by: vehicle} #}
{% test in_order(model, column_name, order_by=none, group_by=none, descending=false, strictly=false, mostly=1, on_fail='stop') %}
    {%- set name = airlock._unquoted(column_name) %}
    {%- set way = ('falls' if descending else 'rises') if strictly else ('never rises' if descending else 'never falls') %}
    {%- set claim = '%s %s %s%s' % (name, way, 'with ' ~ airlock._as_list(order_by) | join(', ') if order_by else 'down its file',
        airlock._for_each(group_by)) %}
    {%- call(rule) airlock._rule(claim, on_fail, mostly=mostly, reads=[name],
        looser={'group_by': 'longer', 'strictly': [true, false]}, damage={'how': 'reversed'},
        takes={'descending': [true, false], 'strictly': [true, false]}, unknown=kwargs) %}
        {% set value, columns = airlock.column(name), airlock._columns(model) %}
        {% set is_odd = 'not ' ~ airlock._is_finite(value) if airlock._kind_of(model, name) == 'double' else none %}
        {% if not order_by and '_row_id' not in columns and airlock._runs_rules() %}
            {% do airlock._refuse('A table has no order of its own, and this one has no _row_id. Give `order_by`.') %}
        {% endif %}
        {% if order_by %}
            {% do airlock._refuse_on_updates() %}
        {% endif %}
        {% set places = airlock._columns_or_expressions(columns, order_by or '_row_id') %}
        {% set series = airlock._series_of(columns, group_by) + ([] if order_by else [airlock._file_of('_row_id')])
            + ([is_odd] if is_odd else []) %}
        {# Rows that share a place may come in any order, so they are given the one that passes. #}
        {% set order = places + [value ~ (' desc' if descending else '')] %}
        {% set earlier, later = airlock._window(series, order, 'earlier'), airlock._window(series, order, 'later') %}
        {% set furthest, nearest = ('min', 'max') if descending else ('max', 'min') %}
        {% set behind, ahead = ('>', '<') if descending else ('<', '>') %}
        {% set seniors = airlock._senior_files(model) if on_fail == 'hold_batch' and order_by else none %}
        {% set of_seniors = 'case when _airlock_senior is not null then %s end' % value %}
        {% set placed %}
            (
                select
                    *,
                    {% if seniors %}
                    {# A row that readers have is judged only by others that they have. A newcomer must fit between them. #}
                    case
                        when _airlock_senior is null then {{ furthest }}({{ value }}) over {{ earlier }}
                        else {{ furthest }}({{ of_seniors }}) over {{ earlier }}
                    end as _airlock_before,
                    case when _airlock_senior is null then {{ nearest }}({{ of_seniors }}) over {{ later }} end as _airlock_after
                    {% else %}
                    {{ furthest }}({{ value }}) over {{ earlier }} as _airlock_before,
                    case when 1 = 0 then {{ value }} end as _airlock_after
                    {% endif %}
                from {{ airlock._as(model, 'candidates') }}
                {{ seniors or '' }}
                where {{ value }} is not null {% for place in places %} and {{ place }} is not null{% endfor %}
            ) as judged
        {% endset %}
        {% set is_behind = '%s %s%s _airlock_before' % (value, behind, '=' if strictly else '') %}
        {% set blind = 'not exists (select 1 from %s where coalesce(_airlock_before, _airlock_after) is not null)' % placed %}
        {% call airlock._broken_rows(model, rule, blind) %}
            select
                judged.*,
                {{ airlock.literal(name) }} as _airlock_column,
                case
                    {{ 'when %s then %s' % (is_odd, airlock._text(value)) if is_odd }}
                    when {{ is_behind }} then {{ airlock._sentence(['', value, ' after ', '_airlock_before']) }}
                    else {{ airlock._sentence(['', value, ' before ', '_airlock_after']) }}
                end as _airlock_value,
                {{ airlock.literal(name ~ ' must be in %s order' % ('falling' if descending else 'rising')
                    ~ (', with no repeats' if strictly else '')) }} as _airlock_reason
            from {{ placed }}
            where {{ is_behind }} or {{ value }} {{ ahead }}{{ '=' if strictly }} _airlock_after{{ ' or ' ~ is_odd if is_odd }}
        {% endcall %}
    {% endcall %}
{% endtest %}
