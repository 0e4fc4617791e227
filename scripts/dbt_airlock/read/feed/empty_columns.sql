-- The columns that a new file leaves wholly empty, where the files before it make chance no explanation.
-- Files that readers have come first, at `place` -1. `gaps` has how many values a column is `missing` in a file.
with files as (select unnest($files, recursive := true)),

gaps as (select unnest($gaps, recursive := true)),

cells as (
    select files.*, name, coalesce(missing, 0) as missing, place >= 0 and coalesce(missing, 0) = row_count as is_empty
    from files
    cross join (select distinct name from gaps)
    left join gaps using (id, name)
),

-- A column's highest share of missing values in any one file counts, since values may come in runs.
evidence as (
    select
        *,
        coalesce(sum(row_count) over earlier, 0) as earlier_rows,
        1 - coalesce(max(missing / row_count) filter (not is_empty) over earlier, 0) as filled
    from cells
    window earlier as (partition by name order by place, id rows between unbounded preceding and 1 preceding)
),

-- Fisher's exact test, that all values fall in the earlier rows and none in these.
tested as (
    select
        place, name, filled,
        lgamma(earlier_rows + 1) - lgamma((1 - filled) * earlier_rows + 1)
            - lgamma(earlier_rows + row_count + 1) + lgamma((1 - filled) * earlier_rows + row_count + 1) as log_chance
    from evidence
    where is_empty
)

select place, name, filled
from tested
-- Once a column has been empty by chance, it may be so again.
qualify bool_and(log_chance < ln(0.0001)) over (partition by name order by place)
order by place, list_position($names, name)
