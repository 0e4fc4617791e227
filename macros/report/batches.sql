{# The batches that are held, and those of them that readers had. Each rule's entry gets the batches that it failed. #}
{% macro _batch_report(dataset, entries, readers) %}
    {% set ledger = dataset.ledger %}
    {% set query %}
        select rule_id, batch, max(case when action in ('hold_batch', 'dismissed') then 1 else 0 end)
        from {{ ledger.quarantine }}
        where {{ ledger.here }} and batch is not null and action not in ('tolerated', 'superseded')
        group by 1, 2
        order by 2
    {% endset %}
    {% set held = {} %}
    {% for rule_id, batch, is_held in (airlock._fetch(query) if dataset.holds or dataset.results | selectattr('counts') | list else []) %}
        {% do entries[rule_id].failed_batches.append(batch) if rule_id in entries %}
        {% do held.update({batch: none} if is_held else {}) %}
    {% endfor %}
    {% set published_batches %}
        select distinct batch from {{ ledger.batches }}
        where run_id = {{ airlock.literal(readers.run_id) }} and dataset = {{ airlock.literal(dataset.name) }}
            and not is_held
    {% endset %}
    {% set had = airlock._fetch(published_batches) | map('first') if held and readers.run_id else [] %}
    {% set undecided = dict.fromkeys(dataset.holds | rejectattr('dismissal') | map(attribute='batch')) %}
    {{ return({
        'held_batches': held | sort(case_sensitive=true),
        'withdrawn_batches': had | select('in', held) | sort(case_sensitive=true),
        'dismissed_batches': dataset.holds | map(attribute='batch') | reject('in', undecided)
            | unique(case_sensitive=true) | sort(case_sensitive=true),
        'holds': dataset.holds}) }}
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
    {% for rule, result in zip(dataset.rules, dataset.results) if rule.settings.get('is_releasable') %}
        {% do used.extend(airlock._waivers_for(rule, dataset.by_id[rule.subject_id]) if 'waived' in result.counts else []) %}
    {% endfor %}
    {{ return({'waivers': used, 'void_waivers': void}) }}
{% endmacro %}
