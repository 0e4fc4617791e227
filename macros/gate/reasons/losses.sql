{# Readers would lose much of what they have. A reason with `limit` can be overruled for one batch, by `airlock release`. #}

{% macro _stop_for_shrunken_files() %}
    {% set query %}
        select files.seed as subject, files.file as item, {{ airlock._loss('files.passed', 'delivered.passed') }} as detail
        from files
        inner join nodes on files.seed = nodes.name and nodes.is_loaded
        inner join delivered on files.seed = delivered.seed and files.file = delivered.file
        where files.origin = 'files' and files.sha256 <> delivered.sha256 and delivered.live > 0
            and {{ airlock._has_shrunk('files.passed', 'delivered.passed') }}
            and files.fate <> case when nodes.mode = 'snapshot' then 'superseded' else 'dismissed' end
            and (nodes.mode <> 'snapshot' or not exists (
                select 1 from files as later
                where later.seed = files.seed and later.fate = 'used' and later.order_key > files.order_key
            ))
            and {{ airlock._is_news('files.file') }}
    {% endset %}
    {{ return({'query': query, 'limit': 'max_shrink', 'sentence':
        '%(subject)s: %(items)s was overwritten, and %(detail)s. Have it sent again, or raise `max_shrink`.'}) }}
{% endmacro %}

{# Beside the snapshot that readers have or, before there is one, the last that passed. #}
{% macro _stop_for_shrunken_snapshots() %}
    {% set query %}
        select seed as subject, file as item, {{ airlock._loss('passed', 'passed_before') }} as detail
        from (
            select
                files.seed, files.file, files.passed, earlier.file as file_before, earlier.passed as passed_before,
                row_number() over (partition by files.seed order by earlier.is_delivered desc, earlier.order_key desc) as nth
            from files
            inner join (
                select seed, file, passed, coalesce(order_key, '') as order_key, 1 as is_delivered from delivered where live > 0
                union all
                select seed, file, passed, order_key, 0 from files
                where fate = 'superseded' and file not in (
                    select batch from quarantine
                    where batch is not null
                        and rule_id in (select rule_id from results where action in ('stop', 'hold_batch'))
                )
            ) as earlier on files.seed = earlier.seed
            where files.fate = 'used' and files.origin = 'files'
        ) as snapshots
        inner join nodes on snapshots.seed = nodes.name and nodes.is_loaded
        where nodes.mode = 'snapshot' and nth = 1 and file <> file_before
            and {{ airlock._has_shrunk('passed', 'passed_before') }}
            and {{ airlock._is_news('file') }} and {{ airlock._is_news('file_before') }}
    {% endset %}
    {{ return({'query': query, 'limit': 'max_shrink', 'sentence':
        '%(subject)s: %(items)s is the new snapshot, and %(detail)s. Have it sent again, remove it, or raise `max_shrink`.'}) }}
{% endmacro %}

{# Where a rule cannot tell which of two rows with one key is the newcomer, it keeps both out. #}
{% macro _stop_for_displaced_files() %}
    {% set query %}
        select files.seed as subject, files.file as item, {{ airlock._loss('files.passed', 'delivered.passed') }} as detail
        from files
        inner join nodes on files.seed = nodes.name and nodes.is_loaded
        inner join delivered on files.seed = delivered.seed and files.file = delivered.file
        where files.sha256 = delivered.sha256 and nodes.mode = 'append' and files.fate <> 'dismissed'
            and {{ airlock._has_shrunk('files.passed', 'delivered.passed') }}
            and exists (select 1 from files as others where others.sha256 not in (select sha256 from delivered))
            and files.file in (
                select file from quarantine
                where file is not null and action in ('set_aside', 'hold_batch')
                    and rule_id in (select node_id from nodes where rule_type = 'unique_key')
            )
            and {{ airlock._is_news('files.file') }}
    {% endset %}
    {{ return({'query': query, 'limit': 'max_shrink', 'sentence':
        '%(subject)s: another file repeats the keys of %(items)s, so that %(detail)s. Remove or mend that other file.'}) }}
{% endmacro %}

{# The least bit of slack, so that 9 of 10 is no more than a tenth less. #}
{% macro _has_shrunk(rows, rows_before) -%}
    {{ rows_before }} - {{ rows }} > nodes.max_shrink * {{ rows_before }} + 0.000001
{%- endmacro %}

{% macro _loss(rows, rows_before) -%}
    {{ airlock._sentence(['', rows, ' of its rows pass, where ', rows_before, ' did before']) }}
{%- endmacro %}

{# Nobody has said that the file may go, and no rule stops the dataset for it already. #}
{% macro _is_news(file) -%}
    {{ file }} not in ({{ airlock.literals([''] + airlock._forgotten_files()) }})
    and {{ file }} not in (select coalesce(file, batch, '') from quarantine where action = 'stop')
{%- endmacro %}
