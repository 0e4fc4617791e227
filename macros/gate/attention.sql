{# What someone has to act on, though it may not stop the dataset. It decides the exit code. #}

{# A retry answers for the whole of the build that it completes. #}
{% macro _leaves_something_open(dataset) %}
    {% set failures, files = dataset.failures, dataset.passed_over %}
    {% if airlock._is_retry() and dataset.name %}
        {% set failures = failures + airlock._failure_counts(
            dataset, dataset.ledger.quarantine_open, 'dataset = ' ~ airlock.literal(dataset.name)) %}
        {% set loaded = dataset.nodes | selectattr('was_loaded') | map(attribute='name') | list %}
        {% set earlier = airlock._last_real_report(dataset.ledger, dataset.name).get('passed_over', []) %}
        {% set files = files + earlier | rejectattr('table_name', 'in', loaded) | list %}
    {% endif %}
    {{ return(failures | selectattr('needs_attention') | list
        or files | rejectattr('is_harmless') | rejectattr('dismissal') | list) }}
{% endmacro %}

{# The rows of quarantine that meet `condition`, counted by rule and place. A file that never came is not routine, even
   where held batches are. #}
{% macro _failure_counts(dataset, quarantine, condition) %}
    {% set on_arrival = dataset.rules | selectattr('rule_type', 'eq', 'arrives') | map(attribute='unique_id') | list %}
    {% set is_missing = "action = 'hold_batch' and rule_id in (%s)" % airlock.literals([''] + on_arrival) %}
    {% set grave = ['stop'] + (['hold_batch'] if airlock._dataset_setting(dataset, 'held') == 'fail' else []) %}
    {% set query %}
        select
            rule_id, rule, table_name, action, batch, file, column_name, is_cause,
            min(reason) as reason,
            count(*) as failures,
            is_cause and action in ('stop', 'hold_batch', 'set_aside', 'warn') as is_open,
            {{ is_missing }} as is_missing,
            is_cause and (action in ({{ airlock.literals(grave) }}) or ({{ is_missing }})) as needs_attention
        from {{ quarantine }}
        where {{ condition }}
        group by rule_id, rule, table_name, action, batch, file, column_name, is_cause
        order by rule_id, action, batch, file, column_name
    {% endset %}
    {{ return(airlock._records(query)) }}
{% endmacro %}

{# The `files` that this run loaded, the loader's `remarks` on them, and what it `passed_over`. Unless that is harmless,
   someone must remove or dismiss it. #}
{% macro _inboxes(dataset) %}
    {% set found = {'files': [], 'remarks': [], 'passed_over': []} %}
    {% for seed in dataset.nodes | selectattr('was_loaded') %}
        {% set name, loaded = airlock.literal(seed.name), airlock._beside(seed, 'files') %}
        {% set files %}
            select seen.*, skipped, stamp
            from (select * from {{ dataset.ledger.files }} where {{ dataset.ledger.here }} and seed = {{ name }}) as seen
            inner join {{ loaded }} as loaded on seen.file = loaded.file
            order by seen.file
        {% endset %}
        {% set remarks %}
            select
                {{ name }} as table_name, remarks.file as batch, kind, column_name, message, remedy,
                coalesce(loaded.sha256, 'none') as content
            from {{ airlock._beside(seed, 'findings') }} as remarks
            left join {{ loaded }} as loaded on remarks.file = loaded.file
            order by remarks.file, line, message
        {% endset %}
        {% do found.files.extend(airlock._records(files)) %}
        {% for remark in airlock._records(remarks) %}
            {% do found.remarks.append(remark) %}
            {% if remark.kind in ('copy', 'partial', 'repeat', 'abandoned', 'unmatched') %}
                {% set is_harmless = remark.kind in ('copy', 'partial') %}
                {% set dismissal = airlock._dismissal_of(seed, remark.batch, remark.content) %}
                {% do found.passed_over.append(dict(remark, is_harmless=is_harmless, dismissal=dismissal)) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}
