-- The first column in which two files have mostly the same values, as a column of ids has in two versions of one file.
with own as (
    unpivot (select {texts} from ({own_rows})) on columns(*) into name _airlock_name value _airlock_value
),

other as (
    unpivot (select {texts} from ({other_rows})) on columns(*) into name _airlock_name value _airlock_value
)

select _airlock_name
from (from own intersect from other)
group by _airlock_name
having count(*) >= 2 and 2 * count(*) > $fewer_rows
order by list_position($names, _airlock_name)
limit 1
