{# Fails for both rows when two ranges overlap, and for a range that ends before it starts. Use it on periods of
   validity, because overlaps double the rows of a join.

   - `start`, `end`: Columns or SQL expressions. A range with no end is still open.
   - `end_included`: A range may not start exactly where another ends.
   - `gaps`: With `fail`, each range must start exactly where the one before it ends.

   Example: {start: valid_from, end: valid_to, group_by: customer_id} #}
{% test no_overlap(model, start, end, group_by=none, end_included=false, gaps='pass', mostly=1, on_fail='stop') %}
    {%- set ranges = 'the ranges from %s to %s' % (airlock._on_one_line(start), airlock._on_one_line(end)) %}
    {%- call(rule) airlock._rule('%s have no %s%s' % (ranges, 'gap or overlap' if gaps == 'fail' else 'overlap',
        airlock._for_each(group_by)), on_fail, mostly=mostly, reads=[start, end], damage={'how': 'repeat'},
        looser={'group_by': 'longer', 'end_included': [true, false], 'gaps': ['fail', 'pass']},
        takes={'gaps': ['pass', 'fail'], 'end_included': [true, false]}, unknown=kwargs) %}
        {% if end_included and gaps == 'fail' %}
            {% do airlock._refuse('To find gaps, a range must end where the next starts. Leave out end_included, '
                ~ 'and give an end such as `last_day + 1`.') %}
        {% endif %}
        {% do airlock._refuse_on_updates() %}
        {% set columns = airlock._columns(model) %}
        {% set names = airlock._columns_in([start, end] | join(' '), columns) %}
        {% set first, last = airlock._columns_or_expressions(columns, [start | string, end | string]) %}
        {% set has_nan = airlock._has_nan(model, {'_airlock_start': first, '_airlock_end': last}) %}
        {% set series = airlock._series_of(columns, group_by) + ([has_nan] if has_nan else []) %}
        {% set seniors = airlock._senior_files(model) if on_fail == 'hold_batch' else none %}
        {% set fault = airlock._range_fault(series, end_included) %}
        {% if seniors %}
            {% set fault = 'case when _airlock_senior is null then %s else %s end'
                % (fault, airlock._range_fault(series + ['_airlock_senior is null'], end_included)) %}
        {% endif %}
        {% if gaps == 'fail' %}
            {% set fault = "coalesce(%s, case when %s then 'leave no gap' end)" % (fault, airlock._leaves_a_gap(series, seniors)) %}
        {% endif %}
        {% if has_nan %}
            {% set fault = "case when %s then 'be numbers' else %s end" % (has_nan, fault) %}
        {% endif %}
        {% call airlock._broken_rows(model, rule, blind='not exists (select 1 from %s where %s is not null)' % (model, first)) %}
            select
                judged.*,
                {{ airlock._text(airlock.literal(names | join(', ') or none)) }} as _airlock_column,
                {{ airlock._sentence(['', '_airlock_start', ' to ', '_airlock_end']) }} as _airlock_value,
                {{ airlock.literal(ranges ~ ' must ') }} || _airlock_fault as _airlock_reason
            from (
                select spans.*, {{ fault }} as _airlock_fault
                from (
                    select *, {{ first }} as _airlock_start, {{ last }} as _airlock_end
                    from (select * from {{ model }} where {{ first }} is not null and not {{ airlock._is_unreadable(names) }}) as candidates
                    {{ seniors or '' }}
                ) as spans
            ) as judged
            where _airlock_fault is not null
        {% endcall %}
    {% endcall %}
{% endtest %}

{# SQL for whether one of these ends, by name, is NaN, which engines put above every number. Empty if none can be. #}
{% macro _has_nan(model, ends) %}
    {% set tests = [] %}
    {% for name, end in ends.items() if airlock._runs_rules()
           and airlock._columns('(select %s as x from %s) as described' % (end, model)).x == 'double' %}
        {% do tests.append('case when not %s then not %s else false end'
            % (airlock._is_finite(name), airlock._is_finite('(1 / %s)' % name))) %}
    {% endfor %}
    {{ return('(%s)' % airlock._any(tests) if tests else '') }}
{% endmacro %}

{# SQL for what a range must do and does not. Both of two that overlap are at fault, since either may be wrong. #}
{% macro _range_fault(series, end_included) %}
    {% set earlier, before = airlock._over_ranges(series, 'earlier'), '<=' if end_included else '<' %}
    {% set next_start = 'lead(_airlock_start) ' ~ airlock._over_ranges(series) %}
    case
        when _airlock_end < _airlock_start then 'not end before they start'
        when _airlock_start {{ before }} max(_airlock_end) {{ earlier }}
            or count(case when _airlock_end is null then 1 end) {{ earlier }} > 0
            or {{ next_start }} {{ before }} _airlock_end
            or ({{ next_start }} is not null and _airlock_end is null)
            then 'not overlap'
    end
{% endmacro %}

{# A gap is the fault of the range after it, unless readers have that one and the one before it is new. #}
{% macro _leaves_a_gap(series, seniors) %}
    {% set in_order = airlock._over_ranges(series) %}
    _airlock_start > max(_airlock_end) {{ airlock._over_ranges(series, 'earlier') }}
    {% if seniors %}
        and (_airlock_senior is null or lag(_airlock_senior) {{ in_order }} is not null)
        or (
            lead(_airlock_start) {{ in_order }} > max(_airlock_end) {{ airlock._over_ranges(series, 'so far') }}
            and _airlock_senior is null and lead(_airlock_senior) {{ in_order }} is not null
        )
    {% endif %}
{% endmacro %}

{% macro _over_ranges(series, rows=none) %}
    {{ return('over ' ~ airlock._window(series, ['_airlock_start', '_airlock_end nulls last'], rows)) }}
{% endmacro %}
