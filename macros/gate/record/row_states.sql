{# An incremental model or a snapshot keeps what it was given, whatever the rules say later. So for each guarded table
   above one, `passages` has a row whenever one of its rows is first seen, or goes from passing to kept out or back. #}

{# Record the states of rows in this run. Returns, for each node that it built, {id of a guarded table above: the tick of the
   oldest run whose rows of that table the node may hold}. #}
{% macro _record_row_states(page, datasets, starts) %}
    {% set rows_since, watched = {}, {} %}
    {% for dataset in datasets if dataset.name and dataset.nodes | selectattr('guarded_above') | list %}
        {% set known = airlock._earlier_rows_since(page, dataset) %}
        {% for node in dataset.nodes if node.guarded_above %}
            {% if airlock._holds_no_rows(node) or (airlock._took_rows(node) and node.unique_id in starts) %}
                {% do known.update({node.unique_id: airlock._rows_since(dataset, node, known,
                    starts.get(node.unique_id))}) %}
                {% do rows_since.update({node.unique_id: known[node.unique_id]}) %}
            {% endif %}
        {% endfor %}
        {% for lasting in dataset.nodes if airlock._keeps_history(lasting) and lasting.guarded_above %}
            {% for id in airlock._lineage([lasting.unique_id]) if id in starts %}
                {% set node = dataset.by_id[id] %}
                {% for table_id in node.guarded_above if airlock._took_rows(node) and not airlock._holds_no_rows(node) %}
                    {% do watched.setdefault(table_id, {}).update({lasting.unique_id: lasting}) %}
                {% endfor %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% for id, lasting_models in watched.items() if airlock._records_row_states() %}
        {% set recorded = airlock._attempt(airlock._recording_row_states(page, airlock._node(id), lasting_models | list)) %}
        {% for lasting in lasting_models.values() if 'error' in recorded %}
            {% do lasting.update(unwatched=airlock._cause(recorded.error)) %}
        {% endfor %}
    {% endfor %}
    {{ return(rows_since) }}
{% endmacro %}

{# Not where rules see part of the data, or another target's. #}
{% macro _records_row_states() %}
    {{ return(not (airlock._builds_no_rows() or airlock._builds_a_sample() or airlock._deferred_relations()
        or airlock._experiment() is not none)) }}
{% endmacro %}

{% macro _took_rows(node) %}
    {{ return(node.status in ('success', 'partial success')) }}
{% endmacro %}

{# As each node's last successful run left it. One that failed or was killed took no older rows in. #}
{% macro _earlier_rows_since(ledger, dataset) %}
    {% set query %}
        select node_id, rows_since from (
            select ends.node_id, rows_since, row_number() over (partition by ends.node_id order by ends.tick desc) as nth
            from {{ ledger.ends }} as ends
            inner join {{ ledger.starts }} as starts on ends.run_id = starts.run_id and ends.node_id = starts.node_id
            where target_schema = {{ airlock.literal(target.schema) }} and status in ('success', 'partial success')
                and ends.node_id in ({{ airlock.literals(dataset.nodes | map(attribute='unique_id')) }})
        ) as numbered
        where nth = 1
    {% endset %}
    {% set known = {} %}
    {% for id, text in airlock._fetch(query) %}
        {% do known.update({id: fromjson(text)}) %}
    {% endfor %}
    {{ return(known) }}
{% endmacro %}

{# Rows from before any record count as from tick 0, and rows that got round the rules as from -1. A view of the guarded
   table itself has no age. #}
{% macro _rows_since(dataset, node, known, start) %}
    {% set since = {} %}
    {% for id in node.guarded_above %}
        {% set ticks = [] if airlock._holds_no_rows(node) else [start.tick] %}
        {% set is_unfiltered = id in airlock._read_unfiltered_by(dataset, node) if airlock._took_rows(node)
            else known.get(node.unique_id, {}).get(id) == -1 %}
        {% if is_unfiltered %}
            {% do ticks.append(-1) %}
        {% endif %}
        {% for parent in node.parents if id in dataset.by_id[parent].guarded_above %}
            {% do ticks.append(known.get(parent, {}).get(id, 0)) %}
        {% endfor %}
        {% if airlock._keeps_history(node) and not start.is_anew %}
            {% do ticks.append(known.get(node.unique_id, {}).get(id, 0)) %}
        {% endif %}
        {% do since.update({id: ticks | reject('none') | min | default(none)}) %}
    {% endfor %}
    {{ return(since) }}
{% endmacro %}

{# How a guarded table's row `judged` is known: the `layout` that names the table and the columns, SQL for its `hash`
   and for whether it `is_out`, and the `guards`. None if their failures are not there. Only the columns that the rules
   read count, since others may hold the time of the build. #}
{% macro _row_state_terms(table) %}
    {% set guards, survey = airlock._guards_of(table), airlock._survey() %}
    {% for node in guards + [table] if not airlock._is_there(survey, node) %}
        {{ return(none) }}
    {% endfor %}
    {% set columns, read = airlock._columns(airlock._rows_of(table)), [] %}
    {% for rule in guards %}
        {% do read.extend([rule.raw_code] + rule.written.values() | list + (rule.settings.get('reads') or [])) %}
    {% endfor %}
    {% set names = columns | list if airlock._is_loaded_seed(table)
        else ['_batch', '_row_id'] + airlock._columns_in((read + airlock._key_of(table, columns)) | join(' '), columns) %}
    {% set hashed = dict(columns | items | selectattr(0, 'in', names)) %}
    {% set out = airlock._failure_tests(table, guards, 'judged', columns) %}
    {{ return({'layout': airlock._layout_start(table) ~ local_md5(tojson(hashed | list))[:6], 'guards': guards,
               'hash': airlock._md5(airlock._row_json('judged', hashed)), 'is_out': airlock._any(out.values()),
               'columns': columns}) }}
{% endmacro %}

{% macro _layout_start(table) %}
    {{ return(local_md5(tojson([table.unique_id, target.schema]))[:10]) }}
{% endmacro %}

{# A row that is kept out when it is first seen never went in, unless rows may have gone in unwatched: before the first
   record, or in a run that was killed. It then gets an earlier state too, whose `is_out` is null. A tick is that of
   the rules' last look. #}
{% macro _recording_row_states(page, table, lasting_ids) %}
    {% set terms = airlock._row_state_terms(table) %}
    {% if not terms %}
        {{ return([]) }}
    {% endif %}
    {% set tick = airlock._last_node_runs(page, terms.guards | map(attribute='unique_id')).values()
        | map(attribute='began') | max | default(0) %}
    {% set of_layout = 'layout = ' ~ airlock.literal(terms.layout) %}
    {% set was_unwatched = not airlock._fetch('select 1 from %s where %s limit 1' % (page.passages, of_layout))
        or airlock._was_killed_since_built(page, lasting_ids) %}
    {% set insert %}
        insert into {{ page.passages }}
        select {{ page.stamp }}, {{ airlock.literal(terms.layout) }}, seen.row_hash, {{ tick }} - step,
            case when step = 0 then seen.state = 1 end
        from (
            select row_hash, max(state) as state
            from (
                select {{ terms.hash }} as row_hash, case when {{ terms.is_out }} then 1 else 0 end as state
                from {{ airlock._as(airlock._rows_of(table), 'judged') }}
            ) as hashed
            group by row_hash
        ) as seen
        left join (
            select row_hash, case when is_out then 1 else 0 end as state
            from (
                select row_hash, is_out, row_number() over (partition by row_hash order by tick desc, recorded_at desc) as nth
                from {{ page.passages }}
                where {{ of_layout }}
            ) as numbered
            where nth = 1
        ) as earlier on seen.row_hash = earlier.row_hash
        cross join (select 0 as step {{ 'union all select 1' if was_unwatched }}) as steps
        where (step = 0 and (earlier.state is null or earlier.state <> seen.state))
            or (step = 1 and earlier.state is null and seen.state = 1)
    {% endset %}
    {{ return([insert]) }}
{% endmacro %}

{% macro _was_killed_since_built(ledger, ids) %}
    {% set query %}
        select starts.node_id
        from {{ ledger.starts }} as starts
        left join {{ ledger.ends }} as ends on starts.run_id = ends.run_id and starts.node_id = ends.node_id
        where target_schema = {{ airlock.literal(target.schema) }} and starts.node_id in ({{ airlock.literals(ids) }})
            and starts.run_id <> {{ airlock.literal(invocation_id) }}
        group by starts.node_id
        having max(case when status is null then starts.tick end)
            > max(case when status = 'success' then ends.tick else 0 end)
    {% endset %}
    {{ return(airlock._fetch(query) | length > 0) }}
{% endmacro %}
