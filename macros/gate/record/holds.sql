{# The batches that this run's rules hold, and those that were dismissed. Each has a hash of its `rows` for a waiver to
   name, a `content` for a dismissal to name, and its `dismissal` if it has one. Each table is told which are `closed`. #}
{% macro _holds(dataset, results) %}
    {% set held = {} %}
    {% for node in dataset.nodes if node.dismissed %}
        {% do held.update({node.unique_id: dict.fromkeys(node.dismissed)}) %}
    {% endfor %}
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
        {% set contents = {} if node.is_unreadable else airlock._contents_to_dismiss(node, batches | list) %}
        {% do node.update(closed=[]) %}
        {% for batch in batches | sort(case_sensitive=true) %}
            {% set content = contents.get(batch, 'none') %}
            {% do holds.append({'table_name': node.name, 'batch': batch, 'rows': rows.get(batch), 'content': content,
                                'dismissal': airlock._dismissal_of(node, batch, content)}) %}
            {% do node.closed.extend([batch] if holds[-1].dismissal else []) %}
        {% endfor %}
    {% endfor %}
    {{ return(holds) }}
{% endmacro %}

{% macro _recording_holds(ledger, holds) %}
    {% set rows = [] %}
    {% for hold in holds if hold.rows %}
        {% do rows.append([hold.table_name, hold.batch, hold.rows]) %}
    {% endfor %}
    {{ return(airlock._appending(ledger, 'holds', rows)) }}
{% endmacro %}
