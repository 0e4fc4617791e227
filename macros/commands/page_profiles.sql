{# What the page's columns and charts are drawn from. `dbt_airlock.pages.profiles` has the same shape as types. #}
{% macro _chart_data(dataset, report, ledger, of_run) %}
    {# Columns are drawn from the tables, which only the run's own warehouse has. #}
    {% set ran_here = report.format_version == 1 or airlock._fetch('select 1 from %s where %s and %s'
        % (ledger.runs, of_run, airlock._is_of_this_warehouse(ledger))) %}
    {{ return({
        'profiles': airlock._page_profiles(dataset, report, airlock._built_since(report, ledger, of_run)) if ran_here else [],
        'column_failures': airlock._fetch(airlock._column_failures(report, ledger, of_run)),
        'bands': airlock._fetch(airlock._banded_figures(report, ledger, of_run)),
        'marks': airlock._rule_marks(dataset.name)}) }}
{% endmacro %}

{# A query for how many rows, batches or tables broke a rule in each list of columns, by their `fate`. Each counts once,
   however many rules it broke. One that another rule kept out has that fate, since readers do not have it.
   A value that could not be read, and was let through, is `emptied`. A warning on a file's spelling has no value. #}
{% macro _column_failures(report, ledger, of_run) %}
    {% set of_wholes = report.rules | selectattr('returns', 'in', ['measurements', 'columns', 'files'])
        | map(attribute='id') | list %}
    {% set on_cells = airlock.literals([''] + report.rules | selectattr('is_on_files') | selectattr('returns', 'eq', 'rows')
        | map(attribute='id') | list) %}
    with entries as (
        select
            table_name, rule_id, column_name, coalesce(batch, file, '') as batch,
            case
                when rule_id in ({{ on_cells }}) and action in ('waived', 'warn') and value is not null
                    and reason not like '%another order of day and month%' then 'emptied'
                else action
            end as action,
            case
                when rule_id in ({{ on_cells }}) and action = 'warn' and value is null then 'file'
                when rule_id not in ({{ airlock.literals([''] + of_wholes) }}) then 'row'
                when coalesce(batch, file) is not null then 'batch'
                else 'table'
            end as unit,
            coalesce(file || ':' || {{ airlock._text('line') }}, coalesce(batch, '') || row_json, '') as whereabouts
        from {{ ledger.quarantine }}
        where {{ of_run }} and is_cause and action <> 'superseded'
    ),

    held as (
        select table_name, batch, max(action) as held_as from entries
        where action in ('hold_batch', 'dismissed')
        group by table_name, batch
    ),

    set_aside as (
        select distinct table_name, whereabouts from entries where action = 'set_aside' and unit = 'row'
    ),

    fated as (
        select
            entries.table_name, unit, column_name,
            case when unit = 'row' then entries.whereabouts else entries.batch end as failed,
            {#- Rows that are alike in every cell are still several rows. #}
            case when unit = 'row' then row_number() over (partition by rule_id, entries.whereabouts) else 1 end as nth,
            case
                when action = 'stop' then action
                when held.batch is not null then held_as
                when set_aside.whereabouts is not null then 'set_aside'
                else action
            end as fate
        from entries
        left join held on entries.table_name = held.table_name and entries.batch = held.batch
        left join set_aside on entries.table_name = set_aside.table_name and entries.whereabouts = set_aside.whereabouts
        where column_name is not null
    )

    select table_name, fate, unit, names, count(*)
    from (
        select table_name, fate, unit, {{ airlock._listed('column_name', ', ') }} as names
        from fated
        group by table_name, fate, unit, failed, nth
    ) as once
    group by 1, 2, 3, 4
    order by 1, 2, 3, 4
{% endmacro %}

{# A query for what `as_usual` measured, and what it did with the batch. #}
{% macro _banded_figures(report, ledger, of_run) %}
    {% set banded = report.rules | selectattr('type', 'eq', 'as_usual') | map(attribute='id') | list %}
    {% set of_rules = '%s and rule_id in (%s)' % (of_run, airlock.literals([''] + banded)) %}
    select
        figures.rule, column_name, measure, label, batch, measured, min_allowed, max_allowed, outcome,
        action
    from (select * from {{ ledger.measurements }} where {{ of_rules }} and label is not null) as figures
    left join (
        select rule_id, batch, max(action) as action from {{ ledger.quarantine }}
        where {{ of_rules }} and is_cause
        group by rule_id, batch
    ) as failures using (rule_id, batch)
{% endmacro %}

{# A hash of each rule of a dataset as it is written, with the vars and baselines that it reads. Evidence is kept with
   these, so that the page can tell when it speaks of other rules. #}
{% macro _rule_marks(dataset_name) %}
    {% set dataset, code, marks = airlock._dataset_named(dataset_name), airlock._shared_code(), {} %}
    {% for rule in dataset.rules %}
        {% set jinja = airlock._jinja_of(code, rule) %}
        {% set parts = [jinja, rule.written, rule.where, rule.on_fail, airlock._variables_in(jinja)] %}
        {% for id in rule.parents | sort if id in dataset.by_id and airlock._is_own_seed(dataset.by_id[id]) %}
            {% do parts.append(airlock._checksum(dataset.by_id[id])) %}
        {% endfor %}
        {% do marks.update({rule.unique_id: local_md5(parts | pprint)}) %}
    {% endfor %}
    {{ return(marks) }}
{% endmacro %}

{# The columns of the tables that are judged against a baseline; else of the largest published table; else, if
   the run stopped before it, of the last that a rule failed on. #}
{% macro _page_profiles(dataset, report, rebuilt) %}
    {% set steps = report.steps | selectattr('id', 'in', dataset.by_id) | list %}
    {% set counted = steps | sort(attribute='rows', reverse=true) | map(attribute='id') | list %}
    {% set chosen = {} %}
    {% for rule in dataset.rules if rule.subject_id in counted %}
        {% for baseline in airlock._baselines_of([rule]) if load_relation(airlock._relation_of(baseline)) %}
            {% do chosen.setdefault(rule.subject_id, baseline) %}
        {% endfor %}
    {% endfor %}
    {% set failed = report.rules | selectattr('blocks') | map(attribute='table') | list %}
    {% set others = counted | select('in', dataset.tables | map(attribute='unique_id') | list) | list
        + steps | selectattr('name', 'in', failed) | map(attribute='id') | reverse | list + counted %}
    {% set profiles = [] %}
    {% for id, baseline in (chosen or dict.fromkeys(others[:1])).items() %}
        {# A table that was built since has another run's rows. Readers' copy of it still has this run's. #}
        {% set node, is_stale = dataset.by_id[id], rebuilt | select('in', airlock._lineage([id])) | list != [] %}
        {% set copy = airlock._readers_copy(node) if is_stale and report.status == 'published' and node in dataset.tables %}
        {% set is_copy = copy and load_relation(airlock._relation_of(copy)) %}
        {% set profile = airlock._page_profile(dict(copy, name=node.name) if is_copy else node, baseline) %}
        {% do profiles.append(dict(profile, is_stale=is_stale and not is_copy)) %}
    {% endfor %}
    {{ return(profiles) }}
{% endmacro %}

{% macro _built_since(report, ledger, of_run) %}
    {% set query %}
        select distinct node_id from {{ ledger.builds }}
        where status = 'success' and recorded_at > (select max(recorded_at) from {{ ledger.runs }} where {{ of_run }})
    {% endset %}
    {{ return(airlock._fetch(query) | map('first') | list if report.format_version > 1 else []) }}
{% endmacro %}

{% macro _page_profile(node, baseline, most_columns=60) %}
    {% set types = airlock._data_types(airlock._columns(node.relation_name)) %}
    {% set frozen = {} %}
    {% set roles = "select column_name, statistic, value from %s where statistic in ('type', 'role')" %}
    {% for name, statistic, value in (airlock._fetch(roles % baseline.relation_name) if baseline else []) %}
        {% do frozen.update({(name, statistic): value}) %}
    {% endfor %}
    {% set paired, alone = {}, {} %}
    {% for name in (types | list)[:most_columns] if airlock._reading(types[name]) %}
        {% set has_baseline = frozen.get((name, 'type')) == types[name]
            and frozen[(name, 'role')] in ('measure', 'category') %}
        {% do (paired if has_baseline else alone).update({name: airlock._reading(types[name])}) %}
    {% endfor %}
    {% set summaries %}
        with {{ airlock.profile(node.relation_name, dict(paired, **alone)) }}
        select column_name, present, median, minimum, maximum, kinds, fractions = 0
        from summaries
        inner join (
            select
                column_name, count(number) + count(category) as kinds,
                count(case when number <> floor(number) then 1 end) as fractions
            from value_counts
            group by column_name
        ) as counted using (column_name)
        left join medians using (column_name)
    {% endset %}
    {% set with_baseline %}
        with {{ airlock._paired_shares(node.relation_name, baseline.relation_name, paired) if paired }}
        select paired.column_name, paired.label, edge, p, coalesce(q, 0), usual_median
        from paired
        left join edges
            on paired.season = edges.season and paired.column_name = edges.column_name
            and paired.label in (edges.label, edges.label || ' alone')
        left join usual on paired.season = usual.season and paired.column_name = usual.column_name
        order by 1, 2
    {% endset %}
    {{ return({
        'table': node.name, 'types': types, 'rows': airlock._fetch('select count(*) from %s' % node.relation_name)[0][0],
        'summaries': airlock._fetch(summaries), 'paired': airlock._fetch(with_baseline) if paired else [],
        'alone': airlock._fetch(airlock._own_bars(node.relation_name, alone))}) }}
{% endmacro %}

{# A query for the bars of columns that have no baseline: the commonest categories, each number if there are few, or else
   ranges of a round width. More than `bars` whole numbers span at least `bars`, so their width is whole. #}
{% macro _own_bars(relation, readings, bars=12) %}
    {% set times = readings | items | selectattr(1, 'eq', 'time') | map('first') | list %}
    {% set hour, day = 3600, 86400 %}
    with {{ airlock.profile(relation, readings) }},

    spans as (
        select
            column_name, min(number) as low, max(number) / {{ bars }} - min(number) / {{ bars }} as least_width,
            case when column_name in ({{ airlock.literals([''] + times) }}) then 1 else 0 end as is_time
        from value_counts
        group by column_name
        {#- Other numbers are too large, or too close together, for their ranges to be worked out exactly. #}
        having count(number) > {{ bars }} and max(abs(number)) < 1e300
            and max(number) / 2 - min(number) / 2 > max(abs(number)) / 1e13
    ),

    widths as (
        select
            column_name, low, is_time,
            case
                {%- for seconds in (1, 5, 15, 60, 300, 900, hour, 3 * hour, 6 * hour, 12 * hour,
                                    day, 2 * day, 7 * day, 14 * day, 28 * day, 91 * day, 182 * day) %}
                when is_time = 1 and least_width <= {{ seconds }} then {{ seconds }}
                {%- endfor %}
                when is_time = 1 then ceil(least_width / {{ 365 * day }}) * {{ 365 * day }}
                {%- for step in (1, 2, 5) %}
                when least_width <= {{ step }}.000001 * magnitude then {{ step }} * magnitude
                {%- endfor %}
                else 10 * magnitude
            end as width
        from (select spans.*, power(10, floor(ln(least_width) / ln(10))) as magnitude from spans) as sized
    ),

    {# The billionth keeps 0.3 out of the range that ends there, where division by 0.1 would put it. #}
    ranges as (
        select column_name, width, floor(low / grain + 1e-9) * grain as origin
        from (
            select widths.*, case when is_time = 1 and width > {{ day }} then {{ day }} else width end as grain from widths
        ) as grained
    ),

    grouped as (
        select
            column_name, category, width, sum(n) as n,
            coalesce(origin + floor(number / width - origin / width + 1e-9) * width, number) as bar_start
        from value_counts left join ranges using (column_name)
        where number is not null or category is not null
        group by 1, 2, 3, 5
    )

    select column_name, category, bar_start, width, n
    from (
        select grouped.*, row_number() over (partition by column_name order by n desc, category) as place from grouped
    ) as ranked
    where place <= {{ bars }} or width is not null
    order by column_name, bar_start, place
{% endmacro %}
