{# All that `airlock report` shows of a dataset's last judged run. None if there is no such run. #}
{% macro _page_data(dataset_name, sample_rows, runs_shown) %}
    {% set dataset = airlock._dataset_named(dataset_name) %}
    {% if not load_relation(airlock.audit_table('runs')) %}
        {{ return(none) }}
    {% endif %}
    {% set results, quarantine = airlock.audit_table('results'), airlock.audit_table('quarantine') %}
    {% set of_dataset = 'dataset = ' ~ airlock.literal(dataset_name) %}
    {% set runs = airlock._records(
        "select run_id, %s as at, status, command from %s where %s and (status <> 'checked' or run_id in (select run_id from %s where status <> 'not_selected')) order by recorded_at desc limit %s"
        % (airlock._text('recorded_at'), airlock.audit_table('runs'), of_dataset, results, runs_shown)) %}
    {% if not runs %}
        {{ return(none) }}
    {% endif %}
    {% set of_run = '%s and run_id = %s' % (of_dataset, airlock.literal(runs[0].run_id)) %}
    {% set report = fromjson(airlock._fetch('select report from %s where %s' % (airlock.audit_table('runs'), of_run))[0][0]) %}

    {% set samples = {} %}
    {% for rule in report.rules if rule.failures %}
        {% do samples.update({rule.id: airlock._records(
            'select action, batch, file, line, row_key, column_name, reason, row_json from %s where %s and rule_id = %s and is_cause order by file, line, batch, row_json limit %s'
            % (quarantine, of_run, airlock.literal(rule.id), sample_rows))}) %}
    {% endfor %}
    {% set queries = {
        'sql': 'select rule_id, compiled_sql from (select rule_id, sql_hash from %s where %s) as ran inner join %s using (sql_hash)'
            % (results, of_run, airlock.audit_table('rule_sql')),
        'history': 'select run_id, rule_id, status, failures from %s where %s and run_id in (%s)'
            % (results, of_dataset, airlock.literals(runs | map(attribute='run_id'))),
        'batches': 'select table_name, batch, row_count from %s where %s order by 1, 2' % (airlock.audit_table('batches'), of_run),
        'batch_failures': "select distinct batch, action, rule from %s where %s and is_cause and batch is not null and action <> 'tolerated' order by 1, 3"
            % (quarantine, of_run),
        'column_failures': "select table_name, column_name, action, count(*) from %s where %s and column_name is not null and action <> 'tolerated' group by 1, 2, 3"
            % (quarantine, of_run),
        'open': 'select rule, action, count(*), count(distinct batch), %s from %s where %s group by 1, 2 order by 3 desc, 1'
            % (airlock._text('max(recorded_at)'), airlock.audit_table('quarantine_open'), of_dataset),
        'published_at': "select %s from %s where %s and status = 'published' and version = %s"
            % (airlock._text('min(recorded_at)'), airlock.audit_table('runs'), of_dataset, airlock.literal(report.version))} %}
    {% set page = {'report': report, 'runs': runs, 'samples': samples, 'profiles': airlock._page_profiles(dataset, report),
                   'quarantine': quarantine.include(database=false).quote(schema=false, identifier=false) | string,
                   'published': dataset.tables | map(attribute='name') | list,
                   'roots': dataset.nodes | rejectattr('depends_on.nodes') | reject('in', airlock._baselines_of(dataset.rules))
                       | map(attribute='name') | list} %}
    {% for name, query in queries.items() %}
        {% do page.update({name: airlock._fetch(query)}) %}
    {% endfor %}
    {{ return(page) }}
{% endmacro %}

{% macro _dataset_names() %}
    {{ return(airlock._datasets() | map(attribute='name') | select | list) }}
{% endmacro %}

{# The columns of the tables that are judged against a baseline; else of the largest published table; else, if
   the run stopped before it, of the last that a rule failed on. #}
{% macro _page_profiles(dataset, report) %}
    {% set counted = report.steps | sort(attribute='rows', reverse=true) | map(attribute='id') | list %}
    {% set chosen = {} %}
    {% for rule in dataset.rules if airlock._subject(rule).unique_id in counted %}
        {% for baseline in airlock._baselines_of([rule]) if load_relation(airlock._relation_of(baseline)) %}
            {% do chosen.setdefault(airlock._subject(rule).unique_id, baseline) %}
        {% endfor %}
    {% endfor %}
    {% set failed = report.rules | selectattr('blocks') | map(attribute='table') | list %}
    {% set others = counted | select('in', dataset.tables | map(attribute='unique_id') | list) | list
        + report.steps | selectattr('name', 'in', failed) | map(attribute='id') | reverse | list + counted %}
    {% set profiles = [] %}
    {% for id, baseline in (chosen or dict.fromkeys(others[:1])).items() %}
        {% do profiles.append(airlock._page_profile(airlock._node(id), baseline)) %}
    {% endfor %}
    {{ return(profiles) }}
{% endmacro %}

{% macro _page_profile(node, baseline, most_columns=60, bars=12) %}
    {% set types = airlock._columns(node.relation_name) %}
    {% set frozen = {} %}
    {% for name, statistic, value in (airlock._fetch(
        "select column_name, statistic, value from %s where statistic in ('type', 'role')" % baseline.relation_name) if baseline else []) %}
        {% do frozen.update({(name, statistic): value}) %}
    {% endfor %}
    {% set paired, alone = {}, {} %}
    {% for name in airlock._data_columns(types)[:most_columns] if airlock._reading(types[name]) %}
        {% set has_baseline = frozen.get((name, 'type')) == types[name] and frozen[(name, 'role')] in ('measure', 'category') %}
        {% do (paired if has_baseline else alone).update({name: airlock._reading(types[name])}) %}
    {% endfor %}
    {% set with_baseline %}
        with {{ airlock._paired_shares(node.relation_name, baseline.relation_name, paired) if paired }}
        select column_name, label, edge, p, q from paired left join edges using (season, column_name, label) order by 1, 2
    {% endset %}
    {% set on_its_own %}
        with {{ airlock.profile(node.relation_name, alone) }},
        grouped as (
            select column_name, category, max(present) as present, cast(sum(n) as {{ airlock._type('double') }}) as n,
                coalesce(least(floor({{ bars }} * (number - minimum) / nullif(maximum - minimum, 0)), {{ bars - 1 }}), 0) as bar,
                max(minimum) as low, max(maximum) as high
            from value_counts inner join summaries using (season, column_name)
            where number is not null or category is not null
            group by 1, 2, 5
        )
        select column_name, category, cast(bar as integer), n / present, low, high, kinds from (
            select grouped.*, row_number() over (partition by column_name order by n desc, category) as place,
                count(*) over (partition by column_name) as kinds
            from grouped
        ) as ranked
        where place <= {{ bars }}
        order by column_name, bar, place
    {% endset %}
    {{ return({'table': node.name, 'types': dict(types | items | selectattr(0, 'in', airlock._data_columns(types))), 'bars': bars,
               'paired': airlock._fetch(with_baseline) if paired else [], 'alone': airlock._fetch(on_its_own)}) }}
{% endmacro %}
