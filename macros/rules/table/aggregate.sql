{# One row for the table, or for each batch and group, whose aggregate `expression` is outside `min` to `max`. With
   `compare_to`, what is judged is its difference from the same aggregate there. #}
{% test aggregate(model, expression, column_name=none, min=none, max=none, group_by=none, compare_to=none,
                  compare_expression=none, compare_group_by=none, compare_where=none, tolerance=0, tolerance_percent=0,
                  by_batch=false, on_fail='stop') %}
    {% do airlock._check_argument_names(kwargs) %}
    {% set written = airlock._on_one_line(expression) %}
    {% set other = '%s of %s' % (airlock._on_one_line(compare_expression or expression), airlock._name_of(compare_to, 'compare_to'))
        if compare_to else none %}
    {% set has_limits = min is not none or max is not none or not compare_to %}
    {% set margins = [tolerance if tolerance, tolerance_percent ~ '%' if tolerance_percent] | select | join(' or ') %}
    {% set subject = '%s minus %s' % (written, other) if other and has_limits else written %}
    {% set limit = airlock._range_words(min, max) if has_limits
        else 'within %s of %s' % (margins, other) if margins else 'equal to ' ~ other %}
    {% set rule = airlock._declare_measured('%s is %s%s' % (subject, limit, airlock._for_each(group_by)), on_fail,
        kind='consistency' if compare_to else 'accuracy', reads=airlock._as_list(expression) + airlock._as_list(column_name),
        looser={'min': 'lower', 'max': 'higher', 'tolerance': 'higher', 'tolerance_percent': 'higher', 'where': none,
                'group_by': 'coarser' if not has_limits else none},
        implied={} if has_limits else {'min': 0, 'max': 0},
        damage={'how': 'aggregate', 'condition': expression | string}) %}
    {% if execute %}
        {% do airlock._check_aggregate_limits(min, max, compare_to, {
            'compare_expression': compare_expression, 'compare_group_by': compare_group_by, 'compare_where': compare_where,
            'tolerance': tolerance, 'tolerance_percent': tolerance_percent}) %}
        {% set is_by_batch = airlock._is_by_batch(by_batch, on_fail) %}
        {% do airlock._refuse_on_updates(is_by_batch) %}
        {% set batch, double = airlock._batch_if(by_batch, on_fail), airlock._type('double') %}
        {% set kinds = [airlock._kind_of_aggregate(model, expression)] %}
        {% if compare_to %}
            {% do airlock._check_comparable(compare_to, is_by_batch, group_by, compare_group_by) %}
            {% set their_rows = airlock._rows_where(compare_to, compare_where) %}
            {% do kinds.append(airlock._kind_of_aggregate(their_rows, compare_expression or expression)) %}
        {% endif %}
        {% set margin = '%s * abs(cast(theirs as %s)) / 100' % (tolerance_percent, double) %}
        {% set margin = 'case when %s > %s then %s else %s end' % (margin, tolerance, margin, tolerance) %}
        {% set limits = {'low': min, 'high': max} if has_limits else {'low': '-' ~ margin, 'high': margin} %}
        {% set exact = 'own - theirs' if compare_to else 'own' %}
        {% set is_split = group_by or is_by_batch %}
        {% call airlock._outside_limits(rule) %}
            {# The `case` is a null of the figure's type. #}
            with sides as (
                select batch, label, figure as own, case when 1 = 0 then figure end as theirs
                from ({{ airlock._aggregated(model, expression, batch, group_by, is_split) }}) as here
                {% if compare_to %}
                union all
                select batch, label, case when 1 = 0 then figure end, figure
                from ({{ airlock._aggregated(their_rows, compare_expression or expression, batch,
                    compare_group_by or group_by, is_split) }}) as there
                {% elif is_split %}
                union all
                select batch, {{ airlock._text('null') }}, figure, case when 1 = 0 then figure end
                from ({{ airlock._emptied_batches(model, is_by_batch) }}) as emptied
                cross join (select ({{ expression }}
                ) as figure from {{ model }} where 1 = 0) as of_no_rows
                {% endif %}
            ),

            figures as (
                select
                    pairs.*,
                    {# Subtracted in their own type, so that a large total loses no digit. #}
                    cast({{ exact }} as {{ double }}) as figure
                    {%- for name, bound in limits.items() %},
                    cast({{ 'null' if bound is none else bound }} as {{ double }}) as {{ name }}
                    {%- endfor %}
                from (select batch, label, max(own) as own, max(theirs) as theirs from sides group by batch, label) as pairs
            )

            {# A sum of doubles depends on the order of its rows in its last digits. #}
            {% set noise = '1e-11 * abs(own)' if 'double' in kinds else '0' %}
            {% set measured %}
                case
                    when not {{ airlock._is_finite('figure') }} then null
                    {% for name, sign in {'low': '<', 'high': '>'}.items() if has_limits and limits[name] is not none and noise == '0' %}
                    {# Past its limit by less than a double can tell. #}
                    when figure = {{ name }} and {{ exact }} {{ sign }} {{ limits[name] }} then null
                    {% endfor %}
                    when abs(figure - low) <= {{ noise }} then low
                    when abs(figure - high) <= {{ noise }} then high
                    else figure
                end
            {% endset %}
            {% set found = [written ~ ' is ', 'own'] + ([' and %s is ' % other, 'theirs'] if other else []) %}
            select {{ airlock.measurement('difference' if compare_to else 'aggregate', measured, batch='batch', label='label',
                column=airlock.literal(column_name), computed={'min': 'low', 'max': 'high'},
                not_judged='case when own is null and theirs is null then %s end' % airlock.literal(written ~ ' has no value'),
                reason=airlock._sentence(found + ['', "coalesce(' for ' || label, '')", '; %s must be %s'
                    % ('the difference' if other and has_limits else 'the first' if other else 'it',
                       limit | replace(other or '\n', 'the second'))])) }}
            from figures
        {% endcall %}
    {% endif %}
{% endtest %}

{% macro _aggregated(rows, expression, batch, group_by, is_split) %}
    select
        {{ '_airlock_batch' if is_split else airlock._text('null') }} as batch,
        {{ '_airlock_label' if is_split else airlock._text('null') }} as label,
        ({{ expression }}
        ) as figure,
        {# Beside this, an expression that is no aggregate is an error. #}
        count(*) as row_count
    from (
        select given.*, {{ batch }} as _airlock_batch, {{ airlock._group_label(rows, group_by) }} as _airlock_label
        from (select * from {{ rows }}) as given
    ) as grouped
    {{ 'group by _airlock_batch, _airlock_label' if is_split }}
{% endmacro %}

{% macro _kind_of_aggregate(rows, expression) %}
    {% if '(' not in expression | string %}
        {% do airlock._refuse('%r is no aggregate, such as count(*) or sum(amount). `holds` judges each row.' % (expression,)) %}
    {% endif %}
    {% set kind = airlock._columns('(select (%s\n) as figure from %s) as typed' % (expression, rows)).get('figure', 'any') %}
    {% if not (kind in ('integer', 'double', 'any') or kind.startswith('decimal')) and airlock._runs_rules() %}
        {% do airlock._refuse('%s is %s, and this rule judges a number. For times, see `fresh` and `in_range`.'
            % (airlock._on_one_line(expression), kind)) %}
    {% endif %}
    {{ return(kind) }}
{% endmacro %}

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
