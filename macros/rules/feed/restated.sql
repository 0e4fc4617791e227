{# Fails when rows that readers have of this published table have changed or gone. Use it because a sender can
   rewrite the past with rows that pass every other rule. To accept the changes, release the table.

   - `key`: The columns by which rows are matched. The default is the table's `key` setting, or its seed's.
   - `max_share`: The share of the rows that may change or go.
   - `before`: No row whose time in `column_name` is earlier than this may change or go.

   Example: {key: [order_id], max_share: 0.02} #}
{% test restated(model, key=none, columns=none, max_share=0, column_name=none, before=none, on_fail='stop') %}
    {%- set claim = 'at most %g%% of the published rows change or go' % (100 * max_share)
        if max_share is number and max_share else 'no published row changes or goes' %}
    {%- call(rule) airlock._rule(claim ~ (', and none with %s before %s' % (column_name, before) if before else ''),
        on_fail, returns='other_rows', reads=[], is_releasable=true, looser={'max_share': 'higher', 'columns': 'shorter'},
        scope='build',
        remedy='If the change is right, accept it with `airlock release DATASET TABLE --reason TEXT`.',
        takes={'max_share': {'min': 0, 'max': 1}}, unknown=kwargs) %}
        {% set table = airlock._subject() %}
        {% if not table.settings.get('publish') %}
            {% do airlock._refuse('This rule belongs on a table with `publish`, and %s has none.' % table.name) %}
        {% elif (column_name is none) != (before is none) %}
            {% do airlock._refuse('Give both `column_name` and `before`, or neither.') %}
        {% endif %}
        {% set key = airlock._kinds_of(model, airlock._as_list(key) or airlock._declared_key(table)) | list %}
        {% if not key %}
            {% do airlock._refuse('This rule needs a `key`, since neither %s nor its seed has one.' % table.name) %}
        {% endif %}
        {% set copy = airlock._readers_copy(table) %}
        {% set has_readers = copy.alias | lower in airlock._published_relations() %}
        {% set published = copy.relation_name if has_readers
            else '(select * from %s where 1 = 0)' % table.relation_name %}
        {% set old = '(select * from %s as given%s)'
            % (published, ' where %s' % config.get('where') if config.get('where') else '') %}
        {% set changes = airlock._changed_rows(old, model, key, airlock._listed_columns(none, columns), column_name, before) %}

        with _airlock_broken as ({{ changes }})

        {% set action %}
            case
                when _airlock_is_settled = 0 and (select count(*) from _airlock_broken)
                    <= {{ max_share }} * (select count(*) from {{ old }} as counted) then 'tolerated'
                else '{{ 'waived' if airlock._is_released(table, changes) else rule.on_fail }}'
            end
        {% endset %}
        {# Before the first publication there is nothing to restate. After it, a missing table is no pass. #}
        {% set was_published = has_readers or airlock._standing_table(airlock._ledger_if_any('publications'),
            airlock._datasets_of(table.settings) | first, table.alias) %}
        {{ airlock._with_action(action, airlock._has_no_rows(old ~ ' as counted') if was_published else '1 = 0') }}
    {% endcall %}
{% endtest %}

{# The keys of the rows of `old` that have no equal in `new`, on these columns or on all that both have. #}
{% macro _changed_rows(old, new, key, names, time, before) %}
    {% set old_types, new_types = airlock._columns(old ~ ' as described'), airlock._columns(new) %}
    {% set compared = airlock._kinds_of(new, names) | list or airlock._data_columns(new_types) %}
    {% set differs, named, told = [], [], [] %}
    {% for name in compared if name in old_types and name not in key %}
        {% set was, now = 'old_row.' ~ airlock.column(name), 'new_row.' ~ airlock.column(name) %}
        {% set is_retyped = (old_types[name] == 'text') != (new_types[name] == 'text') %}
        {% set sides = (airlock._text(was), airlock._text(now)) if is_retyped else (was, now) %}
        {% do differs.append('not (%s)' % airlock._not_distinct(*sides)) %}
        {% do named.append('case when %s then %s end' % (differs[-1], airlock.literal(name))) %}
        {% do told.append('case when %s then %s end'
            % (differs[-1], airlock._sentence([name ~ ' was ', was, ' and is ', now]))) %}
    {% endfor %}
    {% set is_settled = 'old_row.%s < %s' % (airlock.column(time), airlock.timestamp(before)) if time else '1 = 0' %}
    {% set is_gone = 'new_row._airlock_is_here is null' %}
    select
        {{ airlock._column_list(key, 'old_row') }},
        case when {{ is_settled }} then 1 else 0 end as _airlock_is_settled,
        case when not {{ is_gone }} then {{ airlock._joined(named, ', ') }} end as _airlock_column,
        {{ airlock._key_text(key, 'old_row') }} || ': '
            || case when {{ is_gone }} then 'gone' else {{ airlock._joined(told, '; ') }} end as _airlock_value,
        case when {{ is_gone }} then 'a published row is gone' else 'a published row has changed' end as _airlock_reason
    from {{ old }} as old_row
    left join (select *, 1 as _airlock_is_here from {{ new }}) as new_row
        on {{ airlock._same_key('old_row', 'new_row', key) }}
    where {{ is_gone }} or {{ airlock._any(differs) }}
{% endmacro %}
