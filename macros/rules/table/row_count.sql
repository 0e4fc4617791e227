{# Fails when the number of rows is below `min` or above `max`. Use it to catch a truncated export, whose remaining
   rows would all pass. A warehouse table's newest batch may still be filling, so it has no `min`.

   Example: {min: 30, by_batch: true} #}
{% test row_count(model, min=none, max=none, by_batch=false, on_fail='stop', group_by=none) %}
    {%- do airlock._check_argument_names(kwargs) %}
    {%- set limit = airlock._range_words(min, max) %}
    {%- call airlock._measured_rule('the number of rows is ' ~ limit ~ airlock._for_each(group_by), on_fail,
        kind='completeness', reads=[], by_batch=by_batch, scope='feed',
        looser={'min': 'lower', 'max': 'higher', 'where': none,
                'group_by': 'coarser' if max is none else 'longer' if min is none else none},
        damage={'how': 'row_count', 'min': min, 'max': max}) %}
        {% set where = config.get('where') %}
        {% set batch, label = airlock._batch_if(by_batch, on_fail), airlock._group_label(model, group_by) %}
        {% set is_filling = min is not none and airlock._is_by_batch(by_batch, on_fail) and airlock._may_be_filling(airlock._subject()) %}
        {% set filling = 'select batch from (%s) as in_order where is_filling = 1'
            % airlock._batches_in_order(airlock._subject().relation_name, airlock._subject()) if is_filling %}
        select {{ airlock.measurement('rows', 'counted', min=min, max=max, batch='batch', label='label',
            computed={'min': 'case when batch not in (%s) then %s end' % (filling, min) if is_filling},
            reason=airlock._sentence(['', 'counted', ' rows' ~ (' where ' ~ where if where else ''),
                "coalesce(' for ' || label, '')", '; there must be ' ~ limit])) }}
        from (
            {% if group_by or airlock._is_by_batch(by_batch, on_fail) %}
                {# A batch with no row that meets `where` has a count too. #}
                select batch, label, sum(counts) as counted
                from (
                    select {{ batch }} as batch, {{ label }} as label, 1 as counts from {{ model }}
                    union all
                    select batch, {{ airlock._text('null') }}, 0
                    from ({{ airlock._emptied_batches(model, airlock._is_by_batch(by_batch, on_fail)) }}) as emptied
                ) as tally
                group by batch, label
            {% else %}
                select {{ batch }} as batch, {{ label }} as label, count(*) as counted from {{ model }}
            {% endif %}
        ) as counts
    {% endcall %}
{% endtest %}
