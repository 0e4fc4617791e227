-- The new files that mostly repeat rows: their own, or those of the `other` file.
-- A row belongs to the first file that has it, by `rank`. Rows are sampled by their `code`, a hash, so that a row is
-- picked in every file or in none.
with files as (select unnest($files, recursive := true)),

sampled as (
    select rank, code, count(*) as copies
    from ({coded_rows}) as coded
    inner join files using (file)
    where code % $one_in = 0
    group by all
),

-- Rows that often repeat within a file will repeat between files too.
sizes as (
    select rank, file, is_new, sum(copies) as row_count, count(*) as different, different >= 0.95 * row_count as is_varied
    from sampled
    inner join files using (rank)
    group by all
),

shared as (
    select rank, arg_max(first_rank, (n, first_rank)) as other_rank, max(n) as with_other, sum(n) as with_any
    from (
        select rank, first_rank, count(*) as n
        from (select rank, min(rank) over (partition by code) as first_rank from sampled)
        where rank > first_rank
        group by all
    )
    group by rank
),

doubled as (
    select file from sizes
    where is_new and different >= 20 and row_count >= 2 * 0.95 * different
        and (select count_if(not is_varied) = 1 and sum(row_count) filter (is_varied) >= 20 from sizes)
)

select file, null as other, null as share, true as is_enough from doubled
union all
-- Fewer than 20 rows are enough only between files whose names claim the same delivery.
select own.file, other.file, with_any / own.different, with_any >= 20
from shared
inner join sizes as own using (rank)
inner join sizes as other on other_rank = other.rank
where own.is_new and own.is_varied and other.is_varied and with_any >= 2
    and (2 * with_any > own.different or 2 * with_other > other.different)
