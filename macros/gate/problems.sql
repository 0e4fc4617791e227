{# Why a dataset must stop: a list of {reason, subject, message}. Each reason is one query, in gate/reasons/. #}
{% macro _problems(dataset, readers, may_publish) %}
    {% set reasons = {
        'failed_rules': airlock._stop_for_failed_rules(),
        'failed_builds': airlock._stop_for_failed_builds(),
        'failed_unit_tests': airlock._stop_for_failed_unit_tests(),
        'uncounted_tables': airlock._stop_for_uncounted_tables(),
        'rows_with_no_batch': airlock._stop_for_rows_with_no_batch()} %}
    {% if not (airlock._builds_no_rows() or airlock._builds_a_sample()) %}
        {% do reasons.update(
            empty_tables=airlock._stop_for_empty_tables(airlock._dataset_setting(dataset, 'allow_empty')),
            too_many_set_aside=airlock._stop_for_too_many('set_aside', airlock._dataset_setting(dataset, 'max_set_aside')),
            too_many_held=airlock._stop_for_too_many('held', airlock._dataset_setting(dataset, 'max_held'))) %}
    {% endif %}
    {% if dataset.name %}
        {% do reasons.update(
            ephemeral_tables=airlock._stop_for_ephemeral_tables(),
            built_among_published=airlock._stop_for_building_among_published(),
            shared_names=airlock._stop_for_shared_names(dataset),
            unguarded_seeds=airlock._stop_for_unguarded_seeds(),
            stock_seeds=airlock._stop_for_stock_seeds(),
            published_unfiltered=airlock._stop_for_publishing_unfiltered(),
            kept_history=airlock._stop_for_kept_history(),
            unfiltered_reads=airlock._stop_for_unfiltered_reads(),
            leaked_rows=airlock._stop_for_leaked_rows(),
            gone_files=airlock._stop_for_gone_files()) %}
    {% endif %}
    {% if may_publish %}
        {% do reasons.update(
            files_of_renamed_seeds=airlock._stop_for_files_of_renamed_seeds(),
            replaced_files=airlock._stop_for_replaced_files(),
            taken_names=airlock._stop_for_taken_names(dataset),
            other_targets=airlock._stop_for_other_targets(dataset.ledger),
            skipped_nodes=airlock._stop_for_skipped_nodes(),
            no_rules=airlock._stop_for_no_rules()) %}
        {% if not airlock._is_only_build() %}
            {% do reasons.update(other_builds=airlock._stop_for_other_builds(dataset)) %}
        {% endif %}
    {% endif %}

    {% set problems = airlock._ask_reasons(dataset, readers, reasons) %}
    {% for mistake in (airlock._setting_mistakes(dataset, readers.tables) if dataset.name else []) %}
        {% do problems.append(airlock._problem('settings', none, mistake)) %}
    {% endfor %}
    {% if readers.error %}
        {% do problems.append(airlock._problem('deliveries', dataset.name, readers.error)) %}
    {% endif %}
    {# That something was skipped is no news beside a failure. #}
    {{ return(problems | rejectattr('reason', 'in', ['skipped_nodes', 'no_rules']) | list or problems) }}
{% endmacro %}

{% macro _problem(reason, subject, message) %}
    {{ return({'reason': reason, 'subject': subject, 'message': message}) }}
{% endmacro %}

{# Run the reasons as one statement. Each sees this run's rows of the ledger under the tables' plain names, and as
   `delivered` the files that readers have. A reason's `query` returns `subject`, `item` and `detail`. Rows that differ
   only in their item make one problem, told by its `sentence`: `items` is the first few, and `all_items` a JSON list. #}
{% macro _ask_reasons(dataset, readers, reasons) %}
    {% set text = airlock._type('text') %}
    {% set query %}
        with
        {% for name in ('nodes', 'edges', 'builds', 'steps', 'results', 'quarantine', 'files') %}
        {{ name }} as (select * from {{ dataset.ledger[name] }} where {{ dataset.ledger.here }}),
        {% endfor %}
        delivered as ({{ readers.files }})

        {% for name, reason in reasons.items() %}
        select '{{ name }}' as reason, cast(subject as {{ text }}) as subject, cast(detail as {{ text }}) as detail,
            cast(item as {{ text }}) as item
        from ({{ reason.query }}) as found
        {{ 'union all' if not loop.last }}
        {% endfor %}
    {% endset %}
    {% set groups = {} %}
    {% for name, subject, detail, item in airlock._fetch(query) %}
        {% do groups.setdefault((name, subject or '', detail or ''), []).append(item or '') %}
    {% endfor %}
    {% set problems = [] %}
    {% for name, reason in reasons.items() %}
        {% for group in groups | selectattr(0, 'eq', name) | sort %}
            {% set items = groups[group] | unique(case_sensitive=true) | sort(case_sensitive=true) %}
            {% do problems.append(airlock._problem(name, group[1], reason.sentence % {
                'subject': group[1], 'detail': group[2], 'items': airlock._some(items),
                'all_items': tojson(items) | replace("'", '\\u0027')} if reason.sentence else none)) %}
        {% endfor %}
    {% endfor %}
    {{ return(problems) }}
{% endmacro %}
