{# CTEs that end in `paired`: for each bin of the baseline, its share `p`, and the relation's rows `n` and share `q`.
   Categories under 1% of the baseline share the bin `other` with those that it lacks. #}
{% macro _paired_shares(relation, baseline, readings, batch='null', season="''") %}
    {{ airlock.profile(relation, readings, batch, season) }},

    {{ airlock._frozen(baseline) }},

    edges as (
        select season, column_name, label, max(case when statistic = 'edge' then figure end) as edge
        from frozen where statistic in ('edge', 'share')
        group by season, column_name, label
    ),

    common as (select * from frozen where statistic = 'share' or (statistic = 'category' and figure >= 0.01)),

    counted as (
        {{ airlock._bin_counts() }}
        union all
        select counts.batch, counts.season, counts.column_name, coalesce(common.label, 'other'), counts.n
        from value_counts as counts
        left join common
            on counts.season = common.season and counts.column_name = common.column_name and counts.category = common.label
        where counts.category is not null
    ),

    shares as (
        select batch, season, column_name, label, {{ airlock._steady_sum('p') }} as p, cast(sum(n) as {{ airlock._type('double') }}) as n from (
            select batch, season, column_name, label, 0 as p, n from counted
            union all
            select batch, season, column_name, case when statistic = 'category' and figure < 0.01 then 'other' else label end, figure, 0
            from summaries inner join frozen using (season, column_name)
            where statistic in ('share', 'category')
        ) as both_sides
        group by batch, season, column_name, label
    ),

    paired as (
        select shares.*, n / nullif(sum(n) over (partition by batch, season, column_name), 0) as q from shares
    )
{% endmacro %}
