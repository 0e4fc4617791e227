{# All that `airlock report` shows of a dataset's last judged run, in a list that is empty if there is none.
   `dbt_airlock.pages.data` has the same shape as types. #}
{% macro _page_data(dataset_name, sample_rows, runs_shown) %}
    {% set dataset, ledger = airlock._dataset_named(dataset_name), airlock._ledger_if_any() %}
    {% set of_dataset = 'dataset = ' ~ airlock.literal(dataset_name) %}
    {% set query %}
        select run_id, {{ airlock._text('recorded_at') }} as at, status, command
        from {{ ledger.runs }}
        where {{ of_dataset }}
            and (
                status <> 'checked'
                or run_id in (select run_id from {{ ledger.results }} where status <> 'not_selected')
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

    {% set samples = {} %}
    {% for entry in report.rules %}
        {# A report of format 1 has less of each rule's declaration. #}
        {% set declared = airlock._declared_facts(dataset.by_id[entry.id]) if entry.id in dataset.by_id else {} %}
        {% for key, value in declared.items() %}
            {% do entry.setdefault(key, value) %}
        {% endfor %}
        {% set sample %}
            select action, batch, file, line, row_key, column_name, reason, row_json
            from {{ ledger.quarantine }}
            where {{ of_run }} and rule_id = {{ airlock.literal(entry.id) }} and is_cause and action <> 'superseded'
            order by file, line, batch, row_json
            limit {{ sample_rows }}
        {% endset %}
        {% do samples.update({entry.id: airlock._records(sample)} if entry.failures else {}) %}
    {% endfor %}

    {% set roots = [] %}
    {% for node in dataset.nodes if not node.parents and not airlock._is_own_seed(node) %}
        {% do roots.append(node) %}
    {% endfor %}
    {% set page = {
        'report': report, 'runs': runs, 'samples': samples,
        'charts': airlock._chart_data(dataset, report, ledger, of_run),
        'quarantine': airlock._as_typed(ledger.quarantine),
        'quarantine_open': airlock._as_typed(ledger.quarantine_open),
        'batches_table': airlock._as_typed(ledger.batches),
        'published': dataset.tables | map(attribute='name') | list,
        'roots': roots | map(attribute='name') | list} %}
    {% for name, query in airlock._page_queries(ledger, of_dataset, of_run, runs, report.version).items() %}
        {% do page.update({name: airlock._fetch(query)}) %}
    {% endfor %}
    {{ return([page]) }}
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
    {% set batch_failures %}
        select distinct batch, action, rule from {{ ledger.quarantine }}
        where {{ of_run }} and is_cause and batch is not null and action <> 'tolerated'
        order by 1, 3
    {% endset %}
    {% set open %}
        select rule, action, count(*), count(distinct batch), {{ airlock._text('max(recorded_at)') }}
        from {{ ledger.quarantine_open }}
        where {{ of_dataset }}
        group by 1, 2
        order by 3 desc, 1
    {% endset %}
    {% set published_at %}
        select {{ airlock._text('min(recorded_at)') }} from {{ ledger.runs }}
        where {{ of_dataset }} and status = 'published' and version = {{ airlock.literal(version or '') }}
    {% endset %}
    {{ return({'sql': sql, 'history': history, 'batches': batches, 'batch_failures': batch_failures,
               'open': open, 'published_at': published_at}) }}
{% endmacro %}
