{# One row for each way in which a file departs from the contract: a column gone or new, no rows, unreadable. #}
{% test matches_header(model, on_fail='stop', on_missing=none, on_renamed=none, on_optional_missing='warn',
                       on_new='pass', on_no_rows=none) %}
    {% set choices = ['stop', 'hold_batch', 'warn'] %}
    {% set by_kind = {'unreadable_file': 'hold_batch' if on_fail == 'hold_batch' else 'stop', 'skipped': 'pass', 'padded': 'warn'} %}
    {% for kind, action in {'missing': on_missing, 'renamed': on_renamed, 'optional_missing': on_optional_missing,
                            'new': on_new, 'no_rows': on_no_rows}.items() %}
        {% do airlock._check_choice('on_fail' if action is none else 'on_' ~ kind, action or on_fail, choices + ['pass']) %}
        {% do by_kind.update({kind: action or on_fail}) %}
    {% endfor %}
    {% do airlock._declare("each file must have the contract's columns, and rows", on_fail, choices, by_kind=by_kind) %}
    {% if execute %}
        {% set seed = airlock._loaded_subject(model) %}
        with findings as (
            select *, {{ airlock._action_by_kind(by_kind) }} as action from {{ airlock._beside(seed, 'findings') }}
        )

        select
            coalesce(touched._batch, findings.file) as _batch,
            findings.file,
            findings.line,
            findings.kind,
            findings.column_name as _airlock_column,
            findings.message as _airlock_reason,
            findings.action as _airlock_action
        from findings
        left join (
            select distinct {{ airlock._file_of('_row_id') }} as file, _batch from {{ model }}
            where {{ '1 = 1' if airlock._settings(seed).get('batch') else '1 = 0' }}
        ) as touched on findings.file = touched.file and findings.action = 'hold_batch'
        where findings.action <> 'pass'
    {% endif %}
{% endtest %}

{% macro _action_by_kind(by_kind) -%}
    case kind {% for kind, action in by_kind | dictsort %}when '{{ kind }}' then '{{ action }}' {% endfor %}else 'pass' end
{%- endmacro %}
