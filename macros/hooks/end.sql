{# Returns a statement that fails if someone has to act and dbt does not know it yet. #}
{% macro _end_run(outcomes) %}
    {% set experiment = airlock._experiment() %}
    {% if experiment is not none and not experiment.get('judge') %}
        {% do airlock._reply(airlock._plan(outcomes)) %}
        {{ return('') }}
    {% endif %}
    {% set datasets = [] %}
    {% for name, ids in airlock._memberships_of(outcomes, airlock._memberships()).items() %}
        {% do datasets.append(airlock._dataset(name, ids, outcomes)) %}
    {% endfor %}
    {% if not datasets and not airlock._ledger_if_any(needing='ends') %}
        {% do airlock._let_other_builds_in() %}
        {{ return(airlock._failing_if_must_publish()) }}
    {% endif %}

    {% do airlock._close_transaction() %}
    {% set opened = airlock._open_ledger() %}
    {% if 'error' in opened %}
        {% do airlock._let_other_builds_in() %}
        {{ return(airlock._failing_statement(opened.error) if datasets else '') }}
    {% endif %}
    {% do airlock._record_ends(opened.result, datasets, outcomes) %}
    {% set reports = airlock._judge(opened.result, datasets) %}
    {% if experiment is not none %}
        {% do airlock._reply(airlock._plan(outcomes, reports)) %}
    {% endif %}

    {% set due = [] %}
    {% for dataset in datasets if airlock._must_publish()
           and dataset.tables | selectattr('unique_id', 'in', outcomes) | list %}
        {% do due.append(dataset.name) %}
    {% endfor %}
    {% set failing = airlock._needing_attention(reports, due) %}
    {% if outcomes.values() | selectattr('status', 'in', ['error', 'fail']) | list %}
        {{ return('') }}
    {% elif failing %}
        {# A batch that is held is no error of dbt's. #}
        {% set is_error = reports.values() | selectattr('outcome', 'eq', 'stop') | list
            or reports | items | selectattr(0, 'in', due) | rejectattr('1.status', 'eq', 'published') | list %}
        {% if not is_error and airlock._exits_with_1() %}
            {{ return('select 1 as airlock_needs_a_person') }}
        {% endif %}
        {{ return(airlock._failing_statement("see Airlock's verdict on " ~ failing | join(', '))) }}
    {% endif %}
    {{ return('' if due else airlock._failing_if_must_publish()) }}
{% endmacro %}

{% macro _must_publish() %}
    {{ return(airlock._flag(var('airlock_must_publish', false)) and airlock._experiment() is none) }}
{% endmacro %}

{# For a run that built no published table. #}
{% macro _failing_if_must_publish() %}
    {{ return(airlock._failing_statement('airlock_must_publish is set, and nothing was published')
        if airlock._must_publish() else '') }}
{% endmacro %}

{# Record these datasets, publish each that has no reason to stop, and print the verdicts. Returns the reports by name. #}
{% macro _judge(ledger, datasets) %}
    {# All failures are safe in quarantine before anything is published. #}
    {% for dataset in datasets %}
        {% do dataset.update(ledger=airlock._page_of_ledger(ledger, dataset.name)) %}
        {% do dataset.update(airlock._record(dataset)) %}
    {% endfor %}
    {% set unkept = airlock._keep_ledger(ledger) if datasets | selectattr('has_failures') | list else none %}
    {% set reports = {} %}
    {% for dataset in datasets %}
        {% set report = airlock._conclude(dataset, unkept) %}
        {% do reports.update({dataset.name or '': report}) %}
        {% do airlock._show_verdict(dataset, report) %}
    {% endfor %}
    {% for name, table in ledger.items() if datasets and table.identifier != name %}
        {% do print("The name %s.%s is not Airlock's, so those records are in %s."
            % (table.schema, name, airlock._as_typed(table))) %}
    {% endfor %}
    {% do airlock._note_unfinished(reports.values() | selectattr('faults') | map(attribute='dataset') | list) %}
    {% do airlock._let_other_builds_in() %}
    {{ return(reports) }}
{% endmacro %}

{# The datasets on which someone has to act. Those that were `due` had to be published. #}
{% macro _needing_attention(reports, due) %}
    {% set names = [] %}
    {% for name, report in reports.items()
           if report.needs_attention or report.faults or (name in due and report.status != 'published') %}
        {% do names.append(name or 'the rules outside any dataset') %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}

{# Judge one dataset from the ledger, publish it if all is well, and return its report. `unkept` is why its failures
   are not in the store, if they are not. #}
{% macro _conclude(dataset, unkept) %}
    {% do dataset.update(airlock._inboxes(dataset),
        failures=airlock._failure_counts(dataset, dataset.ledger.quarantine, dataset.ledger.here) if dataset.has_failures else []) %}
    {% do airlock._give_places(dataset) %}
    {% set readers = airlock._what_readers_have(dataset) %}
    {% set unrestored = airlock._restore_tables(dataset, readers)
        if airlock._stands_for_a_publication(dataset) and airlock._tables_lack_delivery(dataset, readers) else [] %}
    {% set may_publish = not airlock._cannot_publish(dataset) %}
    {% do airlock._compare_parts(dataset, readers) if may_publish and readers.version and airlock._delivers_files() %}
    {% set judged = airlock._problems(dataset, readers) %}
    {% set problems = judged.problems + unrestored %}
    {% if readers.error or unkept %}
        {% do problems.append(airlock._problem('deliveries', dataset.name, readers.error or unkept)) %}
    {% endif %}
    {% if may_publish and readers.rollback and not readers.rollback.is_complete %}
        {% do problems.append(airlock._problem('rollback', dataset.name, 'the rollback to version %s did not finish. '
            % readers.rollback.version ~ 'Run `airlock rollback` again, or end it.')) %}
    {% endif %}

    {% set report = airlock._report(dataset, readers, problems, judged.waivers) %}
    {% if report.status == 'published' %}
        {% set published = {'error': report.faults[0]} if report.faults else airlock._publish(dataset, report, readers) %}
        {% if 'result' in published %}
            {{ return(published.result) }}
        {% endif %}
        {% do problems.append(airlock._publishing_problem(dataset, published.error)) %}
        {% set report = airlock._report(dataset, readers, problems, judged.waivers) %}
    {% endif %}
    {% do airlock._transact(airlock._recording_run(dataset, report, problems)) %}
    {% set finished = airlock._finish(dataset, report, readers, []) %}
    {{ return(dict(report, faults=report.faults + finished.get('result', [finished.error]))) }}
{% endmacro %}
