{# The last digits of a double depend on the order of the rows, so one within 1e-11 times itself of a limit is equal
   to it. #}

{# Fails when the SQL aggregate `expression` is below `min` or above `max`. Use it for a limit on a total or a mean.
   An aggregate that is NULL is not judged.

   - `compare_to`: Another table, as for a control total. The rule then judges this table's figure minus the other's.
     It reads that table as it stands, with rows that other rules keep out. A group that only one table has fails.
   - `tolerance`, `tolerance_percent`: How large the difference may be, in its own unit or as a percentage of the
     other table's figure. The larger counts.
   - `compare_expression`, `compare_group_by`, `compare_where`: The other table's aggregate, groups and rows.

   Example: {expression: avg(amount), min: 20, max: 2000, group_by: country} #}
{% test aggregate(model, expression, column_name=none, min=none, max=none, group_by=none, compare_to=none,
                  compare_expression=none, compare_group_by=none, compare_where=none, tolerance=0, tolerance_percent=0,
                  by_batch=false, on_fail='stop') %}
    {%- do airlock._check_argument_names(kwargs) %}
    {%- set written = airlock._on_one_line(expression) %}
    {%- set other = '%s of %s' % (airlock._on_one_line(compare_expression or expression), airlock._name_of(compare_to, 'compare_to'))
        if compare_to else none %}
    {%- set has_limits = min is not none or max is not none or not compare_to %}
    {%- set margins = [tolerance if tolerance, tolerance_percent ~ '%' if tolerance_percent] | select | join(' or ') %}
    {%- set subject = '%s minus %s' % (written, other) if other and has_limits else written %}
    {%- set limit = airlock._range_words(min, max) if has_limits
        else 'within %s of %s' % (margins, other) if margins else 'equal to ' ~ other %}
    {%- call airlock._measured_rule('%s is %s%s' % (subject, limit, airlock._for_each(group_by)), on_fail,
        kind='consistency' if compare_to else 'accuracy', reads=airlock._as_list(expression) + airlock._as_list(column_name),
        looser={'min': 'lower', 'max': 'higher', 'tolerance': 'higher', 'tolerance_percent': 'higher', 'where': none,
                'group_by': 'coarser' if not has_limits else none},
        implied={} if has_limits else {'min': 0, 'max': 0}, by_batch=by_batch, scope='feed',
        damage={'how': 'aggregate', 'condition': expression | string}) %}
        {% do airlock._check_aggregate_limits(min, max, compare_to, {
            'compare_expression': compare_expression, 'compare_group_by': compare_group_by, 'compare_where': compare_where,
            'tolerance': tolerance, 'tolerance_percent': tolerance_percent}) %}
        {% set is_by_batch = airlock._is_by_batch(by_batch, on_fail) %}
        {% set batch, is_split = airlock._batch_if(by_batch, on_fail), group_by or is_by_batch %}
        {% set kinds = [airlock._kind_of_aggregate(model, expression)] %}
        {% set here, there = airlock._aggregated(model, expression, batch, group_by, is_split), none %}
        {% if compare_to %}
            {% do airlock._check_comparable(compare_to, is_by_batch, group_by, compare_group_by) %}
            {% set their_rows, their_expression = airlock._rows_where(compare_to, compare_where), compare_expression or expression %}
            {% do kinds.append(airlock._kind_of_aggregate(their_rows, their_expression)) %}
            {% set there = airlock._aggregated(their_rows, their_expression, batch, compare_group_by or group_by, is_split) %}
        {% elif is_split %}
            {% set here = here ~ ' union all ' ~ airlock._aggregated_where_empty(model, expression, is_by_batch) %}
        {% endif %}
        {% set limits = {'low': min, 'high': max} if has_limits else airlock._tolerated(tolerance, tolerance_percent) %}
        {# Subtracted in their own type, so that a large total loses no digit. #}
        {% set exact = 'own - theirs' if compare_to else 'own' %}
        {% set found = [written ~ ' is ', 'own'] + ([' and %s is ' % other, 'theirs'] if other else []) %}
        {% set demand = 'it must be ' ~ limit if not other else 'the difference must be ' ~ limit if has_limits
            else 'the first must be ' ~ limit | replace(other, 'the second') %}
        select {{ airlock.measurement(
            'difference' if compare_to else 'aggregate', airlock._judged_figure(exact, min, max, 'double' in kinds),
            reason=airlock._sentence(found + ['', "coalesce(' for ' || label, '')", '; ' ~ demand]),
            batch='batch', label='label', column=airlock.literal(column_name), computed={'min': 'low', 'max': 'high'},
            not_judged='case when own is null and theirs is null then %s end' % airlock.literal(written ~ ' has no value')) }}
        from (
            select
                pairs.*
                {%- for name, number in dict(limits, figure=exact).items() %},
                cast({{ 'null' if number is none else number }} as {{ airlock._type('double') }}) as {{ name }}
                {%- endfor %}
            from ({{ airlock._paired_figures(here, there) }}) as pairs
        ) as figures
    {% endcall %}
{% endtest %}

{% macro _check_aggregate_limits(min, max, compare_to, comparing) %}
    {% for bound in (min, max) if bound is not none %}
        {% do airlock._typed_literal(bound, 'number') %}
    {% endfor %}
    {% for name in ('tolerance', 'tolerance_percent') %}
        {% do airlock._check_number(name, comparing[name], 0) %}
        {% if comparing[name] and (min is not none or max is not none) %}
            {% do airlock._refuse('Give `%s`, or `min` and `max`, but not both.' % name) %}
        {% endif %}
    {% endfor %}
    {% for name, value in comparing.items() if value and not compare_to %}
        {% do airlock._refuse('`%s` needs `compare_to`.' % name) %}
    {% endfor %}
{% endmacro %}

{% macro _check_comparable(compare_to, is_by_batch, group_by, compare_group_by) %}
    {% do airlock._refuse_superseded(compare_to, 'compare_to') %}
    {% if is_by_batch and '_batch' not in airlock._columns(compare_to) and airlock._runs_rules() %}
        {% do airlock._refuse('This rule judges each batch, and %s has no _batch column to compare by.'
            % airlock._name_of(compare_to, 'compare_to')) %}
    {% elif compare_group_by and airlock._as_list(compare_group_by) | length != airlock._as_list(group_by) | length %}
        {% do airlock._refuse('compare_group_by needs as many parts as group_by.') %}
    {% endif %}
{% endmacro %}
