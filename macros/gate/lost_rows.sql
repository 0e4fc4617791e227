{# Which of the rows that readers have a new table lacks. #}

{# A node's own limit, or else the highest that is stated above it: what rolls there rolls here too. #}
{% macro _max_shrink(node) %}
    {% set stated = [] %}
    {% for id in airlock._lineage([node.unique_id]) %}
        {% set limit = airlock._node(id).settings.get('max_shrink') %}
        {% if airlock._fits(limit, 'share') and id == node.unique_id %}
            {{ return(limit) }}
        {% endif %}
        {% do stated.extend([limit] if airlock._fits(limit, 'share') else []) %}
    {% endfor %}
    {{ return(stated | max | default(airlock._known_settings().max_shrink.default)) }}
{% endmacro %}

{# The `query` that `_stop_for_lost_rows` needs, and the `problems` of tables that could not be compared. #}
{% macro _table_losses(dataset, readers) %}
    {% set built = dataset.tables | selectattr('was_built') | rejectattr('is_unreadable') | list
        if airlock._stands_for_a_publication(dataset) else [] %}
    {% set own = airlock._fetch('select name from (%s) as occupants where is_own'
        % airlock._occupants(dataset.ledger, built | map(attribute='place'))) | map('first') | list if built else [] %}
    {% set rows, problems = [], [] %}
    {# A table to which parts were only added has lost nothing. #}
    {% for table in built if table.place in own and airlock._max_shrink(table) < 1
           and (table.get('comparison') or {}).get('leaving') != 'false' %}
        {% set published = airlock._published(table.place) %}
        {% set query = airlock._loss_of(table, published, airlock._columns(published)) %}
        {% set loss = airlock._first_row(query, true) %}
        {% if 'error' in loss %}
            {% do problems.append(airlock._problem('uncounted_tables', table.name,
                '%s could not be compared with what readers have: %s' % (table.name, airlock._cause(loss.error)),
                summary='%s could not be counted.' % table.name)) %}
        {% else %}
            {% do rows.append(loss.result | map('string') | list + [readers.fingerprint or '']) %}
        {% endif %}
    {% endfor %}
    {% set query %}
        select name, cast(had as bigint) as had, cast(lost as bigint) as lost, how, fingerprint
        from ({{ airlock._text_rows(['name', 'had', 'lost', 'how', 'fingerprint'], rows) }}) as compared
    {% endset %}
    {{ return({'query': query, 'problems': problems}) }}
{% endmacro %}

{# {column: SQL for its value} for the columns that match a row of `published` with one of `table`. Without a key they
   are the first four. One with a single value is then taken for the date of an export, and tells nothing. #}
{% macro _matching_values(table, published, old_types, key) %}
    {% set new_types = airlock._data_types(airlock._columns(table.relation_name)) %}
    {% set values = {} %}
    {% for name in key or (new_types | select('in', old_types) | list)[:4] %}
        {% set is_plain = old_types[name] == new_types[name]
            and modules.re.fullmatch('integer|double|decimal\\([\\d,]+\\)|text|date|timestamp|any', new_types[name]) %}
        {% set value = airlock.column(name) if is_plain else airlock._text(airlock.column(name)) %}
        {% set tells = '(select min(%s) <> max(%s) from %s)' % (value, value, published) %}
        {% do values.update({name: value if key else 'case when %s then %s end' % (tells, value)}) %}
    {% endfor %}
    {{ return(values) }}
{% endmacro %}

{# A query for a table's `name`, the rows that `published` `had`, those that are `lost`, and `how` they were matched.
   Without a key, it goes by as few columns as tell the missing rows apart, so that a row whose later values have
   changed is not lost. #}
{% macro _loss_of(table, published, old_types) %}
    {% set seeds = airlock._loaded_seeds_of(table) %}
    {% set shared = airlock._data_columns(airlock._column_names(table.relation_name)) | select('in', old_types) | list %}
    {% set declared, key = airlock._declared_key(table) | map('lower') | list, [] %}
    {% for name in shared if name | lower in declared %}
        {% do key.append(name) %}
    {% endfor %}
    {% set key = key if key | length == declared | length else [] %}
    {% set matching = airlock._matching_values(table, published, old_types, key) %}
    {% set names, parts, values = matching | list, [], [] %}
    {% for value in matching.values() or ['1'] %}
        {% do parts.append('part_%s' % loop.index) %}
        {% do values.append('%s as %s' % (value, parts[-1])) %}
    {% endfor %}
    with changes as (
        select {{ parts | join(', ') }}, sum(weight) as fewer
        from (
            select {{ values | join(', ') }}, 1 as weight from {{ published }} as had
            where {{ airlock._is_not_deleted('had', shared, seeds) }}
            union all
            select {{ values | join(', ') }}, -1 from {{ table.relation_name }}
        ) as both_versions
        group by {{ parts | join(', ') }}
        having sum(weight) <> 0
    ),

    ways as (
        {% for width in range(parts | length if key else 1, parts | length + 1) %}
        select
            {{ width }} as width,
            {{ airlock.literal(', going by ' ~ names[:width] | join(', ') if names else '') }} as how,
            coalesce(sum(case when fewer > 0 then fewer end), 0) as lost,
            coalesce(max(missing), 0) as most_alike
        from (
            select sum(fewer) as fewer, sum(case when fewer > 0 then fewer end) as missing
            from changes
            group by {{ parts[:width] | join(', ') }}
        ) as by_value
        {{ 'union all' if not loop.last }}
        {% endfor %}
    )

    select
        {{ airlock.literal(table.name) }} as name, (select count(*) from {{ published }}) as had,
        cast(lost as bigint) as lost, how
    from ways
    where width = (select min(width) from ways where most_alike <= 1 or width = {{ parts | length }})
{% endmacro %}

{# SQL for whether no feed of updates has deleted the key of the row `alias`, which has these columns. #}
{% macro _is_not_deleted(alias, columns, seeds) -%}
    1 = 1
    {%- for seed in seeds if airlock._has_deletions(seed) %}
        {%- set key = airlock._as_list(seed.settings.get('key')) %}
        {%- if not key | reject('in', columns) | list %}
    and not exists (
        select 1 from {{ seed.relation_name }} as deletion
        where _airlock_is_deletion = 1 and {{ airlock._key_text(key, 'deletion') }} = {{ airlock._key_text(key, alias) }}
    )
        {%- endif %}
    {%- endfor %}
{%- endmacro %}
