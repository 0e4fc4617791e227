{# Publishes what several earlier commands built and judged: one dataset, or all.
   dbt run-operation airlock.publish --args '{dataset: NAME}' #}
{% macro publish(dataset=none) %}
    {% do airlock._refuse_mistaken_vars() %}
    {% set memberships = airlock._memberships() %}
    {% set names = [airlock._dataset_named(dataset | string).name] if dataset is not none
        else memberships | select | list %}
    {% if not names %}
        {% do airlock._refuse('There is no dataset, since no model has meta.airlock.publish.') %}
    {% endif %}
    {% set own_runs, members = [], {} %}
    {% for name in names %}
        {% do own_runs.append({'unique_id': 'publish.' ~ name}) %}
        {% do members.update(memberships[name]) %}
    {% endfor %}
    {% do airlock._note_unfinished(names, memberships | select | list) %}
    {% do airlock._close_transaction() %}
    {% do airlock._keep_other_builds_out(own_runs | map(attribute='unique_id') | list, members | list) %}
    {% set ledger = airlock._result_of(airlock._open_ledger()) %}
    {% do airlock._meet_the_store(names, ledger) %}
    {% do airlock._record_starts(ledger, own_runs) %}

    {% set datasets = [] %}
    {% for name in names %}
        {% do datasets.append(airlock._as_it_stands(ledger, name, memberships[name])) %}
    {% endfor %}
    {% set failing = airlock._needing_attention(airlock._judge(ledger, datasets), names) %}
    {% if failing %}
        {% do airlock._refuse("See Airlock's verdict on %s." % failing | join(', ')) %}
    {% endif %}
{% endmacro %}
