{# What the loader is told of a seed. #}

{% macro _load_request(seed) %}
    {% set columns = [] %}
    {% for column in seed.columns.values() %}
        {% do columns.append({'name': column.name, 'data_type': column.data_type, 'settings': airlock._settings(column)}) %}
    {% endfor %}
    {% set other_files, rules, dismissals = airlock._other_files(), airlock._rules_on(seed), airlock._dismissals_on(seed) %}
    {{ return({
        'database': seed.database,
        'schema_name': seed.schema,
        'name': seed.alias,
        'settings': seed.settings,
        'columns': columns,
        'contract_path': (seed.patch_path or seed.original_file_path).split('://') | last,
        'own_file': airlock._path_of(seed),
        'other_files': (other_files[seed.name] or []) if seed.name in other_files else none,
        'are_its_usual_files': seed.name in (airlock._experiment() or {}).get('with_usual_files', []),
        'rival_files': airlock._files_of_other_seeds(seed),
        'key_actions': rules | selectattr('settings.key') | map(attribute='on_fail') | list,
        'unique': rules | map(attribute='settings.key') | select | first | default([]) | map('lower') | list,
        'dismissed': zip(dismissals | map(attribute='batch'), dismissals | map(attribute='content')) | map('list') | list,
        'taught_until': rules | selectattr('settings.taught_until') | map(attribute='settings.taught_until') | list,
    }) }}
{% endmacro %}

{# By the ledger, the files of a seed that readers have rows of, and those that were left out as copies. #}
{% macro _delivered_of(seed) %}
    {% set ledger = airlock._ledger_if_any(needing='files') %}
    {% if not ledger %}
        {{ return([]) }}
    {% endif %}
    {% set query %}
        select distinct file, sha256, profile, case when fate = 'copy' then 1 else 0 end as is_copy
        from ({{ airlock._delivered_files(ledger, '1 = 1') }}) as delivered
        where seed = {{ airlock.literal(seed.name) }} and (passed > 0 or fate = 'copy')
    {% endset %}
    {{ return(airlock._records(query)) }}
{% endmacro %}
