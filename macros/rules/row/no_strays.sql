{# Fails for each cell that is a stray among the other values of its column. Use it to find typing errors without
   listing the right values. A fault that becomes common stops being a stray.

   - `columns`: Columns of text. A stray is in at most 1% of the rows. It is a placeholder such as `N/A`, a common
     value in another case, or a value without letters among words, or the reverse.
   - `spelling`: Columns in which a near-spelling of a value that is eight times as common is a stray too.
   - `fixed_by`: For each column, the one that nearly always fixes it.

   Example: {spelling: [country], fixed_by: {region: store_id}} #}
{% test no_strays(model, columns=[], spelling=[], fixed_by={}, mostly=1, on_fail='warn') %}
    {%- set leaders = airlock._as_mapping('fixed_by', fixed_by) %}
    {%- set names = (airlock._as_list(columns) + airlock._as_list(spelling)) | map('string') | unique(true) | list %}
    {%- set every = (names + leaders | map('string') | list) | unique(true) | list %}
    {%- call(rule) airlock._rule('no value of %s is a stray among the others' % every | join(', '), on_fail, mostly=mostly,
        kind='validity', reads=every + leaders.values() | list,
        looser={'columns': 'shorter', 'spelling': 'shorter', 'fixed_by': 'shorter'},
        damage=([{'how': 'value', 'value': "'N/A'", 'columns': names}] if names else [])
            + ([{'how': 'other_value', 'columns': leaders | map('string') | list}] if leaders else []), unknown=kwargs) %}
        {% do airlock._kinds_of(model, airlock._named_columns(none, every + leaders.values() | list)) %}
        {% call airlock._broken_rows(model, rule, earlier=airlock._stray_values(model, names, spelling, leaders)) %}
            select cells.*, strays.reason as _airlock_reason, strays.likely as _airlock_likely
            from ({{ airlock._cells_in_context(airlock._as(model, 'judged'), {'judged.*': 'judged.*'}, names, leaders) }}) as cells
            inner join strays on _airlock_column = strays.column_name and _airlock_context = strays.context and _airlock_value = strays.value
        {% endcall %}
    {% endcall %}
{% endtest %}

{# A query with a row for each cell. The `context` of one that another column fixes is that column's value. #}
{% macro _cells_in_context(relation, kept, names, leaders) %}
    {% set cells = [] %}
    {% for name in (names + leaders | map('string') | list) | unique(true) %}
        {% set context = "coalesce(%s, '')" % airlock._bracketed(airlock.column(leaders[name])) if name in leaders else "''" %}
        {% do cells.append([airlock.literal(name), context, airlock._text(airlock.column(name))]) %}
    {% endfor %}
    {{ airlock._unpivoted(relation, kept, ['_airlock_column', '_airlock_context', '_airlock_value'], cells) }}
{% endmacro %}

{# CTEs that end in `strays`: each stray value with its `kind`, its reason, the `likely` value, and its `n` rows.
   `airlock learn` chooses the columns by this query too. #}
{% macro _stray_values(relation, names, spelling, leaders) %}
    {% set placeholders = '#?n[/.]?a\\.?|n/d|none|null|nan|nil|undefined|unknown|unk|tb[adc]|missing|not available|blank|'
        ~ 'test|dummy|asdf|xxx+|[-?.*#_ ]+|0000+|-?999+' %}
    {% set nothing, same_cell = airlock._text('null'), 'partition by own.column_name, own.context, own.value' %}
    in_context as (
        select _airlock_column as column_name, _airlock_context as context, _airlock_value as value, count(*) as n
        from ({{ airlock._cells_in_context(relation, {'1': '1'}, names, leaders) }}) as cells
        where _airlock_value is not null
        group by 1, 2, 3
    ),

    texts as (
        select
            column_name, value, n, lower(trim(value)) as folded, sum(n) over (partition by column_name) as present,
            case when {{ airlock._full_match('value', '[ -@]*') }} then 0 else 1 end as has_letters
        from (select column_name, value, sum(n) as n from in_context group by column_name, value) as counted
        where column_name in ({{ airlock.literals([''] + names) }})
    ),

    rare as (select * from texts where n = 1 or 100 * n <= present),

    common as (select * from texts where n >= 4 and not {{ airlock._full_match('folded', placeholders) }}),

    -- Two words are a slip apart if they become the same when each loses up to one character, at about the same place.
    -- Other numbers make another thing.
    slips as (
        select
            column_name, value, n, place, {{ airlock._replaced('value', '[^0-9]+', '') }} as digits,
            case when place = 0 then folded else substr(folded, 1, place - 1) || substr(folded, place + 1) end as stem
        from texts
        inner join (select column1 as place from {{ airlock._values_table('(%s)' % range(41) | join('), ('), 1) }}) as places
            on place <= length(folded)
        where has_letters = 1 and column_name in ({{ airlock.literals([''] + airlock._as_list(spelling)) }})
    ),

    suspects as (
        select column_name, '' as context, value, 'placeholder' as kind, {{ nothing }} as likely, 0 as support, 1 as precedence
        from rare
        where {{ airlock._full_match('folded', placeholders) }}
        union all
        select column_name, '', rare.value, 'case', common.value, common.n, 2
        from rare inner join common using (column_name, folded)
        where 4 * rare.n <= common.n
        union all
        select column_name, '', slip.value, 'spelling', meant.value, meant.n, 3
        from (select * from slips inner join (select column_name, value from rare) as few using (column_name, value)) as slip
        inner join (select * from slips where n >= 8) as meant using (column_name, stem)
        where 8 * slip.n <= meant.n and meant.digits in ('', slip.digits)
            and (slip.place * meant.place = 0 or abs(slip.place - meant.place) <= 1)
        union all
        select column_name, '', value, 'shape', null, 0, 4
        from rare
        inner join (
            select column_name, has_letters from texts
            group by column_name, has_letters
            having 50 * sum(n) <= max(present)
        ) as rare_shapes using (column_name, has_letters)
        where n = 1 or 500 * n <= present
        union all
        select column_name, context, value, 'contradiction', usual, most, 5
        from (
            select
                in_context.*, max(n) over (partition by column_name, context) as most,
                first_value(value) over (partition by column_name, context order by n desc, value) as usual
            from in_context
            where context <> ''
        ) as votes
        where 4 * n <= most and (n = 1 or 25 * n <= most)
    ),

    strays as (
        select
            column_name, context, value, n, kind, coalesce(by_leader, likely) as likely,
            column_name || case kind
                when 'placeholder' then ' looks like a placeholder'
                when 'case' then ' differs from a common value only in case or spaces'
                when 'spelling' then ' looks like a misspelling of a common value'
                when 'shape' then ' has an odd shape'
                else ' is not the usual one for its ' || case column_name
                    when '' then ''
                    {% for name, leader in leaders.items() %}
                    when {{ airlock.literal(name | string) }} then {{ airlock.literal(leader | string) }}
                    {% endfor %}
                end
            end as reason
        from (
            select
                own.*, kind, likely,
                max(case when kind = 'contradiction' then likely end) over ({{ same_cell }}) as by_leader,
                row_number() over ({{ same_cell }} order by precedence, support desc, likely) as nth
            from in_context as own
            inner join suspects on own.column_name = suspects.column_name and own.value = suspects.value
                and suspects.context in ('', own.context)
        ) as ranked
        where nth = 1
    )
{% endmacro %}
