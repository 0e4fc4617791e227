{# What `airlock learn` needs to know of a table. `dbt_airlock.learn.history` has the same shape as types.
   `is_held` has SQL on its row `candidate`, for each of the lists of rules' names in `groups`. #}
{% macro _learning_facts(table_id, groups, outdated) %}
    {% set table = airlock._node(table_id) %}
    {% set columns = airlock._columns(table.relation_name) %}
    {% set readers = {} %}
    {% for node in airlock._tables_where() if table_id in node.parents %}
        {% do readers.update({node.original_file_path: 'airlock.passed' in node.raw_code}) %}
    {% endfor %}
    {% set guards, is_held = airlock._guards_of(table), [] %}
    {% for names in groups %}
        {% set named = guards | selectattr('name', 'in', names) | list %}
        {% do is_held.append(airlock._failure_tests(table, named, 'candidate', columns).get('held', 'false')) %}
    {% endfor %}
    {{ return({
        'path': table.original_file_path,
        'described_in': table.patch_path.split('://') | last if table.get('patch_path') else none,
        'readers': readers,
        'types': airlock._data_types(columns),
        'calendar_parts': airlock._calendar_parts(),
        'batches': airlock._batches_in_order(table.relation_name, table),
        'levels': airlock._with_levels('steps'),
        'is_held': is_held,
        'last_held': airlock._last_held_by(outdated)}) }}
{% endmacro %}

{# The batches that these rules held the last time that they could look. #}
{% macro _last_held_by(rule_names) %}
    {% set ledger = airlock._ledger_if_any() if rule_names else none %}
    {% if not ledger %}
        {{ return([]) }}
    {% endif %}
    {% set query = "select distinct batch from %s where action = 'hold_batch' and batch is not null and %s in (%s)"
        % (ledger.quarantine_open, airlock._quote('rule'), airlock.literals(rule_names)) %}
    {{ return(airlock._fetch(query) | map('first') | list) }}
{% endmacro %}

{# A query for the statistics of each batch, as `as_usual` finds them while none is held. #}
{% macro _statistics_query(table_id, roles, time) %}
    {% set table = airlock._node(table_id) %}
    with {{ airlock._batch_statistics_of(table.relation_name, table, roles, time) }},

    {{ airlock._new_parts('select 0') }}

    select batch, day, column_name, statistic, figure, total
    from (
        {{ airlock._scaled_figures('parts') }}
        union all
        {{ airlock._scaled_figures('new_parts', 'first_place = place') }}
    ) as figures
    inner join batches using (place)
{% endmacro %}
