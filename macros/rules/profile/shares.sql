{# CTEs that end in `paired`: for each bin of the baseline, its share `p`, and the relation's rows `n` and share `q`.
   Categories under 1% of the baseline share the bin `other` with those that it lacks. A value that fills a bin
   alone is split off from those below it, under the bin's label and ` alone`. #}
{% macro _paired_shares(relation, baseline, readings, batch='null', season="''") %}
    {{ airlock.profile(relation, readings, batch, season) }},

    {{ airlock._frozen(baseline) }},

    edges as (
        select
            season, column_name, label,
            max(case when statistic = 'edge' then figure end) as edge,
            max(case when statistic = 'share' then figure end) as share,
            max(case when statistic = 'alone' then figure end) as stated_alone
        from frozen
        where statistic in ('edge', 'share', 'alone')
        group by season, column_name, label
    ),

    {# Nothing is below the minimum, so a bin that ends there has that value alone. #}
    frozen_bins as (
        select
            edges.*, usual_count,
            coalesce(stated_alone, case when edge = usual_minimum then share end) as alone,
            round(usual_count * sum(share) over (partition by season, column_name order by label)) as up_to
        from edges inner join usual using (season, column_name)
    ),

    {# Columns with such a value, in a baseline that does not give its share. #}
    too_coarse as (
        select season, column_name, max(edge) as coarse_edge
        from frozen_bins
        inner join (select column_name, figure as bins from frozen where statistic = 'bins') as wanted using (column_name)
        where alone is null
            and {{ airlock._spans_a_bin('up_to - round(usual_count * share)', 'up_to', 'usual_count', 'bins') }}
        group by season, column_name
    ),

    {% set has_digests = readings and airlock._columns_with_digests(baseline) %}
    categories as (
        select season, frozen.column_name, figure, {{ 'coalesce(seen.category, label)' if has_digests else 'label' }} as label
        from frozen
        {% if has_digests %}
        left join (select distinct column_name, category from value_counts where category is not null) as seen
            on frozen.column_name = seen.column_name and label = {{ airlock._digest('seen.category') }}
        {% endif %}
        where statistic = 'category'
    ),

    expected as (
        select season, column_name, label, share - coalesce(alone, 0) as p from frozen_bins
        union all
        select season, column_name, label || ' alone', alone from frozen_bins where alone is not null
        union all
        select season, column_name, case when figure < 0.01 then 'other' else label end, figure from categories
    ),

    counted as (
        select
            batch, season, column_name,
            case when alone is not null and number = binned.edge then label || ' alone' else label end as label,
            n
        from ({{ airlock._binned_numbers() }}) as binned
        inner join frozen_bins using (season, column_name, label)
        union all
        {# Numbers that the baseline has no bins for must not go unmentioned. #}
        select batch, season, column_name, 'other', n
        from value_counts as counts
        where number is not null and not exists (
            select 1 from edges where edges.season = counts.season and edges.column_name = counts.column_name
        )
        union all
        select counts.batch, counts.season, counts.column_name, coalesce(common.label, 'other'), counts.n
        from value_counts as counts
        left join (select * from categories where figure >= 0.01) as common
            on counts.season = common.season and counts.column_name = common.column_name
            and counts.category = common.label
        where counts.category is not null
    ),

    shares as (
        select
            batch, season, column_name, label,
            {{ airlock._steady_sum('p') }} as p,
            cast(sum(n) as {{ airlock._type('double') }}) as n
        from (
            select batch, season, column_name, label, 0 as p, n from counted
            union all
            select batch, season, column_name, label, p, 0 from summaries inner join expected using (season, column_name)
        ) as both_sides
        group by batch, season, column_name, label
    ),

    paired as (
        select shares.*, n / nullif(sum(n) over (partition by batch, season, column_name), 0) as q from shares
    )
{% endmacro %}

{# SQL for whether the ranks above `after`, up to `up_to`, take in two of the cuts between equal bins, or more. #}
{% macro _spans_a_bin(after, up_to, present, bins) -%}
    floor(({{ up_to }}) * {{ bins }} / {{ present }}) - floor(({{ after }}) * {{ bins }} / {{ present }}) >= 2
{%- endmacro %}
