{# All that `airlock report` shows of a dataset's last build, in a list that is empty if there is none. Runs that could
   not publish count only `with_trials`, or while there is no other. `dbt_airlock.pages.data` has the same shape as types. #}
{% macro _page_data(dataset_name, with_trials, sample_rows, runs_shown) %}
    {% set dataset, ledger = airlock._dataset_named(dataset_name), airlock._ledger_if_any() %}
    {% set of_dataset = 'dataset = ' ~ airlock.literal(dataset_name) %}
    {% set query %}
        select run_id, {{ airlock._text('recorded_at') }} as at, status, command
        from {{ ledger.runs }}
        where {{ of_dataset }} and (
            status <> 'checked'
            {% if with_trials or (ledger and not airlock._last_real_report(ledger, dataset_name)) %}
            or run_id in (select run_id from {{ ledger.results }} where status <> 'not_selected')
            {% endif %}
        )
        order by recorded_at desc
        limit {{ runs_shown }}
    {% endset %}
    {% set runs = airlock._records(query) if ledger else [] %}
    {% if not runs %}
        {{ return([]) }}
    {% endif %}
    {% set of_run = '%s and run_id = %s' % (of_dataset, airlock.literal(runs[0].run_id)) %}
    {% set report = fromjson(airlock._fetch('select report from %s where %s' % (ledger.runs, of_run))[0][0]) %}
    {# A report of format 1 has less of each rule's declaration. #}
    {% for entry in report.rules if report.format_version == 1 and entry.id in dataset.by_id %}
        {% do entry.update(dict(airlock._declared_facts(dataset.by_id[entry.id]), **entry)) %}
    {% endfor %}
    {% set own_seeds = [] %}
    {% for node in dataset.nodes if airlock._is_own_seed(node) %}
        {% do own_seeds.append(node.unique_id) %}
    {% endfor %}
    {% set page = {
        'report': report, 'runs': runs, 'charts': airlock._chart_data(dataset, report, ledger, of_run),
        'samples': airlock._records(airlock._page_samples(ledger, of_run, sample_rows)),
        'nodes': airlock._page_nodes(dataset, report, ledger, of_run) | rejectattr('id', 'in', own_seeds) | list,
        'later_rollbacks': airlock._later_rollbacks(ledger, of_dataset, of_run),
        'quarantine': airlock._as_typed(ledger.quarantine),
        'quarantine_open': airlock._as_typed(ledger.quarantine_open),
        'batches_table': airlock._as_typed(ledger.batches)} %}
    {% set in_use = page.later_rollbacks[0][0] if page.later_rollbacks else report.version %}
    {% for name, query in airlock._page_queries(ledger, of_dataset, of_run, runs, in_use).items() %}
        {% do page.update({name: airlock._fetch(query)}) %}
    {% endfor %}
    {{ return([page]) }}
{% endmacro %}

{# Each rule's first failing rows of each action. #}
{% macro _page_samples(ledger, of_run, most) %}
    select rule_id, action, batch, file, line, row_key, column_name, value, reason, row_json
    from (
        select *, row_number() over (partition by rule_id, action order by file, line, batch, row_json) as nth
        from {{ ledger.quarantine }}
        where {{ of_run }} and is_cause and action <> 'superseded' and row_json is not null
    ) as numbered
    where nth <= {{ most }}
    order by nth
{% endmacro %}

{# The tables and rules as the run had them. Format 1 did not record them, so today's stand in. #}
{% macro _page_nodes(dataset, report, ledger, of_run) %}
    {% set query %}
        select
            node_id as id, name, materialized, is_published,
            node_id in (select node_id from {{ ledger.builds }} where {{ of_run }} and status = 'success') as was_built,
            parents
        from {{ ledger.nodes }} as nodes
        left join (
            select node_id as child_id, {{ airlock._listed('parent_id', '|') }} as parents from {{ ledger.edges }}
            where {{ of_run }} and is_direct
            group by node_id
        ) as edges on node_id = child_id
        where {{ of_run }}
    {% endset %}
    {% set nodes = airlock._records(query) if report.format_version > 1 else [] %}
    {% for id, node in dataset.by_id.items() if report.format_version == 1 %}
        {% do nodes.append({'id': id, 'name': node.name, 'materialized': node.config.get('materialized'),
            'parents': node.parents | join('|'), 'is_published': node in dataset.tables, 'was_built': true}) %}
    {% endfor %}
    {{ return(nodes) }}
{% endmacro %}

{# The version and reason of each rollback since the run, the last one first. #}
{% macro _later_rollbacks(ledger, of_dataset, of_run) %}
    {% set query %}
        select version, reason from {{ ledger.interventions }}
        where {{ of_dataset }} and command = 'rollback'
            and recorded_at > (select max(recorded_at) from {{ ledger.runs }} where {{ of_run }})
        order by recorded_at desc
    {% endset %}
    {{ return(airlock._fetch(query) if airlock._ledger_if_any(needing='interventions') else []) }}
{% endmacro %}

{# For each rule, action and `split`: the first failure, and how many failures, files and batches there are. Of several
   columns in `split`, the first that has a value counts. #}
{% macro _page_tallies(ledger, of_run, split) %}
    with causes as (
        select rule_id, action, coalesce({{ split }}, '') as split, batch, file, line, row_key, column_name, value, reason
        from {{ ledger.quarantine }}
        where {{ of_run }} and is_cause and action <> 'superseded'
    ),

    counts as (
        select rule_id, action, split, count(*) as failures, count(distinct file) as files, count(distinct batch) as batches
        from causes
        group by rule_id, action, split
    ),

    numbered as (
        select
            causes.*,
            row_number() over (partition by rule_id, action, split order by file, line, batch, row_key, reason, value) as nth
        from causes
    )

    select rule_id, action, failures, files, batches, batch, file, line, column_name, value, reason
    from numbered
    inner join counts using (rule_id, action, split)
    where nth = 1
    order by rule_id, action, failures desc, split
{% endmacro %}

{% macro _page_queries(ledger, of_dataset, of_run, runs, version) %}
    {% set sql %}
        select rule_id, compiled_sql
        from (select rule_id, sql_hash from {{ ledger.results }} where {{ of_run }}) as ran
        inner join {{ ledger.rule_sql }} using (sql_hash)
    {% endset %}
    {% set history %}
        select run_id, rule_id, status, failures from {{ ledger.results }}
        where {{ of_dataset }} and run_id in ({{ airlock.literals(runs | map(attribute='run_id')) }})
    {% endset %}
    {% set batches %}
        select table_name, batch, row_count from {{ ledger.batches }} where {{ of_run }} order by 1, 2
    {% endset %}
    {% set open %}
        select rule_id, action, count(*), count(distinct batch), {{ airlock._text('max(recorded_at)') }}
        from {{ ledger.quarantine_open }}
        where {{ of_dataset }}
        group by 1, 2
        order by 3 desc, 1, 2
    {% endset %}
    {% set publishing %}
        select * from {{ ledger.runs }}
        where {{ of_dataset }} and status = 'published' and version = {{ airlock.literal(version or '') }}
        order by recorded_at
        limit 1
    {% endset %}
    {% set of_publishing = '%s and run_id in (select run_id from (%s) as first_run)' % (of_dataset, publishing) %}
    {% set periods = 'select file, max(period) as period from %s where %s group by file' % (ledger.files, of_publishing)
        if airlock._ledger_if_any(needing='files') else airlock._text_rows(['file', 'period'], []) %}
    {% set published_batches %}
        select table_name, batch, period
        from (select table_name, batch from {{ ledger.batches }} where {{ of_publishing }} and not is_held) as passed
        left join ({{ periods }}) as files on batch = file
    {% endset %}
    {{ return({'sql': sql, 'history': history, 'batches': batches, 'open': open, 'published_batches': published_batches,
               'publication': 'select %s, report from (%s) as first_run' % (airlock._text('recorded_at'), publishing),
               'by_column': airlock._page_tallies(ledger, of_run, 'column_name'),
               'by_batch': airlock._page_tallies(ledger, of_run, 'batch, file'),
               'by_rule': airlock._page_tallies(ledger, of_run, 'action')}) }}
{% endmacro %}
