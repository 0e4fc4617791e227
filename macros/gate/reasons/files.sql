{# Files that could pass unseen, or that would leave production. #}

{% macro _stop_for_unguarded_seeds(gate) %}
    {% call airlock._reason(gate,
        '%(subject)s lacks airlock.%(detail)s, so a bad file could pass unseen. Add it to its data_tests.',
        when='dataset') %}
        select seeds.name as subject, null as item, needed.rule_type as detail
        from nodes as seeds
        cross join (select 'matches_header' as rule_type union all select 'parses') as needed
        left join nodes as rules on seeds.node_id = rules.subject_id and needed.rule_type = rules.rule_type
        where seeds.is_loaded and rules.node_id is null
    {% endcall %}
{% endmacro %}

{% macro _stop_for_stock_seeds(gate) %}
    {% call airlock._reason(gate, '%(subject)s ' ~ airlock._shim_message() | replace('%', '%%'), when='dataset') %}
        select nodes.name as subject, null as item, null as detail
        from nodes
        inner join builds on nodes.node_id = builds.node_id
        where nodes.is_loaded and builds.status = 'success' and not builds.was_loaded
    {% endcall %}
{% endmacro %}

{# Tidying an inbox must not shrink production. Nor must a seed's new name. #}
{% macro _stop_for_gone_files(gate) %}
    {% call airlock._reason(gate, '%(subject)s: the last delivery took %(items)s, now gone. Put that back, or if this is '
        ~ 'meant, build once with --vars \'{"airlock_forget_files": %(all_items)s}\'.', when='dataset') %}
        select seed as subject, file as item, null as detail
        from ({{ airlock._files_that_would_leave() }}) as leaving
        where seed in (select seed from files where origin <> 'airlock_files')
        {% if gate.conditions.publishing %}
        union all
        select seed, file, null from ({{ airlock._files_of_renamed_seeds() }}) as renamed
        {% endif %}
    {% endcall %}
{% endmacro %}

{# Nor must a trial that was not marked as one. #}
{% macro _stop_for_replaced_files(gate) %}
    {% call airlock._reason(gate,
        '%(subject)s: the files of airlock_files would replace the delivered %(items)s. To try them, add the var '
        ~ '`airlock_check_only: true`. If this is meant, add `airlock_forget_files: %(all_items)s`.',
        when='publishing') %}
        select seed as subject, file as item, null as detail
        from ({{ airlock._files_that_would_leave() }}) as leaving
        where seed in (select seed from files where origin = 'airlock_files')
    {% endcall %}
{% endmacro %}

{# Under a seed's new name, its files are known by their content. #}
{% macro _files_of_renamed_seeds() %}
    select seed, file
    from delivered
    where origin = 'files'
        and seed not in (select name from nodes)
        and exists (select 1 from files where files.seed not in (select seed from delivered))
        and live > 0 and sha256 not in (select sha256 from files)
        and file not in ({{ airlock.literals([''] + airlock._forgotten_files()) }})
{% endmacro %}

{# The files that readers have rows of, and that this run lacks. Only a file in its usual place may be renamed, be sent
   again with other content, or give way to a later snapshot. #}
{% macro _files_that_would_leave() %}
    select delivered.seed, delivered.file
    from delivered
    inner join nodes on delivered.seed = nodes.name and nodes.is_loaded
    where (delivered.origin = 'files' or (delivered.origin = 'airlock_files' and nodes.has_files))
        and delivered.live > 0
        and delivered.file not in ({{ airlock.literals([''] + airlock._forgotten_files()) }})
        and not exists (
            select 1 from files
            where delivered.seed = files.seed and delivered.file = files.file and delivered.sha256 = files.sha256
        )
        and not exists (
            select 1 from files
            where delivered.seed = files.seed and delivered.origin = 'files' and files.origin = 'files'
                and delivered.file = files.file
        )
        and not exists (
            select 1 from ({{ airlock._possible_renames() }}) as renamed
            where delivered.seed = renamed.seed and delivered.origin = 'files' and delivered.sha256 = renamed.sha256
        )
        and not (nodes.mode = 'snapshot' and exists (
            select 1 from ({{ airlock._new_snapshots() }}) as later
            where delivered.seed = later.seed and (later.period is null or later.order_key > coalesce(delivered.order_key, ''))
        ))
{% endmacro %}

{# A file that the last delivery took under its own name is no other file's new name, unless it is the snapshot. #}
{% macro _possible_renames() %}
    select files.seed, files.sha256
    from files
    inner join nodes on files.seed = nodes.name and nodes.is_loaded
    left join delivered as known on files.seed = known.seed and files.file = known.file and files.sha256 = known.sha256
    where files.origin = 'files' and (coalesce(known.passed, 0) = 0 or (nodes.mode = 'snapshot' and files.fate = 'used'))
{% endmacro %}

{# The snapshot that is to be the table, unless the last delivery had already found a later one. #}
{% macro _new_snapshots() %}
    select files.seed, files.period, files.order_key
    from files
    left join delivered as known on files.seed = known.seed and files.file = known.file and files.sha256 = known.sha256
    where files.fate = 'used' and files.origin = 'files' and coalesce(known.passed, 0) = 0
{% endmacro %}
