{# What the page's charts are drawn from. `dbt_airlock.pages.profiles` has the same shape as types. #}
{% macro _chart_data(dataset, report, ledger, of_run) %}
    {% set column_failures %}
        select column_name, count(*) from {{ ledger.quarantine }}
        where {{ of_run }} and column_name is not null and action not in ('tolerated', 'superseded')
        group by 1
    {% endset %}
    {% set banded = report.rules | selectattr('type', 'eq', 'as_usual') | map(attribute='id') | list %}
    {% set bands %}
        select rule, column_name, measure, cast(label as integer), batch, measured, min_allowed, max_allowed, outcome
        from {{ ledger.measurements }}
        where {{ of_run }} and outcome <> 'not_judged' and rule_id in ({{ airlock.literals([''] + banded) }})
    {% endset %}
    {{ return({'profiles': airlock._page_profiles(dataset, report),
               'column_failures': airlock._fetch(column_failures), 'bands': airlock._fetch(bands)}) }}
{% endmacro %}

{# The columns of the tables that are judged against a baseline; else of the largest published table; else, if
   the run stopped before it, of the last that a rule failed on. #}
{% macro _page_profiles(dataset, report) %}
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
        {% do profiles.append(airlock._page_profile(dataset.by_id[id], baseline)) %}
    {% endfor %}
    {{ return(profiles) }}
{% endmacro %}

{% macro _page_profile(node, baseline, most_columns=60, bars=12) %}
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
    {% set with_baseline %}
        with {{ airlock._paired_shares(node.relation_name, baseline.relation_name, paired) if paired }}
        select paired.column_name, paired.label, edge, p, q
        from paired
        left join edges
            on paired.season = edges.season and paired.column_name = edges.column_name
            and paired.label in (edges.label, edges.label || ' alone')
        order by 1, 2
    {% endset %}
    {% set on_its_own %}
        with {{ airlock.profile(node.relation_name, alone) }},

        grouped as (
            select
                column_name, category, max(present) as present, cast(sum(n) as {{ airlock._type('double') }}) as n,
                case
                    when number = maximum and maximum > minimum then {{ bars - 1 }}
                    else coalesce(floor({{ bars }} * (number - minimum) / nullif(maximum - minimum, 0)), 0)
                end as bar,
                max(minimum) as low, max(maximum) as high
            from value_counts inner join summaries using (season, column_name)
            where number is not null or category is not null
            group by 1, 2, 5
        )

        select column_name, category, cast(bar as integer), n / present, low, high, kinds
        from (
            select
                grouped.*,
                row_number() over (partition by column_name order by n desc, category) as place,
                count(*) over (partition by column_name) as kinds
            from grouped
        ) as ranked
        where place <= {{ bars }}
        order by column_name, bar, place
    {% endset %}
    {{ return({'table': node.name, 'types': types, 'bars': bars,
               'paired': airlock._fetch(with_baseline) if paired else [], 'alone': airlock._fetch(on_its_own)}) }}
{% endmacro %}
