{# Fails when a column has fewer different values than `min_distinct`. Use it to catch a frozen sensor, whose
   readings all stay in range. Fewer rows than that are not judged.

   Example: {columns: [temp], min_distinct: 3, by_batch: true} #}
{% test not_stuck(model, column_name=none, columns=none, min_distinct=2, by_batch=false, on_fail='stop', group_by=none) %}
    {%- set names = airlock._listed_columns(column_name, columns) %}
    {%- set claim = '%s %s at least %s different values'
        % (names | join(', '), 'each take' if names | length > 1 else 'takes', min_distinct) %}
    {%- call airlock._measured_rule(claim ~ airlock._for_each(group_by), on_fail, by_batch, kind='accuracy', reads=names,
        looser={'min_distinct': 'lower', 'columns': 'shorter', 'group_by': 'coarser'},
        damage={'how': 'stuck', 'min': min_distinct},
        dial={'argument': 'min_distinct', 'tightest': min_distinct, 'loosest': 2, 'whole': true},
        takes={'min_distinct': {'min': 1}}, unknown=kwargs) %}
        {% set kept = {'_airlock_batch': airlock._batch_if(by_batch, on_fail), '_airlock_label': airlock._group_label(model, group_by)} %}
        {% set cells = [] %}
        {% for name, kind in airlock._kinds_of(model, airlock._named_columns(column_name, columns)).items() %}
            {# Adding zero turns -0.0 into 0.0. #}
            {% set value = airlock.column(name) ~ (' + 0' if kind == 'double' else '') %}
            {% do cells.append([airlock.literal(name), airlock._text(value)]) %}
        {% endfor %}
        {# As text in one column: an engine takes ages to plan a count of distinct values for each of hundreds. #}
        with counted as (
            select
                _airlock_batch as batch, _airlock_label as label, _airlock_name as name,
                count(*) as row_count, count(distinct _airlock_value) as kinds
            from ({{ airlock._unpivoted(model, kept, ['_airlock_name', '_airlock_value'], cells) }}) as cells
            group by 1, 2, 3
        )

        select {{ airlock.measurement('distinct_values', 'kinds', min=min_distinct, batch='batch', column='name', label='label',
            not_judged="case when row_count < %s then 'Too few rows to judge' end" % min_distinct,
            reason=airlock._sentence([
                '', 'name', ' is stuck', "coalesce(' for ' || label, '')",
                ': it must have at least %s different values, and has ' % min_distinct, 'kinds'])) }}
        from counted
    {% endcall %}
{% endtest %}
