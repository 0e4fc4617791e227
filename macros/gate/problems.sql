{# Why a dataset must stop: a list of `_problem`. Each reason is one query, in gate/reasons/. #}
{% macro _problems(dataset, report, readers) %}
    {% set may_publish = not report.not_published_because %}
    {% set losses = airlock._table_losses(dataset, readers) %}
    {% set reasons = {
        'failed_rules': airlock._stop_for_failed_rules(),
        'failed_builds': airlock._stop_for_failed_builds(),
        'failed_unit_tests': airlock._stop_for_failed_unit_tests(),
        'erased_files': airlock._stop_for_erased_files(dataset),
        'uncounted_tables': airlock._stop_for_uncounted_tables(),
        'rows_with_no_batch': airlock._stop_for_rows_with_no_batch()} %}
    {% if not (airlock._builds_no_rows() or airlock._builds_a_sample()) %}
        {% do reasons.update(
            empty_tables=airlock._stop_for_empty_tables(airlock._dataset_setting(dataset, 'allow_empty')),
            too_many_set_aside=airlock._stop_for_too_many_set_aside(airlock._dataset_setting(dataset, 'max_set_aside')),
            thinned_batches=airlock._stop_for_thinned_batches(airlock._dataset_setting(dataset, 'max_set_aside')),
            too_many_held=airlock._stop_for_too_many_held(airlock._dataset_setting(dataset, 'max_held')),
            no_snapshot=airlock._stop_for_no_snapshot()) %}
    {% endif %}
    {% if dataset.name %}
        {% do reasons.update(
            ephemeral_tables=airlock._stop_for_ephemeral_tables(),
            built_among_published=airlock._stop_for_building_among_published(),
            shared_names=airlock._stop_for_shared_names(dataset),
            unguarded_seeds=airlock._stop_for_unguarded_seeds(),
            stock_seeds=airlock._stop_for_stock_seeds(),
            published_unfiltered=airlock._stop_for_publishing_unfiltered(),
            unfiltered_reads=airlock._stop_for_unfiltered_reads(),
            leaked_rows=airlock._stop_for_leaked_rows(),
            gone_files=airlock._stop_for_gone_files(),
            lost_rows=airlock._stop_for_lost_rows(
                dataset, losses.query, airlock._overwritten_files(dataset.nodes | selectattr('was_loaded')))) %}
    {% endif %}
    {% if may_publish %}
        {% do reasons.update(
            files_of_renamed_seeds=airlock._stop_for_files_of_renamed_seeds(),
            changing_sources=airlock._stop_for_changing_sources(dataset),
            replaced_files=airlock._stop_for_replaced_files(),
            taken_names=airlock._stop_for_taken_names(dataset),
            other_targets=airlock._stop_for_other_targets(dataset),
            skipped_nodes=airlock._stop_for_skipped_nodes(),
            no_rules=airlock._stop_for_no_rules()) %}
        {% if not airlock._is_only_build() %}
            {% do reasons.update(other_builds=airlock._stop_for_other_builds(dataset)) %}
        {% endif %}
    {% endif %}

    {% set found = airlock._stale_problems(dataset) + airlock._ask_reasons(dataset, readers, reasons)
        + losses.problems + airlock._lingering_problems(dataset) %}
    {% set judged = airlock._after_waivers(dataset, report, found) %}
    {% do report.waivers.extend(judged.waivers) %}
    {% set problems = judged.problems %}
    {% for mistake in (airlock._setting_mistakes(dataset, readers.tables) if dataset.name else []) %}
        {% do problems.append(airlock._problem('settings', none, mistake)) %}
    {% endfor %}
    {% if readers.error %}
        {% do problems.append(airlock._problem('deliveries', dataset.name, readers.error)) %}
    {% endif %}
    {# That something was skipped is no news beside a failure. #}
    {{ return(problems | rejectattr('reason', 'in', ['skipped_nodes', 'no_rules']) | list or problems) }}
{% endmacro %}

{# `hold` is what a waiver would have to name to overrule it, where one can. #}
{% macro _problem(reason, subject, message, names=[], hold=none) %}
    {{ return({'reason': reason, 'subject': subject, 'message': message, 'names': names, 'hold': hold}) }}
{% endmacro %}

{# Run the reasons as one statement. Each sees this run's rows of the ledger under the tables' plain names, and as
   `delivered` the files that readers have. A reason's `query` returns `subject`, `item` and `detail`. Rows that differ
   only in their item make one problem, told by its `sentence`: `items` is the first few, and `all_items` a JSON list.
   A waiver of a `limit` accepts the detail, or the `terms` of a reason that `has_terms`. #}
{% macro _ask_reasons(dataset, readers, reasons) %}
    {% set text = airlock._type('text') %}
    {% set query %}
        with
        {% for name in ('nodes', 'edges', 'builds', 'steps', 'results', 'quarantine', 'batches', 'files') %}
        {{ name }} as (select * from {{ dataset.ledger[name] }} where {{ dataset.ledger.here }}),
        {% endfor %}
        delivered as ({{ readers.files }})

        {% for name, reason in reasons.items() %}
        select '{{ name }}' as reason, cast(subject as {{ text }}) as subject, cast(detail as {{ text }}) as detail,
            cast(item as {{ text }}) as item, cast({{ 'terms' if reason.has_terms else 'detail' }} as {{ text }}) as terms
        from ({{ reason.query }}) as found
        {{ 'union all' if not loop.last }}
        {% endfor %}
    {% endset %}
    {% set groups = {} %}
    {% for name, subject, detail, item, terms in airlock._fetch(query) %}
        {% do groups.setdefault((name, subject or '', detail or '', terms or ''), []).append(item or '') %}
    {% endfor %}
    {% set problems = [] %}
    {% for name, reason in reasons.items() %}
        {% for group in groups | selectattr(0, 'eq', name) | sort %}
            {% set items = groups[group] | unique(case_sensitive=true) | sort(case_sensitive=true) %}
            {% for names in items | batch(1 if reason.limit else items | length) %}
                {% set message = reason.sentence % {
                    'subject': group[1], 'detail': group[2], 'items': airlock._some(names),
                    'all_items': tojson(names) | replace("'", '\\u0027')} if reason.sentence else none %}
                {% set hold = {'table_name': group[1], 'batch': names[0], 'rule': reason.limit,
                               'content': local_md5(group[3])} if reason.limit else none %}
                {% do problems.append(airlock._problem(name, group[1], message, names | select | list, hold)) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {{ return(problems) }}
{% endmacro %}

{# The `problems` that no waiver overrules, and the `waivers` that overrule the others. A waiver names the counts that
   were accepted and, if the batch is a file, its content. #}
{% macro _after_waivers(dataset, report, problems) %}
    {% set waivers = airlock._decisions_on(dataset, 'waivers') if problems | selectattr('hold') | list else [] %}
    {% set left, used = [], [] %}
    {% for problem in problems %}
        {# The loss of a held batch ends when that batch is released or dismissed. #}
        {% if problem.reason == 'lost_rows' and problem.hold.batch in airlock._undecided_batches(report) %}
            {% do problem.update(hold=none) %}
        {% endif %}
        {% set hold, matching = problem.hold, [] %}
        {% if hold %}
            {% set checksums = report.files | selectattr('file', 'eq', hold.batch) | map(attribute='sha256') | join %}
            {% do hold.update(content=local_md5(hold.content ~ checksums)) %}
            {% do matching.extend(waivers | selectattr('content', 'eq', hold.content) | selectattr('batch', 'eq', hold.batch)
                | selectattr('rule', 'eq', hold.rule)) %}
        {% endif %}
        {% do used.extend(matching) %}
        {% do left.extend([] if matching else [problem]) %}
    {% endfor %}
    {{ return({'problems': left, 'waivers': used}) }}
{% endmacro %}
