{# Fails for every row whose key another row has too, since a repeated key doubles sums. Missing parts of a key count
   as equal, unless the whole key is missing. On snapshots and updates, a key need only be unique within each file,
   and there for each value of `newest_by`. Under `hold_batch`, a published file is not held for a new file's
   repeats.

   - `blame`: With `later`, the earliest batch that has the key is spared.

   Example: {columns: [order_id]} #}
{% test unique_key(model, column_name=none, columns=none, blame='all', mostly=1, on_fail='stop') %}
    {%- set names = airlock._listed_columns(column_name, columns) %}
    {%- set shown = names | reject('eq', '_batch') | list or names %}
    {%- set is_compound = names | length > 1 %}
    {%- set unique = 'unique' ~ (' together' if shown | length > 1 else '') ~ (' in each batch' if shown != names else '') %}
    {%- call(rule) airlock._rule('%s %s %s' % (shown | join(', '), 'are' if shown | length > 1 else 'is', unique), on_fail,
        mostly=mostly, kind='uniqueness', reads=names, key=names if blame == 'all' and '_batch' not in names else none,
        remembers=blame == 'later', looser={'columns': 'longer', 'blame': ['all', 'later']}, damage={'how': 'repeat'},
        remedy='Keep one row for each key. All rows with a repeated key are counted, the right one too.'
            if blame == 'all' and on_fail == 'stop' else none,
        takes={'blame': ['all', 'later']}, unknown=kwargs) %}
        {% set key = airlock._column_list(airlock._kinds_of(model, airlock._named_columns(column_name, columns))) %}
        {% set changed_at = airlock._as_list(airlock._subject().settings.get('newest_by')) %}
        {% set scope = key ~ (', ' ~ airlock._column_list(['_batch'] + changed_at) if airlock._judged_mode() != 'append' else '') %}
        {% set has_key = airlock._has_any_value(shown) %}
        {% set seniors = airlock._senior_files(model) if on_fail == 'hold_batch' and blame == 'all' else none %}
        {% set rows = '(%s) as placed' % airlock._placed_rows(model) if blame == 'later' else model %}
        {% set blind = 'not exists (select 1 from %s where %s)' % (model, has_key) %}
        {% call airlock._broken_rows(model, rule, blind ~ (' or ' ~ airlock._has_one_batch(model) if blame == 'later' else '')) %}
            select
                judged.*,
                {{ airlock.literal(shown | join(', ')) }} as _airlock_column,
                {{ airlock._key_text(shown) if is_compound else airlock._text(key) }} as _airlock_value,
                {{ airlock.literal('%s must be %s' % (shown | join(', '), unique)) }} as _airlock_reason
            from (
                select
                    candidates.*,
                    {% if seniors %}
                    case
                        when _airlock_senior is null then count(*) over (partition by {{ scope }})
                        else count(_airlock_senior) over (partition by {{ scope }})
                    end as _airlock_copies
                    {% elif blame == 'later' %}
                    count(*) over (partition by {{ scope }} order by _airlock_place) as _airlock_copies
                    {% else %}
                    count(*) over (partition by {{ scope }}) as _airlock_copies
                    {% endif %}
                from (
                    select * from {{ rows }}
                    where {{ has_key }} and {{ airlock._may_repeat(model, scope) }}
                ) as candidates
                {{ seniors or '' }}
                {% if is_compound %}
                where not {{ airlock._is_unreadable(names) }}
                {% endif %}
            ) as judged
            where _airlock_copies > 1
        {% endcall %}
    {% endcall %}
{% endtest %}

{# A join that gives `_airlock_senior` to the rows of files that readers have, so that only a newcomer which repeats
   their keys is held. A file that was let in by a waiver stays the newcomer. #}
{% macro _senior_files(model) %}
    {% set subject = airlock._subject() %}
    {% set released = airlock._waivers_for(airlock._this_node(), subject) | map(attribute='batch') | list %}
    {% set selects = [] %}
    {% for seed in airlock._loaded_seeds_of(subject) if not seed.settings.get('batch') %}
        {% do selects.append('select file, is_senior from %s' % airlock._beside(seed, 'files')) %}
    {% endfor %}
    {% if not selects %}
        {{ return(none) }}
    {% endif %}
    left join (
        select file as _airlock_senior from ({{ selects | join(' union all ') }}) as loaded
        where file not in ({{ airlock.literals([''] + released) }})
        group by file
        having min(is_senior) = 1
    ) as seniors on {{ airlock._batch_name('candidates._batch') }} = _airlock_senior
{% endmacro %}
