{# The last CTEs of `as_usual`, and its measurements. A measurement's label is its batch's place, and then its segment.
   `name`, `figure` and `is_outside` are for `airlock learn`. #}
{% macro _unusual_measurements(roles, by, usual) %}
    {% set power = 'power(10, round(ln(times) / ln(10)))' %}
    {{ airlock._findings(by) }},

    -- What the reason for a failure says.
    explained as (
        select
            own.*, other.column_name as swapped_with,
            exp({{ airlock._clamped('abs(change)', 0, 700) }}) as times,
            case when statistic in ('rows', 'magnitude') then 1 else 100 end as scale
        from findings as own
        left join ({{ airlock._swapped_columns() }}) as other on own.place = other.place and own.column_name = other.partner
    ),

    sized as (
        select
            explained.*,
            scale * part_amount as now_size,
            case when statistic = 'rows' then ceil(least_usual) else scale * least_usual end as least_size,
            case when statistic = 'rows' then floor(most_usual) else scale * most_usual end as most_size,
            case
                when statistic in ('lag', 'date') then abs(change) * case when abs(change) < 2 then 24 else 1 end
                when times > 5 and abs(ln(times / {{ power }})) < 0.3 then {{ power }}
                else times
            end as change_size,
            case when times > 5 and abs(ln(times / {{ power }})) < 0.3 then 1 else 0 end as is_power_of_ten
        from explained
    ),

    worded as (
        select
            sized.*
            {%- for name, number in {'now': 'now_size', 'least': 'least_size', 'most': 'most_size', 'change': 'change_size',
                                     'rows': 'part_rows'}.items() %},
            case when is_outside = 1 then {{ airlock._figure(number) }} end as {{ name }}_text
            {%- endfor %}
        from sized
    )

    select
        {{ airlock.measurement('', 'amount', 'case when is_outside = 1 then %s end' % airlock._unusual_reason(),
            batch='batch', column="nullif(column_name, '')", label=airlock._text('place') ~ " || coalesce(own_part, '')",
            computed={'measure': 'statistic', 'min': 'case when is_outside <= is_told then least_usual end',
                      'max': 'case when is_outside <= is_told then most_usual end'}) }},
        statistic || segment as name, figure, is_outside,
        case when segment = '' or max(is_told) over (partition by series) = 1 then max(place) over () - place end as _airlock_age
    from worded
    {% if airlock._shares_ctes() %}
    union all
    select
        {{ airlock.measurement('lasting', 'later_batches', airlock._text('null'), batch='batch') }}, null, null, null, 0
    from ({{ airlock._lasting_change() }}) as lasting
    {% endif %}
    union all
    select
        {{ airlock.measurement('unjudged', 'null', airlock._text('null'), batch='batch', column='column_name', not_judged='why') }},
        null, null, null, null
    from ({{ airlock._unjudged_statistics(roles, by, usual) }}) as unjudged
{% endmacro %}

{# Numbers that each have the usual size of the other. #}
{% macro _swapped_columns() %}
    {% set odd = "(select * from plain where statistic = 'magnitude' and is_outside = 1)" %}
    select one.place, one.column_name as partner, min(another.column_name) as column_name
    from {{ odd }} as one
    inner join {{ odd }} as another on one.place = another.place
    where one.figure between another.low and another.high and another.figure between one.low and one.high
    group by one.place, one.column_name
{% endmacro %}

{% macro _unjudged_statistics(roles, by, usual) %}
    {% set listed = '(%s) as listed' % airlock._text_rows(['column_name'], roles | map('string') | batch(1) | list) %}
    select {{ airlock._text('null') }} as batch, column_name, {{ airlock._sentence(
        [usual.identifier ~ ' has no band for ', 'column_name', '. Run `airlock learn` again']) }} as why
    from {{ listed }}
    where column_name not in (select column_name from bands)
    {% if by %}
    union all
    select null, column_name, {{ airlock._sentence(
        [usual.identifier ~ ' has no bands for the segments of ', 'column_name', '. Run `airlock learn` again']) }}
    from ({{ airlock._text_rows(['column_name'], by | batch(1) | list) }}) as wanted
    where column_name not in (select segment_column from segments)
    union all
    select distinct batch, column_name, {{ airlock._sentence(
        ['telling the usual size of ', 'column_name', ' in each segment takes an earlier batch']) }}
    from bands
    cross join (select max(batch) as batch from batches having count(*) = 1) as only_batch
    where usual is null
    {% endif %}
    union all
    select null, column_name, {{ airlock._sentence(['no batch has values for the ', 'name', ' of ', 'column_name']) }}
    from bands inner join {{ listed }} using (column_name)
    where settled = 0 and name not like '% where %' and series not in (
        select series from bands inner join parts on bands.column_name = parts.column_name and name = statistic
    )
    union all
    select batch, column_name, {{ airlock._sentence(['telling what is new in ', 'column_name', ' takes ',
        'cast(max(settled) as integer)', ' earlier batches']) }}
    from bands
    inner join {{ listed }} using (column_name)
    inner join (select * from batches where place = (select max(place) from batches)) as newest on place <= settled
    group by batch, column_name
    union all
    select null, null, {{ airlock._sentence(['a batch has come among the first ', 'cast(accepted_figure as integer)',
        ', too early to tell what is new in it. If its name is right, run `airlock learn` again']) }}
    from accepted inner join batches using (batch)
    where name = 'settled' and place > accepted_figure
{% endmacro %}

{# SQL for what is unusual, what is usual, and the likely cause. #}
{% macro _unusual_reason() %}
    {% set shares = {
        'missing': ['is missing in', 'rows', 'The export may have lost them'],
        'zeros': ['is 0 in', 'its values', 'Missing values may have been written as 0'],
        'negatives': ['is negative in', 'its values', 'Its sign may have changed'],
        'commonest': ['has one value in', 'its values', 'A default may have been filled in'],
        'upper': ['is in upper case in', 'its values', 'Its case or its contents may have changed'],
        'lower': ['is in lower case in', 'its values', 'Its case or its contents may have changed'],
        'padded': ['has a space at an end in', 'its values', 'The export may have padded them'],
        'unseen': ['is new in', 'its values', 'Values may have been renamed, misspelt or taken from another column'],
        'surge': ['has values that were never common before in', 'its values', 'A default may have been filled in'],
        'patterns': ['has a new pattern of letters and digits in', 'its values', 'Its format may have changed']} %}
    {% set in_part %}
        part || ' (' || rows_text || case when part_rows = 1 then ' row)' else ' rows)' end
            || case when is_alone = 1 then '; the other rows are as usual' else '' end
    {% endset %}
    {% set usually %}
        ' (usually ' || case
            when change < 0 then 'at least ' || least_text || '%'
            when most_usual = 0 then 'none'
            else 'at most ' || most_text || '%'
        end || ')'
    {% endset %}
    case
        when statistic = 'rows' then 'the batch has ' || now_text || case when amount = 1 then ' row' else ' rows' end || ' (usually '
            || coalesce(least_text || ' to ', 'at most ') || most_text || '). ' || case
                when change < 0 then 'It may have been cut off or filtered'
                else 'It may cover more than its own period'
            end
        when statistic = 'share' then 'the batch has ' || case when part_rows = 0 then 'no' else 'only ' || rows_text end
            || ' rows' || part || ' (usually at least ' || least_text || '% of its rows). They may have been left out'
        when statistic = 'repeats' then now_text || '% of the rows repeat another (usually at most ' || most_text
            || '%). The export may have run twice, or a join may have doubled rows'
        when statistic = 'doubled' then now_text || '% of the rows come in pairs (usually at most ' || most_text
            || '%). The export may have run twice'
        when statistic = 'stale' then 'its figures are those of the batch before it. That one may have been sent again under a new date'
        when statistic in ('lag', 'date') then column_name || ' is about ' || change_text
            || case when abs(change) >= 2 then ' days ' when change_text = '1' then ' hour ' else ' hours ' end
            || case when change < 0 then 'earlier' else 'later' end
            || ' than is usual for such a batch. The rows may be of another period'
        when statistic = 'magnitude' then column_name || ' is about '
            || case when change < 0 then '1/' || change_text || ' of' else change_text || ' times' end || ' its usual size'
            || coalesce({{ in_part | trim }}, ' (usually ' || least_text || ' to ' || most_text || ', now ' || now_text || ')')
            || case
                when swapped_with is not null then '. It may have changed places with ' || swapped_with
                when is_power_of_ten = 1 then '. Its unit or its decimal mark may have changed'
                else ''
            end
        else column_name || case statistic
            {% for statistic, (verb, whole, cause) in shares.items() %}
            when '{{ statistic }}' then ' {{ verb }} ' || now_text || '% of {{ whole }}'
            {% endfor %}
        end || coalesce({{ in_part | trim }}, {{ usually | trim }}) || '. ' || case statistic
            {% for statistic, (verb, whole, cause) in shares.items() %}
            when '{{ statistic }}' then '{{ cause }}'
            {% endfor %}
        end
    end
{% endmacro %}
