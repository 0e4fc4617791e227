{# Each loaded file, with its fate and how many of its rows `passed` their rules and are `live` in the dataset. It reads
   this run's quarantine, and so is recorded after it. #}
{% macro _recording_files(dataset) %}
    {% set statements = [] %}
    {% for seed in dataset.nodes | selectattr('was_loaded') %}
        {% do statements.append('insert into %s select %s, seen.* from (%s) as seen'
            % (dataset.ledger.files, dataset.ledger.stamp, airlock._files_seen(dataset, seed))) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}

{% macro _files_seen(dataset, seed) %}
    select
        {{ airlock._text(airlock.literal(seed.name)) }} as seed, file, origin, sha256, row_count, fate,
        case when is_held or failed > row_count then 0 else row_count - failed end as passed,
        case when fate <> 'used' or lost > row_count then 0 else row_count - lost end as live,
        order_key, period, profile
    from ({{ airlock._file_fates(dataset, seed) }}) as fates
{% endmacro %}

{% macro _file_fates(dataset, seed) %}
    {% set tables = [] %}
    {% for node in dataset.nodes if (node.guards or node.dismissals) and seed.unique_id in airlock._lineage([node.unique_id]) %}
        {% do tables.append(node.name) %}
    {% endfor %}
    {% set kept_out %}
        from {{ dataset.ledger.quarantine }}
        where {{ dataset.ledger.here }} and table_name in ({{ airlock.literals([''] + tables) }})
            and action in ('set_aside', 'hold_batch', 'dismissed')
    {% endset %}
    select
        files.*,
        coalesce(losses.failed, 0) as failed,
        coalesce(losses.lost, 0) as lost,
        holds.batch is not null as is_held,
        case
            when files.place is null then 'copy'
            when holds.batch is not null then holds.fate
            when files.file in ({{ airlock.literals([''] + seed.superseded) }}) then 'superseded'
            else 'used'
        end as fate
    from {{ airlock._beside(seed, 'files') }} as files
    left join (
        select batch, max(case when action = 'dismissed' then 'dismissed' else 'held' end) as fate
        {{ kept_out }} and action <> 'set_aside'
        group by batch
    ) as holds on files.file = holds.batch
    left join (
        select file, count(distinct case when has_failed then line end) as failed, count(distinct line) as lost
        from (
            select file, line, true as has_failed {{ kept_out }}
            {% if airlock._mode_of(seed) == 'upsert' %}
            union all
            select _batch, {{ airlock._line_of('_row_id') }}, false from {{ seed.relation_name }} as counted
            where {{ airlock._kept_out_in_this_run(seed, 'counted').superseded }}
            {% endif %}
        ) as lost_rows
        group by file
    ) as losses on files.file = losses.file
{% endmacro %}
