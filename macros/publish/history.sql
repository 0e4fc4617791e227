{# What readers have now: its version, tables and batches, and the files last taken from each seed's `files`. #}
{% macro _last_publication(dataset) %}
    {% set previous = {'version': none, 'fingerprint': none, 'tables': [], 'batches': {}, 'files': {}, 'problems': []} %}
    {% set of_dataset = 'dataset = ' ~ airlock.literal(dataset.name) %}
    {% set runs = airlock._records(
        "select run_id, version, fingerprint, report from %s where %s and status = 'published' order by recorded_at desc limit 1"
        % (airlock.audit_table('runs'), of_dataset)) %}
    {% if runs %}
        {% set batches = airlock._fetch('select batch from %s where %s and run_id = %s and not is_held'
            % (airlock.audit_table('batches'), of_dataset, airlock.literal(runs[0].run_id))) %}
        {% do previous.update({'version': runs[0].version, 'fingerprint': runs[0].fingerprint,
            'tables': fromjson(runs[0].report).tables | map(attribute='name') | list,
            'batches': dict.fromkeys(batches | map('first'))}) %}
        {% set query %}
            select seed, file, sha256, row_count from (
                select seed, file, sha256, row_count, origin, recorded_at, max(recorded_at) over (partition by seed) as last_at
                from {{ airlock.audit_table('inputs') }}
                where {{ of_dataset }} and origin <> 'airlock_files'
            ) as inputs
            where recorded_at = last_at and origin = 'files'
            order by file
        {% endset %}
        {% for seed, file, sha256, rows in airlock._fetch(query) %}
            {% do previous.files.setdefault(seed, {}).update({file: {'sha256': sha256, 'rows': rows}}) %}
        {% endfor %}
    {% elif dataset.name and airlock._delivers_files() and airlock._is_plain_name(dataset.name) %}
        {% do airlock._recall_from_delivery(dataset, previous) %}
    {% endif %}
    {{ return(previous) }}
{% endmacro %}

{# A new warehouse knows nothing of what the delivery folder still serves. #}
{% macro _recall_from_delivery(dataset, previous) %}
    {% set latest = airlock._ask_plugin('latest', {'dataset': dataset.name}) %}
    {% if 'error' in latest %}
        {% do previous.problems.append('the last delivery cannot be read: %s. Restore it, or remove LATEST.' % latest.error) %}
    {% elif latest.result %}
        {% do previous.update({'version': latest.result.version, 'fingerprint': latest.result.fingerprint}) %}
        {% for input in latest.result.inputs if input.origin == 'files' %}
            {% do previous.files.setdefault(input.seed, {}).update({input.file: input}) %}
        {% endfor %}
    {% endif %}
{% endmacro %}

{% macro _record_publication(dataset, report) %}
    {% set inputs = [] %}
    {% for file in report.files %}
        {% do inputs.append([file.seed, file.file, file.origin, file.sha256, file.row_count]) %}
    {% endfor %}
    {% do airlock._append('inputs', dataset, inputs) %}
{% endmacro %}
