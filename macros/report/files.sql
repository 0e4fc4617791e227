{# Each file that this run loaded, with pass, warn or stop, the reasons, and how it departs from the contract. #}
{% macro _file_report(dataset) %}
    {% set ledger = dataset.ledger %}
    {% set is_judged = not dataset.rules | selectattr('settings.by_kind') | rejectattr('has_looked') | list %}
    {% set files, by_name = {}, {} %}
    {% for seed in dataset.nodes | selectattr('was_loaded') %}
        {% set query %}
            select seen.file, seen.origin, seen.sha256, seen.row_count, skipped, fate, passed, live, seen.order_key
            from (select * from {{ ledger.files }} where {{ ledger.here }} and seed = {{ airlock.literal(seed.name) }}) as seen
            inner join {{ airlock._beside(seed, 'files') }} as loaded on seen.file = loaded.file
            order by seen.file
        {% endset %}
        {% for file in airlock._records(query) %}
            {% do file.update(seed=seed.name, verdict='pass' if is_judged else none, reasons=[], changes=[],
                              skipped=fromjson(file.skipped)) %}
            {% do files.update({(seed.name, file.file): file}) %}
            {% do by_name.setdefault(file.file, []).append(file) %}
        {% endfor %}
        {% for change in airlock._records('select file, kind, column_name, message from %s order by file, line, message'
               % airlock._beside(seed, 'findings')) if (seed.name, change.file) in files %}
            {% do files[(seed.name, change.pop('file'))].changes.append(change) %}
        {% endfor %}
    {% endfor %}
    {% set query %}
        select coalesce(file, batch), table_name, rule, action, min(reason), count(*)
        from {{ ledger.quarantine }}
        where {{ ledger.here }} and is_cause and action not in ('tolerated', 'waived', 'superseded')
        group by 1, 2, 3, 4
        order by 1, 3, 4
    {% endset %}
    {% for name, table, rule, action, reason, failures in (airlock._fetch(query) if files else []) %}
        {% for file in ([files[(table, name)]] if (table, name) in files else by_name.get(name, [])) %}
            {% do file.reasons.append({'rule': rule, 'action': action, 'reason': reason, 'failures': failures}) %}
            {% do file.update(
                verdict='stop' if action in ('stop', 'hold_batch', 'dismissed') or file.verdict == 'stop' else 'warn') %}
        {% endfor %}
    {% endfor %}
    {{ return(files.values() | list) }}
{% endmacro %}

{# What lies in an inbox and is not loaded. Unless it `is_harmless`, someone must remove or dismiss it. #}
{% macro _passed_over(dataset) %}
    {% set files = [] %}
    {% for seed in dataset.nodes | selectattr('was_loaded') %}
        {% set query %}
            select findings.file as batch, kind, message, remedy, coalesce(files.sha256, 'none') as content
            from {{ airlock._beside(seed, 'findings') }} as findings
            left join {{ airlock._beside(seed, 'files') }} as files on findings.file = files.file
            where kind in ('copy', 'partial', 'repeat', 'abandoned', 'unmatched')
            order by 1
        {% endset %}
        {% for file in airlock._records(query) %}
            {% do file.update(table_name=seed.name, is_harmless=file.kind in ('copy', 'partial')) %}
            {% do files.append(dict(file, dismissal=airlock._dismissal_of(seed, file.batch, file.content))) %}
        {% endfor %}
    {% endfor %}
    {{ return(files) }}
{% endmacro %}

{# The files that were delivered, and now have other content. #}
{% macro _changed_files(ledger, readers) %}
    {% set query %}
        select
            seen.file,
            seen.row_count as {{ airlock._quote('rows') }},
            cast(delivered.row_count as {{ airlock._type('integer') }}) as rows_before
        from (select * from {{ ledger.files }} where {{ ledger.here }}) as seen
        inner join ({{ readers.files }}) as delivered on seen.seed = delivered.seed and seen.file = delivered.file
        where seen.origin = 'files' and delivered.origin = 'files' and seen.sha256 <> delivered.sha256
        order by seen.seed, seen.file
    {% endset %}
    {{ return(airlock._records(query) if readers.version or readers.run_id else []) }}
{% endmacro %}
