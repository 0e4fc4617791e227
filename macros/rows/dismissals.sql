{# A dismissal is a fact about a batch. While the batch keeps its content, no rule and no reader sees its rows. #}

{# If its table has since been renamed or removed, a dismissal goes to the seed that has such a batch.
   A model may have the name of a source that is cut into batches, whose dismissals are not its own. #}
{% macro _dismissals_on(node) %}
    {% set own = [] %}
    {% for dismissal in airlock._decisions('dismissals', node.package_name) if dismissal.table_name == node.name
           or (node.resource_type == 'seed' and 'files' in node.settings
               and not airlock._has_table_named(dismissal.table_name)) %}
        {% do own.append(dismissal) %}
    {% endfor %}
    {% for source in (airlock._manifest().sources.values() if own and node.resource_type == 'model' else [])
           if source.name == node.name and airlock._settings(source).get('batch')
           and 'hold_batch' not in airlock._rules_on(node) | sum(attribute='actions', start=[]) %}
        {{ return([]) }}
    {% endfor %}
    {{ return(own) }}
{% endmacro %}

{# The reason for which someone has accepted that this stays out; none if nobody has. #}
{% macro _dismissal_of(node, batch, content) %}
    {% if 'dismissals' not in node %}
        {% do node.update(dismissals=airlock._dismissals_on(node)) %}
    {% endif %}
    {% for dismissal in node.dismissals if dismissal.batch == batch
           and dismissal.content.split() | select('in', content.split()) | list %}
        {{ return(dismissal.reason or 'none given') }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{# The batches of a table that were dismissed, and have neither changed nor been released since. #}
{% macro _dismissed_batches(node) %}
    {% if 'dismissed' not in node %}
        {% do node.update(dismissals=airlock._dismissals_on(node) if airlock._may_read_tables() else []) %}
        {% if node.dismissals and airlock._compiles_checks() %}
            {{ return([airlock._late_list('dismissed', node)]) }}
        {% endif %}
        {% set names = node.dismissals | map(attribute='batch') | list %}
        {% set waivers = airlock._waivers_on(node) | selectattr('batch', 'in', names) | list if names else [] %}
        {% set rows = airlock._batch_contents(node, waivers | map(attribute='batch')) if waivers else {} %}
        {% set released = waivers | selectattr('content', 'in', rows.values()) | map(attribute='batch') | list %}
        {% do node.update(dismissed=[]) %}
        {% for batch, content in (airlock._contents_to_dismiss(node, names) if names else {}) | dictsort(true)
               if batch not in released and airlock._dismissal_of(node, batch, content) %}
            {% do node.dismissed.append(batch) %}
        {% endfor %}
    {% endif %}
    {{ return(node.dismissed) }}
{% endmacro %}

{# {batch: what a dismissal of it names}. That is a file's checksum, which outlasts a change of contract or model. Any
   other batch has two hashes, and is the same while either is: one of its rows, and one of the files that they are in. #}
{% macro _contents_to_dismiss(node, batches) %}
    {% set contents = dict(airlock._checksums_above(node) | items | selectattr(0, 'in', batches)) %}
    {% set others = batches | reject('in', contents) | list %}
    {% set columns = airlock._column_names(airlock._rows_of(node)) if others else [] %}
    {% if '_batch' in columns %}
        {% set of_files = airlock._hashes(airlock._files_of_batches(node, others)) if '_row_id' in columns else {} %}
        {% for batch, of_rows in airlock._batch_contents(node, others).items() %}
            {% do contents.update({batch: [of_rows, of_files.get(batch)] | select | join(' ')}) %}
        {% endfor %}
    {% endif %}
    {{ return(contents) }}
{% endmacro %}

{% macro _files_of_batches(node, batches) %}
    select distinct {{ airlock._batch_name('_batch') }} as name, files.sha256 as content
    from {{ airlock._as(airlock._rows_of(node), 'counted') }}
    inner join (
        {{ airlock._text_rows(['file', 'sha256'], []) }}
        {% for seed in airlock._loaded_seeds_of(node) %}
        union all select file, sha256 from {{ airlock._beside(seed, 'files') }}
        {% endfor %}
    ) as files on {{ airlock._file_of('counted._row_id') }} = files.file
    where {{ airlock._batch_name('_batch') }} in ({{ airlock.literals(batches) }})
{% endmacro %}

{# {file: SHA-256} for the files that are the batches of a node. #}
{% macro _checksums_above(node) %}
    {% set checksums = {} %}
    {% for seed in airlock._loaded_seeds_of(node) if not seed.settings.get('batch')
           and airlock._beside(seed, 'files').identifier | lower in airlock._relations_beside(airlock._relation_of(seed)) %}
        {% for file, sha256 in airlock._fetch(
               'select file, sha256 from %s where place is not null' % airlock._beside(seed, 'files')) %}
            {% do checksums.update({file: checksums.get(file, '') ~ sha256}) %}
        {% endfor %}
    {% endfor %}
    {{ return(checksums) }}
{% endmacro %}

{# SQL for whether the row `alias` of a node is in a dismissed batch. #}
{% macro _is_dismissed(node, alias) %}
    {{ return(airlock._is_among_batches(alias, airlock._dismissed_batches(node))) }}
{% endmacro %}

{% macro _late_list(what, node) %}
    {{ return('airlock-%s-%s' % (what, local_md5(node.unique_id))) }}
{% endmacro %}
