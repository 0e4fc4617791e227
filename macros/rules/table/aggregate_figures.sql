{# The queries behind the rule `aggregate`. #}

{# A query for each batch's and group's `own` figure, beside `theirs`. `here` and `there` are queries from `_aggregated`. #}
{% macro _paired_figures(here, there) %}
    {% set null_of_its_type = 'case when 1 = 0 then figure end' %}
    select batch, label, max(own) as own, max(theirs) as theirs
    from (
        select batch, label, figure as own, {{ null_of_its_type }} as theirs from ({{ here }}) as here
        {% if there %}
        union all
        select batch, label, {{ null_of_its_type }}, figure from ({{ there }}) as there
        {% endif %}
    ) as sides
    group by batch, label
{% endmacro %}

{# In the shape of `_aggregated`: a count of a batch that has no row in scope is 0. #}
{% macro _aggregated_where_empty(model, expression, is_by_batch) %}
    select batch, {{ airlock._text('null') }}, figure, 0
    from ({{ airlock._emptied_batches(model, is_by_batch) }}) as emptied
    cross join (select {{ airlock._enclosed(expression) }} as figure from {{ model }} where 1 = 0) as of_no_rows
{% endmacro %}

{# SQL for the `low` and the `high` limit of a difference from `theirs`. #}
{% macro _tolerated(tolerance, tolerance_percent) %}
    {% set share = '%s * abs(cast(theirs as %s)) / 100' % (tolerance_percent, airlock._type('double')) %}
    {% set margin = 'case when %s > %s then %s else %s end' % (share, tolerance, share, tolerance) %}
    {{ return({'low': '-' ~ margin, 'high': margin}) }}
{% endmacro %}

{# SQL for what is judged against `low` and `high`: the double `figure`, which is `exact` in its own type. Null fails. #}
{% macro _judged_figure(exact, min, max, is_of_doubles) %}
    case
        when not {{ airlock._is_finite('figure') }} then null
        {% if is_of_doubles %}
        {# The last digits of their sum depend on the order of the rows. #}
        when abs(figure - low) <= 1e-11 * abs(own) then low
        when abs(figure - high) <= 1e-11 * abs(own) then high
        {% else %}
        {# Past a limit by less than a double can tell. #}
        {{ 'when figure = low and %s < %s then null' % (exact, min) if min is not none }}
        {{ 'when figure = high and %s > %s then null' % (exact, max) if max is not none }}
        {% endif %}
        else figure
    end
{% endmacro %}

{% macro _aggregated(rows, expression, batch, group_by, is_split) %}
    select
        {{ '_airlock_batch' if is_split else airlock._text('null') }} as batch,
        {{ '_airlock_label' if is_split else airlock._text('null') }} as label,
        {{ airlock._enclosed(expression) }} as figure,
        {# Beside this, an expression that is no aggregate is an error. #}
        count(*) as row_count
    from (
        select given.*, {{ batch }} as _airlock_batch, {{ airlock._group_label(rows, group_by) }} as _airlock_label
        from {{ airlock._as(rows, 'given') }}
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
