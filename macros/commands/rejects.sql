{# What `airlock rejects` writes: the open failures of a dataset, and how its seeds are loaded. #}
{% macro _rejects(dataset_name, batches) %}
    {% set dataset, ledger = airlock._dataset_named(dataset_name), airlock._ledger_if_any() %}
    {% set found = {'seeds': [], 'seeds_of': {}, 'failures': []} %}
    {% if not ledger %}
        {% do airlock._refuse('%s has not been built.' % dataset_name) %}
    {% endif %}
    {% set known = airlock._fetch('select distinct batch, file from %s where dataset = %s'
        % (ledger.quarantine_open, airlock.literal(dataset_name))) if batches else [] %}
    {% set names = (known | map('first') | list + known | map('last') | list) | select | unique(case_sensitive=true) | sort %}
    {% for batch in batches if batch not in names %}
        {% do airlock._refuse('%s has no open failure in %s. It has some in: %s.'
            % (dataset_name, batch, airlock._some(names, 10) if names else 'nothing')) %}
    {% endfor %}
    {% set on_files = dataset.rules | selectattr('settings.returns', 'in', ['files', 'measurements', 'columns']) %}
    {% set query %}
        select
            run_id, table_name, coalesce(file, batch) as file, line, action, reason,
            rule_id not in ({{ airlock.literals([''] + on_files | map(attribute='unique_id') | list) }}) as is_row,
            row_json
        from {{ ledger.quarantine_open }}
        where dataset = {{ airlock.literal(dataset_name) }} and is_cause
            {% if batches %}
            and (batch in ({{ airlock.literals(batches) }}) or file in ({{ airlock.literals(batches) }}))
            {% endif %}
    {% endset %}
    {% do found.update(failures=airlock._records(query)) %}
    {% for node in dataset.nodes %}
        {% do found.seeds_of.update({node.name: airlock._loaded_seeds_of(node) | map(attribute='alias') | list}) %}
        {% do found.seeds.extend([airlock._load_request(node)] if node.is_loaded else []) %}
    {% endfor %}
    {% set runs = found.failures | map(attribute='run_id') | unique | list %}
    {% set has_files = airlock._ledger_if_any(needing='files') %}
    {% do found.update(checksums=airlock._fetch('select distinct run_id, file, sha256 from %s where run_id in (%s)'
        % (ledger.files, airlock.literals([''] + runs))) if has_files else []) %}
    {{ return(found) }}
{% endmacro %}
