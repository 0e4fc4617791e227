{# Fails when the share of rows that meet the SQL `condition` is below `min` or above `max`, overall or in a group.
   Use it on a label, because a broken label is still 0 or 1 in every row. Rows in which the condition is NULL are
   left out, and the rule fails if that is all of them.

   Example: {condition: quantity > 3, min: 0.05, max: 0.7} #}
{% test rate_between(model, condition, column_name=none, min=none, max=none, group_by=none, by_batch=false,
                     on_fail='stop') %}
    {%- do airlock._check_argument_names(kwargs) %}
    {%- set percents = [] %}
    {%- for bound in (min, max) %}
        {%- do percents.append('%g%%' % (100 * bound) if bound is number else bound) %}
    {%- endfor %}
    {%- set limit = airlock._range_words(*percents) %}
    {%- set subject = 'the rate of ' ~ airlock._on_one_line(condition) %}
    {%- call airlock._measured_rule(subject ~ ' is ' ~ limit, on_fail, by_batch, kind='accuracy',
        reads=airlock._as_list(condition) + airlock._as_list(column_name),
        looser={'min': 'lower', 'max': 'higher', 'where': none, 'group_by': 'coarser'},
        damage={'how': 'rate', 'condition': condition | string, 'min': min, 'max': max}) %}
        {% set rate = 'cast(hits as %s) / nullif(known, 0)' % airlock._type('double') %}
        {% for bound in (min, max) if bound is not none and not (bound is number and 0 <= bound <= 1) %}
            {% do airlock._refuse('A rate is a share from 0 to 1, not %r.' % (bound,)) %}
        {% endfor %}
        {% do airlock._range_words(min, max) %}
        with judged as (
            select
                {{ airlock._batch_if(by_batch, on_fail) }} as batch,
                {{ airlock._group_label(model, group_by) }} as label,
                case {{ airlock._enclosed(condition) }} when true then 1 when false then 0 end as hit
            from {{ model }}
        ),

        by_group as (
            select batch, label, sum(hit) as hits, count(hit) as known from judged group by batch, label
        ),

        tallies as (
            select batch, {{ airlock._text('null') }} as label, sum(hits) as hits, sum(known) as known
            from by_group
            group by batch
            {% if group_by %} union all select * from by_group {% endif %}
        )

        select {{ airlock.measurement('rate', rate, min=min, max=max, batch='batch', label='label',
            column=airlock.literal(column_name), reason=airlock._sentence(
            [subject ~ ' is ', airlock._percent(rate), '% ', "coalesce('in ' || label, 'overall')",
             ' (', 'hits', ' of ', 'known', '); it must be ' ~ limit])) }}
        from tallies
    {% endcall %}
{% endtest %}
