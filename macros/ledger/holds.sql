{# The batches that this run's rules hold. Each has a hash of its `rows` for a waiver to name, a `content` for a
   dismissal to name, and its `dismissal` if it has one. Each table is told which of its batches are `dismissed`. #}
{% macro _holds(dataset, results) %}
    {% set held = {} %}
    {% for rule, result in zip(dataset.rules, results) if 'hold_batch' in result.counts and result.status != 'error' %}
        {% set action = airlock._recorded_action(rule, dataset.by_id[rule.subject_id], ['_batch']) %}
        {% set batches = airlock._fetch("select distinct %s from %s as failure where %s = 'hold_batch'"
            % (airlock._batch_name('failure._batch'), rule.relation_name, action)) %}
        {% do held.setdefault(rule.subject_id, {}).update(dict.fromkeys(batches | map('first'))) %}
    {% endfor %}

    {% set holds = [] %}
    {% for id, batches in held.items() if batches %}
        {% set node = dataset.by_id[id] %}
        {% set rows = {} if node.is_unreadable else airlock._batch_contents(node, batches) %}
        {% set checksums = airlock._checksums_above(node) %}
        {% for batch in batches | sort(case_sensitive=true) %}
            {% set hold = {'table_name': node.name, 'batch': batch, 'rows': rows.get(batch),
                           'content': checksums.get(batch) or rows.get(batch) or 'none'} %}
            {% do holds.append(dict(hold, dismissal=airlock._dismissal_of(dataset, hold))) %}
            {% do node.dismissed.extend([batch] if holds[-1].dismissal else []) %}
        {% endfor %}
    {% endfor %}
    {{ return(holds) }}
{% endmacro %}

{# {file: SHA-256} for the files that are the batches of a node. Unlike its rows, that outlasts a change of contract. #}
{% macro _checksums_above(node) %}
    {% set checksums = {} %}
    {% for seed in airlock._loaded_seeds_of(node) if not seed.settings.get('batch')
           and airlock._beside(seed, 'files').identifier | lower in airlock._relations_beside(airlock._relation_of(seed)) %}
        {% for file, sha256 in airlock._fetch('select file, sha256 from %s' % airlock._beside(seed, 'files')) %}
            {% do checksums.update({file: checksums.get(file, '') ~ sha256}) %}
        {% endfor %}
    {% endfor %}
    {{ return(checksums) }}
{% endmacro %}

{# The reason for which someone has accepted that this stays out; none if nobody has. #}
{% macro _dismissal_of(dataset, hold) %}
    {% if 'dismissals' not in dataset %}
        {% do dataset.update(dismissals={}) %}
        {% for row in airlock._decisions_on(dataset, 'dismissals') %}
            {% do dataset.dismissals.update({(row.table_name, row.batch, row.content): row.reason or 'none given'}) %}
        {% endfor %}
    {% endif %}
    {{ return(dataset.dismissals.get((hold.table_name, hold.batch, hold.content))) }}
{% endmacro %}

{% macro _recording_holds(ledger, holds) %}
    {% set rows = [] %}
    {% for hold in holds if hold.rows %}
        {% do rows.append([hold.table_name, hold.batch, hold.rows]) %}
    {% endfor %}
    {{ return(airlock._appending(ledger, 'holds', rows)) }}
{% endmacro %}

{% macro _dismissals_on(node) %}
    {{ return(airlock._decisions('dismissals', node.package_name) | selectattr('table_name', 'eq', node.name) | list) }}
{% endmacro %}

{# The batches of a table that were dismissed, and have not changed since. #}
{% macro _dismissed_batches(node) %}
    {% set dismissals = airlock._dismissals_on(node) %}
    {% if not dismissals or not airlock._may_read_tables() %}
        {{ return([]) }}
    {% elif airlock._compiles_checks() %}
        {{ return([airlock._late_list('dismissed', node)]) }}
    {% endif %}
    {% set contents = airlock._batch_contents(node, dismissals | map(attribute='batch')) %}
    {% do contents.update(airlock._checksums_above(node)) %}
    {% set batches = [] %}
    {% for dismissal in dismissals if contents.get(dismissal.batch) == dismissal.content %}
        {% do batches.append(dismissal.batch) %}
    {% endfor %}
    {{ return(batches) }}
{% endmacro %}
