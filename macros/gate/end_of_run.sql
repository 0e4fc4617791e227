{# The on-run-end hook: record results, append failures to quarantine, then publish what passed. #}
{% macro end_of_run(results) %}
    {% if not execute or flags.WHICH not in ('build', 'test', 'run', 'seed', 'snapshot') %}
        {{ return('') }}
    {% endif %}
    {% set outcomes = {} %}
    {% for result in results %}
        {% do outcomes.update({result.node.unique_id: result}) %}
    {% endfor %}
    {% if var('airlock_describe', none) == 'only' %}
        {% do print('airlock answers: ' ~ tojson([airlock._describe_build(outcomes)])) %}
        {{ return('') }}
    {% endif %}
    {% set everything = airlock._datasets() %}
    {% set datasets = [] %}
    {% for dataset in everything
           if (dataset.rules + (dataset.nodes if dataset.name else [])) | selectattr('unique_id', 'in', outcomes) | list %}
        {% do datasets.append(dataset) %}
    {% endfor %}
    {% if not datasets %}
        {{ return('') }}
    {% endif %}

    {% set refusal = airlock._open_audit() %}
    {% if refusal %}
        {{ return(airlock._failing_statement(refusal)) }}
    {% endif %}
    {# All failures are safe in quarantine before anything is published. #}
    {% for dataset in datasets %}
        {% do dataset.update({'judged': airlock._record(dataset, outcomes)}) %}
    {% endfor %}
    {% do adapter.commit() %}

    {% set failing, reports = [], {} %}
    {% for dataset in datasets %}
        {% set report = airlock._conclude(dataset, outcomes, everything) %}
        {% do reports.update({dataset.name or '': report}) %}
        {% do print(airlock._verdict(report)) %}
        {% if report.outcome == 'stop' or report.newest_batch_held or report.faults %}
            {% do failing.append(dataset.name or 'the rules outside any dataset') %}
        {% endif %}
    {% endfor %}
    {% if var('airlock_describe', none) == 'too' %}
        {% do print('airlock answers: ' ~ tojson([dict(airlock._describe_build(outcomes), reports=reports)])) %}
    {% endif %}
    {% set dbt_has_failed = results | map(attribute='status') | map('string') | select('in', ['error', 'fail']) | list %}
    {% if failing and not dbt_has_failed %}
        {{ return(airlock._failing_statement('see the verdict above on ' ~ failing | join(', '))) }}
    {% endif %}
    {{ return('') }}
{% endmacro %}

{# Judge one dataset, publish it if all is well, and return its report. #}
{% macro _conclude(dataset, outcomes, everything) %}
    {% set previous = airlock._last_publication(dataset) %}
    {% set report = airlock._report(dataset, outcomes, previous) %}
    {% do report.problems.extend(airlock._problems(dataset, outcomes, report, previous, everything)) %}
    {% set failed = report.rules | selectattr('blocks') | list %}
    {% set noted = report.rules | selectattr('status', 'in', ['warn', 'not_judged', 'error']) | list %}
    {% do report.update({'outcome': 'stop' if failed or report.problems else 'warn' if noted else 'pass'}) %}

    {% if not report.not_published_because and report.outcome != 'stop' %}
        {% do airlock._publish(dataset, outcomes, report, previous, everything) %}
    {% endif %}
    {% if not report.not_published_because and report.status != 'published' %}
        {% do report.update({'status': 'stopped', 'outcome': 'stop'}) %}
    {% endif %}
    {% do airlock._record_run(dataset, report) %}
    {% do adapter.commit() %}

    {% if dataset.name and airlock._has_plugin() and airlock._is_plain_name(dataset.name) %}
        {# Also after a run that stopped: a crash may have left LATEST behind the tables. #}
        {% if report.version and flags.WHICH == 'build' and airlock._delivers_files() %}
            {% do airlock._note_fault(report, 'LATEST could not be moved',
                airlock._ask_plugin('point', {'dataset': dataset.name, 'version': report.version})) %}
        {% endif %}
        {% do airlock._note_fault(report, 'the report could not be written',
            airlock._ask_plugin('report', {'dataset': dataset.name, 'report': report})) %}
    {% endif %}
    {{ return(report) }}
{% endmacro %}

{% macro _note_fault(report, what, reply) %}
    {% if 'error' in reply %}
        {% do report.faults.append(what ~ ': ' ~ reply.error) %}
    {% endif %}
{% endmacro %}
