{# Why a dataset must stop: its `problems`, and the `waivers` that overruled others. #}
{% macro _problems(dataset, readers) %}
    {% set compared = airlock._table_losses(dataset, readers) %}
    {% set reasons = airlock._reasons(dataset, {
        'readers': readers, 'losses': compared.query,
        'overwritten': airlock._overwritten_files(dataset.nodes | selectattr('was_loaded'))}) %}
    {% set problems = (airlock._stale_problems(dataset) if dataset.stale else [])
        + airlock._ask_reasons(dataset, readers, reasons) + compared.problems
        + (airlock._problems_of_rows_taken_in(dataset) if dataset.keeps_history else []) %}
    {% set judged = airlock._after_waivers(dataset, problems) if problems else {'problems': [], 'waivers': []} %}
    {# That something was skipped is no news beside a failure. #}
    {{ return(dict(judged, problems=judged.problems | rejectattr('is_last_resort') | list or judged.problems)) }}
{% endmacro %}

{# `hold` is what a waiver would have to name to overrule it, where one can. An engine's error may quote a value, so a
   message that has one comes with a `summary` for alerts. #}
{% macro _problem(reason, subject, message, names=[], hold=none, summary=none) %}
    {{ return({'reason': reason, 'subject': subject, 'message': message, 'names': names, 'hold': hold,
               'summary': summary or message}) }}
{% endmacro %}

{# The reasons that apply to this run, or to a check: one from each macro that is named _stop_for_CODE. #}
{% macro _reasons(dataset, given, is_check=false) %}
    {% set conditions = {
        'always': true,
        'all_rows': is_check or not (airlock._builds_no_rows() or airlock._builds_a_sample()),
        'dataset': is_check or dataset.name,
        'publishing': is_check or not airlock._cannot_publish(dataset)} %}
    {% set reasons = [] %}
    {% for name in airlock | sort if name.startswith('_stop_for_') %}
        {% do airlock[name](dict(given, code=name.removeprefix('_stop_for_'), dataset=dataset, conditions=conditions,
                                 is_check=is_check, reasons=reasons)) %}
    {% endfor %}
    {{ return(reasons) }}
{% endmacro %}

{# Declares a reason to stop. The body of the call is a query for `subject`, `item` and `detail`. It sees this run's rows
   of the ledger under the names in `_ask_reasons`, and as `delivered` the files that readers have.
     sentence        tells of the rows that differ only in their item: `items` is the first few, `all_items` a JSON list
     summary         stands for it in alerts, if the detail may quote a value
     when            `always`; `all_rows`, unless the run leaves rows out; `dataset`; or `publishing`, if the run could
     in_check        `airlock check` applies it too
     limit           the setting that a waiver can overrule, for one item and the column `terms`
     is_last_resort  it is told only if nothing else stops the dataset #}
{% macro _reason(gate, sentence, summary=none, when='always', in_check=false, limit=none, terms='detail', is_last_resort=false) %}
    {% if gate.conditions[when] is undefined %}
        {% do airlock._refuse('%s: `when` is one of %s.' % (gate.code, gate.conditions | join(', '))) %}
    {% elif gate.conditions[when] and (in_check or not gate.is_check) %}
        {% do gate.reasons.append({'code': gate.code, 'query': caller(), 'sentence': sentence, 'summary': summary,
                                   'limit': limit, 'terms': terms, 'is_last_resort': is_last_resort}) %}
    {% endif %}
{% endmacro %}

{# Run the reasons as one statement. #}
{% macro _ask_reasons(dataset, readers, reasons) %}
    {% set text = airlock._type('text') %}
    {% set query %}
        with
        {% for name in ('nodes', 'edges', 'builds', 'steps', 'results', 'quarantine', 'batches', 'files') %}
        {{ name }} as (select * from {{ dataset.ledger[name] }} where {{ dataset.ledger.here }}),
        {% endfor %}
        delivered as ({{ readers.files }})

        {% for reason in reasons %}
        select {{ loop.index0 }} as nth, cast(subject as {{ text }}) as subject, cast(detail as {{ text }}) as detail,
            cast({{ reason.terms }} as {{ text }}) as terms, cast(item as {{ text }}) as item
        from ({{ reason.query }}) as found
        {{ 'union all' if not loop.last }}
        {% endfor %}
    {% endset %}
    {% set rows = airlock._fetch(query) %}
    {{ return(airlock._as_problems(reasons, rows) if rows else []) }}
{% endmacro %}

{% macro _as_problems(reasons, rows) %}
    {% set groups, problems = {}, [] %}
    {% for nth, subject, detail, terms, item in rows %}
        {% set own = item or '' if reasons[nth].limit else '' %}
        {% do groups.setdefault((nth, subject or '', detail or '', terms or '', own), {}).update({item or '': none}) %}
    {% endfor %}
    {% for (nth, subject, detail, terms, own), items in groups | dictsort %}
        {% set reason, names = reasons[nth], items | sort(case_sensitive=true) %}
        {% set words = {'subject': subject, 'detail': detail, 'items': airlock._some(names),
                        'all_items': tojson(names) | replace("'", '\\u0027')} %}
        {% set hold = {'table_name': subject, 'batch': own, 'rule': reason.limit, 'content': local_md5(terms)} %}
        {% set problem = airlock._problem(reason.code, subject, reason.sentence and reason.sentence % words,
            names | select | list, hold if reason.limit else none, reason.summary and reason.summary % words) %}
        {% do problems.append(dict(problem, is_last_resort=reason.is_last_resort)) %}
    {% endfor %}
    {{ return(problems) }}
{% endmacro %}

{# The `problems` that no waiver overrules, and the `waivers` that overrule the others. A waiver names the counts that
   were accepted and, if the batch is a file, its content. #}
{% macro _after_waivers(dataset, problems) %}
    {% set waivers = airlock._decisions_on(dataset, 'waivers') if problems | selectattr('hold') | list else [] %}
    {% set undecided = dataset.holds | rejectattr('dismissal') | map(attribute='batch') | list %}
    {% set left, used = [], [] %}
    {% for problem in problems %}
        {# The loss of a held batch ends when that batch is released or dismissed. #}
        {% if problem.reason == 'lost_rows' and problem.hold.batch in undecided %}
            {% do problem.update(hold=none) %}
        {% endif %}
        {% set hold, matching = problem.hold, [] %}
        {% if hold %}
            {% set checksums = dataset.files | selectattr('file', 'eq', hold.batch) | map(attribute='sha256') | join %}
            {% do hold.update(content=local_md5(hold.content ~ checksums)) %}
            {% do matching.extend(waivers | selectattr('content', 'eq', hold.content) | selectattr('batch', 'eq', hold.batch)
                | selectattr('rule', 'eq', hold.rule)) %}
        {% endif %}
        {% do used.extend(matching) %}
        {% do left.extend([] if matching else [problem]) %}
    {% endfor %}
    {{ return({'problems': left, 'waivers': used}) }}
{% endmacro %}
