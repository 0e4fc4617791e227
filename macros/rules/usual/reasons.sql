{# The last CTEs of `as_usual`, and its measurements. `figure` and `is_outside` are for `airlock learn`. #}
{% macro _unusual_measurements(roles, usual) %}
    {% set power = 'power(10, round(ln(times) / ln(10)))' %}
    -- What the reason for a failure says.
    explained as (
        select
            own.*, other.column_name as swapped_with,
            exp({{ airlock._clamped('abs(own.figure - own.expected)', 0, 700) }}) as times,
            case when statistic in ('rows', 'magnitude') then 1 else 100 end as scale
        from judged as own
        left join ({{ airlock._swapped_columns() }}) as other on own.place = other.place and own.column_name = other.partner
    ),

    sized as (
        select
            explained.*,
            scale * amount as now_size,
            case when statistic = 'rows' then ceil(least_usual) else scale * least_usual end as least_size,
            case when statistic = 'rows' then floor(most_usual) else scale * most_usual end as most_size,
            case when times > 5 and abs(ln(times / {{ power }})) < 0.3 then {{ power }} end as power_of_ten
        from explained
    ),

    worded as (
        select
            sized.*
            {%- for name, number in {'now': 'now_size', 'least': 'least_size', 'most': 'most_size',
                                     'times': 'coalesce(power_of_ten, times)'}.items() %},
            case when is_outside = 1 then {{ airlock._figure(number) }} end as {{ name }}_text
            {%- endfor %}
        from sized
    )

    select
        {{ airlock.measurement('', 'amount', 'case when is_outside = 1 then %s end' % airlock._unusual_reason(),
            batch='batch', column="nullif(column_name, '')", label='place', computed={'measure': 'statistic',
                'min': 'case when is_accepted * is_outside = 0 then least_usual end',
                'max': 'case when is_accepted * is_outside = 0 then most_usual end'}) }},
        figure, is_outside, max(place) over () - place as _airlock_age
    from worded
    union all
    select
        {{ airlock.measurement('unjudged', 'null', airlock._text('null'), batch='batch', column='column_name', not_judged='why') }},
        null, null, null
    from ({{ airlock._unjudged_statistics(roles, usual) }}) as unjudged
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

{% macro _unjudged_statistics(roles, usual) %}
    {% set listed = '(%s) as listed' % airlock._text_rows(['column_name'], roles | map('string') | batch(1) | list) %}
    select {{ airlock._text('null') }} as batch, column_name, {{ airlock._sentence(
        [usual.identifier ~ ' has no band for ', 'column_name', '. Run `airlock learn` again']) }} as why
    from {{ listed }}
    where column_name not in (select column_name from bands)
    union all
    select null, column_name, {{ airlock._sentence(['no batch has values for the ', 'statistic', ' of ', 'column_name']) }}
    from bands inner join {{ listed }} using (column_name)
    where settled = 0 and series not in (
        select series from bands inner join parts using (column_name, statistic)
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
    where statistic = 'settled' and place > accepted_figure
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
    {% set usually %}
        case
            when figure < expected then 'at least ' || least_text || '%'
            when most_usual = 0 then 'none'
            else 'at most ' || most_text || '%'
        end
    {% endset %}
    case statistic
        when 'rows' then 'the batch has ' || now_text || ' rows (usually ' || least_text || ' to ' || most_text || '). ' || case
            when figure < expected then 'It may have been cut off or filtered'
            else 'It may cover more than its own period'
        end
        when 'repeats' then now_text || '% of the rows repeat another (usually at most ' || most_text
            || '%). The export may have run twice, or a join may have doubled rows'
        when 'doubled' then now_text || '% of the rows come in pairs (usually at most ' || most_text
            || '%). The export may have run twice'
        when 'magnitude' then column_name || ' is about '
            || case when figure < expected then '1/' || times_text || ' of' else times_text || ' times' end
            || ' its usual size (usually ' || least_text || ' to ' || most_text || ', now ' || now_text || ')'
            || case
                when swapped_with is not null then '. It may have changed places with ' || swapped_with
                when power_of_ten is not null then '. Its unit or its decimal mark may have changed'
                else ''
            end
        else column_name || case statistic
            {% for statistic, (verb, whole, cause) in shares.items() %}
            when '{{ statistic }}' then ' {{ verb }} ' || now_text || '% of {{ whole }}'
            {% endfor %}
        end || ' (usually ' || {{ usually | trim }} || '). ' || case statistic
            {% for statistic, (verb, whole, cause) in shares.items() %}
            when '{{ statistic }}' then '{{ cause }}'
            {% endfor %}
        end
    end
{% endmacro %}
