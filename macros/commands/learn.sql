{# What `airlock learn` needs to know of a table. `dbt_airlock.learn.history` has the same shape as types.
   `is_held` has SQL on its row `candidate`, for each of the lists of rules' names in `groups`. #}
{% macro _learning_facts(table_id, groups, outdated) %}
    {% set table = airlock._node(table_id) %}
    {% set columns = airlock._columns(airlock._rows_of(table)) %}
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
        'table': airlock._described(table_id),
        'is_in_a_dataset': table_id in airlock._lineage(airlock._outline().published.values() | sum(start=[])),
        'readers': readers,
        'types': airlock._data_types(columns),
        'unparsed': airlock._beside(table, 'cells') | string if airlock._is_loaded_seed(table) else none,
        'calendar_parts': airlock._calendar_parts(),
        'batches': airlock._batches_in_order(airlock._rows_of(table), table) if '_batch' in columns else none,
        'levels': airlock._with_levels('steps'),
        'is_held': is_held,
        'last_held': airlock._last_held_by(outdated)}) }}
{% endmacro %}

{# Where the table with this id or name has its YAML. #}
{% macro _described(name) %}
    {% set manifest = airlock._manifest() %}
    {% set table = airlock._node(name) if name in manifest.nodes or name in manifest.sources else airlock._node_named(name) %}
    {% set is_source, patch = table.resource_type == 'source', (table.get('patch_path') or '').partition('://') %}
    {% set package = table.package_name if is_source else patch[0] or table.package_name %}
    {{ return({
        'name': table.name, 'kind': table.resource_type, 'source': table.get('source_name'),
        'package': package if package != project_name else none, 'path': table.original_file_path,
        'described_in': table.original_file_path if is_source else patch[2] or none}) }}
{% endmacro %}

{# The ids of the table of this name, and of the others that its rules read. #}
{% macro _read_to_learn(name) %}
    {% set table = airlock._node_named(name) %}
    {{ return(([table.unique_id] + airlock._rules_on(table) | sum(attribute='parents', start=[])) | unique(true) | list) }}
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

{# Queries for the statistics of each batch, as `as_usual` finds them while none is held, and for its labels.
   `segments` has each one's column and label. #}
{% macro _statistics_queries(table_id, roles, time, segments) %}
    {% set table, by = airlock._node(table_id), segments | map('first') | unique(true) | list %}
    {% set rows = airlock._rows_of(table) %}
    {% set readings = airlock._usual_readings(rows, roles) %}
    {% set figures %}
        with {{ airlock._batch_statistics_of(rows, table, roles, readings, time) }},
        {% if by %}
        {{ airlock._segment_statistics(rows, readings, by, airlock._text_rows(['segment_column', 'label'], segments)) }},
        {% endif %}
        {{ airlock._new_parts('select 0') }}

        select batch, column_name, statistic, segment, figure, total
        from (
            {{ airlock._scaled_figures('parts') }}
            {{ 'union all ' ~ airlock._scaled_figures('segment_parts', segment='segment') if by }}
            union all
            {{ airlock._scaled_figures('new_parts', 'first_place = place') }}
        ) as figures
        inner join batches using (place)
    {% endset %}
    {% set labels %}
        with batches as ({{ airlock._batches_in_order(rows, table, time) }})
        select batch, day + hour / 24, label from ({{ airlock._calendar_labels() }}) inner join batches using (place)
        order by place, label
    {% endset %}
    {{ return({'figures': figures, 'labels': labels}) }}
{% endmacro %}

{# A query for how many strays of each kind `no_strays` would find in each column, with these arguments. #}
{% macro _strays_query(table_id, wanted) %}
    with {{ airlock._stray_values(airlock._node(table_id).relation_name, wanted.columns, wanted.spelling, wanted.fixed_by) }}
    select column_name, kind, sum(n) from strays group by 1, 2
{% endmacro %}
