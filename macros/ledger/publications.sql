{# What the ledger says was published. #}

{# A query for the last publication of each table, in any dataset, that has not been retired since. #}
{% macro _standing_publications(ledger) %}
    select * from (
        select publications.*, row_number() over (partition by lower(table_name) order by recorded_at desc, state) as nth
        from {{ ledger.publications }} as publications
    ) as numbered
    where nth = 1 and state = 'published'
{% endmacro %}

{# A query for what now has these names in the published schema: its `name`, its `kind`, and whether it `is_own`:
   a table that Airlock published, and that still has those columns. Format 1 did not record the columns. #}
{% macro _occupants(ledger, names) %}
    {% set kinds = airlock._published_relations() %}
    {% set rows = [] %}
    {% for name in names if name | lower in kinds %}
        {% set kind = kinds[name | lower] %}
        {% set columns = airlock._column_names(airlock._published(name)) if kind == 'table' else [] %}
        {% do rows.append([name, kind, tojson(columns)]) %}
    {% endfor %}
    select
        places.name,
        places.kind,
        places.kind = 'own' or (
            places.kind = 'table'
            and standing.table_name is not null
            and coalesce(standing.column_names, places.column_names) = places.column_names
        ) as is_own
    from ({{ airlock._text_rows(['name', 'kind', 'column_names'], rows) }}) as places
    left join ({{ airlock._standing_publications(ledger) }}) as standing on lower(places.name) = lower(standing.table_name)
{% endmacro %}

{# A query for the files of the publications that meet `condition`, a test on `standing`. Format 1 recorded only
   whether a batch was held. #}
{% macro _delivered_files(ledger, condition) %}
    {% set all_or_none = 'case when batches.is_held then 0 else inputs.row_count end' %}
    select
        inputs.seed, inputs.file, inputs.origin, inputs.sha256, inputs.row_count,
        coalesce(files.passed, {{ all_or_none }}) as passed,
        coalesce(files.live, {{ all_or_none }}) as live,
        files.order_key, files.profile, files.fate
    from {{ ledger.inputs }} as inputs
    left join {{ ledger.files }} as files
        on inputs.run_id = files.run_id and inputs.dataset = files.dataset
        and inputs.seed = files.seed and inputs.file = files.file
    left join {{ ledger.batches }} as batches
        on inputs.run_id = batches.run_id and inputs.dataset = batches.dataset
        and inputs.seed = batches.table_name and inputs.file = batches.batch
    where exists (
        select 1 from ({{ airlock._standing_publications(ledger) }}) as standing
        where standing.run_id = inputs.run_id and standing.dataset = inputs.dataset and ({{ condition }})
    )
{% endmacro %}

{# Each version that a dataset's readers have had, and since when. The oldest is first. #}
{% macro _history_of(ledger, dataset_name) %}
    {% set history %}
        select version, {{ airlock._text('recorded_at') }}
        from (
            select version, recorded_at, lag(version) over (order by recorded_at) as parent
            from (
                select dataset, version, recorded_at from {{ ledger.runs }} where status = 'published'
                union all
                select dataset, version, recorded_at from {{ ledger.interventions }}
            ) as moves
            where dataset = {{ airlock.literal(dataset_name) }} and version is not null
        ) as with_parents
        where version <> coalesce(parent, '')
        order by recorded_at
    {% endset %}
    {{ return(airlock._fetch(history)) }}
{% endmacro %}
