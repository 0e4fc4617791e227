{# Readers never lose more than `max_shrink` of a file, or of a table, unless someone meant it. The gate's `losses` is a
   query for each published table's `name`, the rows that readers `had`, those that would be `lost`, `how` they were matched,
   and the `fingerprint` of what readers have, so that a waiver accepts one loss and not the next of that size.
   Its `overwritten` is a query such as `_overwritten_files`. #}
{% macro _stop_for_lost_rows(gate) %}
    {% set of_a_file = airlock._sentence(['', 'passed_now', ' of its rows pass, where ', 'passed', ' did before']) %}
    {% set of_its_keys = airlock._sentence(
        ['', 'cast(round(100 * lost_share) as integer)', '% of its rows are gone, going by ', 'lost_by']) %}
    {% set at_most = airlock._sentence(['a sample shows that up to ', 'cast(round(100 * most_lost) as integer)',
        '% of its rows may be gone, going by ', 'lost_by']) %}
    {% set unsought = airlock.literal('Airlock has no record by which to look for its earlier rows') %}
    {% set of_a_table = airlock._sentence(['', 'lost', ' of the ', 'had', ' rows that readers have would be gone', 'how']) %}
    {% set over_all = 'lost > had * (coalesce(share_meant, 0) + nodes.max_shrink) + ' ~ airlock._slack() %}
    {% call airlock._reason(gate, '%(subject)s: %(detail)s. Have the data put right, or if such losses are routine, '
        ~ 'raise `max_shrink` on %(subject)s.', when='dataset', in_check=true, limit='max_shrink', terms='terms') %}
        with had_files as ({{ airlock._files_to_keep() }}),

        overwritten as ({{ gate.overwritten }}),

        file_losses as ({{ airlock._file_losses() }}),

        allowances as ({{ airlock._allowances(gate.dataset) }}),

        {# A table with most of a seed's rows gives the count that a sample of an overwritten file could not. #}
        compared as (
            select tables.*, share_meant, share_doubted, doubted_file,
                case when 2 * had >= doubted_among then doubted_seed end as counted_seed
            from ({{ gate.losses }}) as tables
            left join allowances on tables.name = allowances.table_name
        )

        select
            seed as subject,
            successor as item,
            successor || change || case
                when has_fewer = 1 then {{ of_a_file }}
                when lost_by = '' then {{ unsought }}
                when has_others = 1 then {{ of_its_keys }}
                else {{ at_most }}
            end as detail,
            {{ of_a_file }} as terms
        from file_losses
        where (
                has_fewer + has_others > 0
                {% if gate.conditions.publishing and not gate.is_check %}
                or (is_doubted = 1 and seed not in (select coalesce(counted_seed, '') from compared))
                {% endif %}
            )
            and is_meant = 0 and successor not in ({{ airlock._stopping_files() }})
            and file not in ({{ airlock._stopping_files() }})
        union all
        select
            tables.name,
            tables.name,
            case when {{ over_all }} then '' else doubted_file || ' was overwritten, and ' end || {{ of_a_table }},
            {{ airlock._sentence(['', 'tables.name', ' ', 'lost', ' of ', 'fingerprint']) }}
        from compared as tables
        inner join nodes on tables.name = nodes.name and nodes.is_published and nodes.max_shrink < 1
        where {{ over_all }} or (counted_seed is not null
            and lost > had * (share_meant + nodes.max_shrink * share_doubted) + {{ airlock._slack() }})
    {% endcall %}
{% endmacro %}

{# So that 9 of 10 is no more than a tenth less. #}
{% macro _slack() %}0.000001{% endmacro %}

{% macro _stopping_files() %}select coalesce(file, batch, '') from quarantine where action = 'stop'{% endmacro %}

{# For each file of these seeds that took the name of a delivered one, the share of that one's rows which is gone, and the
   share that has moved to new files. A long file has only a sample, and may have lost up to `most_lost`. #}
{% macro _overwritten_files(seeds) %}
    select '' as seed, '' as file, 0.0 as lost_share, 0.0 as moved_share, '' as lost_by, 0.0 as most_lost
    {% for seed in seeds %}
    union all
    select {{ airlock.literal(seed.name) }}, file, lost_share, moved_share, lost_by, most_lost
    from {{ airlock._beside(seed, 'files') }}
    where most_lost + moved_share > 0
    {% endfor %}
{% endmacro %}

{# The files that readers have rows of. Until they have a snapshot, the last one that passed stands in. #}
{% macro _files_to_keep() %}
    select seed, file, origin, sha256, row_count, passed, live, coalesce(order_key, '') as order_key
    from delivered
    where live > 0
    union
    select seed, file, origin, sha256, row_count, passed, passed, order_key
    from (
        select files.*, row_number() over (partition by seed order by order_key desc) as nth
        from files
        where fate = 'superseded'
            and seed in (select name from nodes where mode = 'snapshot')
            and seed not in (select seed from delivered where live > 0)
            and file not in (
                select batch from quarantine
                where batch is not null and rule_id in (select rule_id from results where action in ('stop', 'hold_batch'))
            )
    ) as older_snapshots
    where nth = 1
{% endmacro %}

{# Each of those beside its `successor`: a later snapshot, or else the file with its name, or else with its content.
   One that has none is for gate/reasons/files.sql. #}
{% macro _file_losses() %}
    {% set forgotten = airlock.literals([''] + airlock._forgotten_files()) %}
    {% set is_snapshot = "nodes.mode = 'snapshot' and files.fate = 'used'" %}
    select
        seed, file, live, passed, successor, passed_now, newly_dismissed, lost_share, most_lost, lost_by,
        case
            when is_unchanged = 1 then ' is unchanged, but '
            when successor = file then ' was overwritten, and '
            else ' is the new snapshot, and '
        end as change,
        case
            when passed - passed_now - newly_dismissed > max_shrink * passed + {{ airlock._slack() }} then 1 else 0
        end as has_fewer,
        case
            when lost_share * row_count - (row_count - passed) > max_shrink * passed + {{ airlock._slack() }} then 1 else 0
        end as has_others,
        case
            when most_lost * row_count - (row_count - passed) > max_shrink * passed + {{ airlock._slack() }} then 1 else 0
        end as is_doubted,
        case
            when file in ({{ forgotten }}) or successor in ({{ forgotten }}) or (successor = file and fate = 'dismissed') then 1
            else 0
        end as is_meant
    from (
        select
            had.seed, had.file, had.live, had.passed, had.row_count, nodes.max_shrink, lost_by, most_lost,
            {# Rows that have moved may be in a file that stays out. #}
            lost_share + case
                when had.seed in (select seed from files where fate in ('held', 'dismissed')) then moved_share else 0
            end as lost_share,
            files.file as successor, files.passed as passed_now, files.fate,
            case when files.sha256 = had.sha256 then 1 else 0 end as is_unchanged,
            case
                when files.file = had.file and dismissed.row_count > had.row_count - had.passed
                    then dismissed.row_count - (had.row_count - had.passed)
                else 0
            end as newly_dismissed,
            row_number() over (
                partition by had.seed, had.file
                order by
                    case
                        when {{ is_snapshot }} and files.order_key > had.order_key then 1
                        when files.file = had.file then 2
                        when files.sha256 = had.sha256 then 3
                        else 4
                    end,
                    files.passed desc
            ) as nth
        from had_files as had
        left join nodes on had.seed = nodes.name and nodes.is_loaded
        left join files on had.seed = files.seed and files.origin = 'files'
            and (files.file = had.file or files.sha256 = had.sha256 or ({{ is_snapshot }}))
        left join overwritten on had.seed = overwritten.seed and had.file = overwritten.file
        left join (
            select file, count(distinct line) as row_count from quarantine where action = 'dismissed' group by file
        ) as dismissed on had.file = dismissed.file
    ) as pairs
    where nth = 1
{% endmacro %}

{# What its files say of a table's loss. The `share_meant` came from files whose loss was accepted, or stops the dataset
   by itself. A `doubted_file` may have lost too many rows, for all that its sample shows. The smallest sets the limit. #}
{% macro _allowances(dataset) %}
    {% set lineage = [] %}
    {% for table in dataset.tables %}
        {% for seed in airlock._loaded_seeds_of(table) %}
            {% do lineage.append([table.name, seed.name]) %}
        {% endfor %}
    {% endfor %}
    {% set double = airlock._type('double') %}
    select
        table_name,
        sum(meant) / cast(sum(live) as {{ double }}) as share_meant,
        min(doubted_file) as doubted_file,
        min(case when doubted_file is not null then shares.seed end) as doubted_seed,
        min(doubted_rows / cast(live as {{ double }})) as share_doubted,
        min(case when doubted_file is not null then live end) as doubted_among
    from ({{ airlock._text_rows(['table_name', 'seed'], lineage) }}) as lineage
    cross join (
        select
            seed,
            sum(live) as live,
            sum(case when is_settled = 1 then live else newly_dismissed end) as meant,
            min(case when is_doubted > is_settled then file end) as doubted_file,
            min(case when is_doubted > is_settled then passed end) as doubted_rows
        from (
            select
                file_losses.*,
                case when is_meant + has_fewer + has_others > 0 or gone.file is not null then 1 else 0 end as is_settled
            from file_losses
            left join (
                select seed, file from ({{ airlock._files_that_would_leave() }}) as leaving
                union
                select seed, file from ({{ airlock._files_of_renamed_seeds() }}) as renamed
            ) as gone on file_losses.seed = gone.seed and file_losses.file = gone.file
        ) as marked
        group by seed
    ) as shares
    where shares.seed = lineage.seed or shares.seed not in (select name from nodes)
    group by table_name
{% endmacro %}
