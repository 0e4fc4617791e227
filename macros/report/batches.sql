{# The batches that are held, and those of them that readers had. Each rule's entry gets the batches that it failed. #}
{% macro _batch_report(dataset, entries, readers) %}
    {% set ledger = dataset.ledger %}
    {% set query %}
        select rule_id, table_name, batch, max(case when action = 'hold_batch' then 1 else 0 end)
        from {{ ledger.quarantine }}
        where {{ ledger.here }} and batch is not null and action <> 'tolerated'
        group by 1, 2, 3
        order by 3
    {% endset %}
    {% set held_in, held = {}, {} %}
    {% for rule_id, table, batch, is_held in airlock._fetch(query) %}
        {% do entries[rule_id].failed_batches.append(batch) %}
        {% if is_held %}
            {% do held_in.setdefault(table, []).append(batch) %}
            {% do held.update({batch: none}) %}
        {% endif %}
    {% endfor %}

    {# Compared here, since engines order text by their own locales. #}
    {% set has_newest = [] %}
    {% for table, names in held_in.items() %}
        {% set batches = airlock._fetch('select batch from %s where %s and table_name = %s'
            % (ledger.batches, ledger.here, airlock.literal(table))) %}
        {% do has_newest.append((batches | map('first') | list + names) | max(case_sensitive=true) in names) %}
    {% endfor %}
    {% set published_batches %}
        select distinct batch from {{ ledger.batches }}
        where run_id = {{ airlock.literal(readers.run_id) }} and dataset = {{ airlock.literal(dataset.name) }}
            and not is_held
    {% endset %}
    {% set had = airlock._fetch(published_batches) | map('first') if held and readers.run_id else [] %}
    {{ return({
        'held_batches': held | sort(case_sensitive=true),
        'withdrawn_batches': had | select('in', held) | sort(case_sensitive=true),
        'newest_batch_held': true in has_newest}) }}
{% endmacro %}

{# This run's waivers: `waivers` that let a batch through, and `void_waivers` whose batch has changed and is held. #}
{% macro _waiver_report(dataset, entries) %}
    {% set used, void = [], [] %}
    {% for rule in dataset.rules %}
        {% for waiver in rule.waivers if waiver.batch in entries[rule.unique_id].failed_batches %}
            {% if waiver in rule.waived %}
                {% do used.append(waiver) %}
            {% elif waiver.batch not in rule.waived | map(attribute='batch') %}
                {% do void.append(waiver) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return({'waivers': used, 'void_waivers': void}) }}
{% endmacro %}
