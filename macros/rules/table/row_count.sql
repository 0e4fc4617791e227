{# One row if the table, or for each batch that, has fewer rows than `min` or more than `max`. #}
{% test row_count(model, min=none, max=none, by_batch=false, on_fail='stop') %}
    {% do airlock._check_argument_names(kwargs) %}
    {% set limit = airlock._range_words(min, max) %}
    {% set rule = airlock._declare_measured('the number of rows is ' ~ limit, on_fail, kind='completeness', reads=[],
        looser={'min': 'lower', 'max': 'higher', 'where': none}, damage={'how': 'row_count', 'min': min, 'max': max}) %}
    {% if execute %}
        {% set where = config.get('where') %}
        {% set batch = airlock._batch_if(by_batch, on_fail) %}
        {% call airlock._outside_limits(rule) %}
            select {{ airlock.measurement('rows', 'counted', min=min, max=max, batch='batch', reason=airlock._sentence(
                ['', 'counted', ' rows%s; there must be %s' % (' where ' ~ where if where else '', limit)])) }}
            from (
                {% if airlock._is_by_batch(by_batch, on_fail) %}
                    {# A batch with no row that meets `where` has a count too. #}
                    select batch, sum(counts) as counted
                    from (
                        select {{ batch }} as batch, 1 as counts from {{ model }}
                        union all
                        select distinct {{ batch }}, 0 from {{ airlock._subject().relation_name }}
                    ) as tally
                    group by batch
                {% else %}
                    select {{ batch }} as batch, count(*) as counted from {{ model }}
                {% endif %}
            ) as counts
        {% endcall %}
    {% endif %}
{% endtest %}
