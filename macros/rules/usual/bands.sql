{# The seed that `airlock learn` writes, as the CTEs `learnt`, `bands` and `accepted`. docs/reference/learnt.md has its format.
   A band's `name` is its statistic, and then its segment if it has one. #}
{% macro _usual_bands(usual, slack) %}
    learnt as (
        select
            substr(column_name, 2, length(column_name) - 2) as column_name, statistic, label
            {%- for name in ('usual', 'below', 'above', 'enough', 'pace', 'lowest', 'highest', 'settled') %},
            cast(case when statistic <> 'format' then {{ name }} end as {{ airlock._type('double') }}) as {{ name }}
            {%- endfor %}
        from {{ usual }}
    ),

    bands as (
        select
            row_number() over (order by column_name, statistic) as series,
            column_name, statistic as name, usual, enough, pace, lowest, highest, settled,
            {{ slack }} * below as below,
            {{ slack }} * above as above
        from learnt
        where label = 'band'
    ),

    accepted as (
        select column_name, statistic as name, substr(label, 2, length(label) - 2) as batch, usual as accepted_figure
        from learnt
        where label like '[%'
    )
{% endmacro %}

{# CTEs that end in `judged`: every figure beside its limits. #}
{% macro _judged_figures(by) %}
    {% set with_floods %}
        new_parts
        left join (
            select column_name, statistic, place as first_place, is_held from at_first_sight
        ) as floods using (column_name, statistic, first_place)
    {% endset %}
    -- Each statistic beside its band, whose level follows the good batches before.
    {{ airlock._compared_with_levels('plain', airlock._scaled_figures('parts')) }},

    -- How much of each batch is new. A batch that is held does not make its values usual.
    {{ airlock._new_parts('select place from plain where is_held = 1') }},
    {{ airlock._compared_with_levels('at_first_sight', airlock._scaled_figures('new_parts', 'first_place = place')) }},

    -- Values that came as a flood of new ones stay new in later batches too.
    {{ airlock._compared_with_levels('novel', airlock._scaled_figures(with_floods | trim, 'first_place = place or is_held = 1')) }},

    {% if by %}
    {{ airlock._compared_with_levels('in_segments', airlock._scaled_figures('segment_parts', segment='segment')) }},
    {% endif %}

    judged as (select * from plain union all select * from novel{{ ' union all select * from in_segments' if by }})
{% endmacro %}

{# CTEs that end in `name`: each figure with its limits, `low` and `high`, and the same in the terms that people read. #}
{% macro _compared_with_levels(name, figures) %}
    {{ name }}_steps as ({{ airlock._with_bands(figures) }}),

    {{ name }}_limits as (
        select
            series, place, batch, column_name, statistic, segment, figure, x, is_accepted, is_released,
            coalesce(down, up) as reach,
            centre + swing as expected, centre + swing - down as low, centre + swing + up as high
        from ({{ airlock._with_levels(name ~ '_steps') }}) as centred
    ),

    {{ name }} as (
        select
            unscaled.*,
            case when amount > most_usual or amount < least_usual then 1 else 0 end as is_outside,
            case when (amount > most_usual or amount < least_usual) and is_accepted + is_released = 0 then 1 else 0 end as is_held
        from (
            select
                limits.*,
                case when statistic = 'rows' then round(exp(figure)) else {{ airlock._unscaled('figure') }} end as amount,
                {{ airlock._unscaled('low') }} as least_usual,
                {{ airlock._unscaled('high') }} as most_usual
            from {{ name }}_limits as limits
        ) as unscaled
    )
{% endmacro %}

{# Figures beside their bands. `x` is a figure without its cycles. A batch with fewer values than `enough` gets more room,
   and so does a count of rows that is expected to be smaller. One that is still filling is neither short, early nor
   too uniform.
   A figure of the history is accepted if it is near the one that the seed has for it. So is the first figure, if it is
   near the next: the seed's level is that of the history's end, and the oldest batches may have gone. #}
{% macro _with_bands(figures) %}
    {% set room = 'case when size < enough then sqrt(enough / size) else 1 end' %}
    {% set in_order = '(partition by series order by place)' %}
    select
        place, batch, column_name, statistic, segment, figure,
        row_number() over {{ in_order }} as nth,
        series, usual, pace, lowest, highest, is_released, swing,
        case
            when is_listed = 1 and abs(figure - coalesce(accepted_figure, figure)) <= coalesce(below, above) / 2 then 1
            when is_taught = 1 and row_number() over {{ in_order }} = 1
                and abs(figure - swing - lead(figure - swing) over {{ in_order }}) <= coalesce(below, above) then 1
            else 0
        end as is_accepted,
        figure - swing as x,
        above * {{ room }} as up,
        case when is_filling = 0 or statistic not in ('rows', 'share', 'lag', 'date') then below * {{ room }} end as down
    from (
        select
            figures.*, calendar.batch, is_released, is_taught, is_filling,
            series, usual, above, below, enough, pace, lowest, highest,
            coalesce(swing, 0) as swing,
            case when statistic = 'rows' then exp(usual + coalesce(swing, 0)) else total end as size,
            case when accepted.batch is not null then 1 else 0 end as is_listed, accepted_figure
        from (select unnamed.*, statistic || segment as name from ({{ figures }}) as unnamed) as figures
        inner join calendar on figures.place = calendar.place
        inner join bands on {{ airlock._same_series('bands') }}
        left join swings on {{ airlock._same_series('swings') }} and swings.place = figures.place
        left join accepted on {{ airlock._same_series('accepted') }} and accepted.batch = calendar.batch
        where figures.place > settled and (is_filling = 0 or statistic not in ('commonest', 'surge', 'doubled', 'stale'))
    ) as banded
{% endmacro %}

{% macro _same_series(other) -%}
    figures.column_name = {{ other }}.column_name and figures.name = {{ other }}.name
{%- endmacro %}
