{# What a dataset's readers have now:
     version, fingerprint  of the delivery that LATEST names, or where there are no files, of the tables
     run_id, tables        the publication that the warehouse holds, and its tables' names
     files                 a query for the files that the version was made from
     gone_version          a version that was delivered, and whose files are no longer there
     rollback              the version that they were put back to, and why
     output                the folder of this target's reports and deliveries
     error                 why that folder cannot be used #}
{% macro _what_readers_have(dataset) %}
    {% set ledger, of_dataset = dataset.ledger, 'dataset = ' ~ airlock.literal(dataset.name or '') %}
    {% set published = airlock._records("select run_id, version, fingerprint from %s where %s and status = 'published' "
        % (ledger.runs, of_dataset) ~ 'order by recorded_at desc limit 1') %}
    {% set last = published | first | default({'run_id': none, 'version': none, 'fingerprint': none}) %}
    {% set tables = airlock._fetch('select table_name, version from (%s) as standing where %s order by 1'
        % (airlock._standing_publications(ledger), of_dataset)) if published else [] %}
    {# A table that comes from another dataset, as after a typo in `publish`, brings that dataset's files along. #}
    {% set names = airlock.literals([''] + dataset.tables | map(attribute='place') | map('lower') | list) %}
    {% set files = airlock._delivered_files(ledger, 'standing.%s or lower(standing.table_name) in (%s)' % (of_dataset, names)) %}
    {% set readers = dict(last, tables=tables | map('first') | list, files=files,
                          gone_version=none, rollback=none, output=none, error=none) %}
    {% if dataset.name and airlock._delivers_files() and airlock._is_plain_name(dataset.name) %}
        {% set in_tables = [last.version, last.fingerprint] if last.version in tables | map('last') else none %}
        {% do readers.update(airlock._what_is_delivered(dataset, in_tables)) %}
    {% endif %}
    {{ return(readers) }}
{% endmacro %}

{# The folder is believed over the ledger: the warehouse may be new, or restored from an older copy. #}
{% macro _what_is_delivered(dataset, in_tables) %}
    {% set reply = airlock._ask_python('look', {'dataset': dataset.name, 'history': airlock._history_of(dataset.ledger, dataset.name),
        'in_tables': in_tables, 'may_publish': not airlock._cannot_publish(dataset)}) %}
    {% if 'error' in reply %}
        {{ return({'error': reply.error}) }}
    {% endif %}
    {% set found = dict(reply.result) %}
    {% set inputs = found.pop('inputs') %}
    {% if inputs is not none %}
        {% set names = ['seed', 'file', 'origin', 'sha256', 'row_count', 'passed', 'live', 'order_key'] %}
        {% set files %}
            select
                seed, file, origin, sha256, order_key
                {%- for name in ('row_count', 'passed', 'live') %}, cast({{ name }} as bigint) as {{ name }}{% endfor %}
            from ({{ airlock._text_rows(names, inputs) }}) as listed
        {% endset %}
        {% do found.update(files=files) %}
    {% endif %}
    {{ return(found) }}
{% endmacro %}
