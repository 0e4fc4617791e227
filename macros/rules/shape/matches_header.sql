{# One row for each way in which a file departs from the contract: a column gone or new, no rows, cut off, unreadable. #}
{% test matches_header(model, on_fail='stop', on_missing=none, on_renamed=none, on_optional_missing='warn',
                       on_new='pass', on_no_rows=none, on_cut_off=none, on_unended='warn', on_padded=none,
                       on_skipped_data=none, on_swapped_dates=none, on_empty_column=none, on_overlap=none,
                       on_far_ahead=none) %}
    {% set choices = ['stop', 'hold_batch', 'warn', 'pass'] %}
    {% set given = {'missing': on_missing, 'renamed': on_renamed, 'optional_missing': on_optional_missing,
                    'new': on_new, 'no_rows': on_no_rows, 'cut_off': on_cut_off, 'unended': on_unended,
                    'padded': on_padded, 'skipped_data': on_skipped_data, 'swapped_dates': on_swapped_dates,
                    'empty_column': on_empty_column, 'overlap': on_overlap, 'far_ahead': on_far_ahead} %}
    {% set unreadable = 'hold_batch' if on_fail == 'hold_batch' else 'stop' %}
    {% set by_kind = {'unreadable_file': unreadable, 'merged': unreadable, 'undated': unreadable, 'unordered': 'stop',
                      'skipped': 'pass', 'hidden': 'pass', 'same_as_last': 'pass'} %}
    {% set implied, looser = {}, {} %}
    {% for kind, action in given.items() %}
        {% do by_kind.update({kind: airlock._action(action or on_fail, choices, 'on_' ~ kind if action else 'on_fail')}) %}
        {% do implied.update({'on_' ~ kind: by_kind[kind]}) %}
        {% do looser.update({'on_' ~ kind: choices}) %}
    {% endfor %}
    {% do airlock._declare("each file has the contract's columns, and rows", on_fail, returns='files', kind='validity',
        reads=[], by_kind=by_kind, implied=implied, looser=looser, damage={'how': 'file_without_column'}, unknown=kwargs) %}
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
            {{ airlock._action_in_feed('findings.action', 'findings.file') }} as _airlock_action
        from findings
        left join (
            select distinct {{ airlock._file_of('_row_id') }} as file, _batch from {{ model }}
            where {{ '1 = 1' if seed.settings.get('batch') else '1 = 0' }}
        ) as touched on findings.file = touched.file and findings.action = 'hold_batch'
        where findings.action <> 'pass'
            {%- if airlock._dismissed_batches(seed) %}
            and coalesce({{ airlock._text('touched._batch') }}, findings.file)
                not in ({{ airlock.literals(airlock._dismissed_batches(seed)) }})
            {%- endif %}
    {% endif %}
{% endtest %}

{% macro _action_by_kind(by_kind) -%}
    case kind
        {%- for kind, action in by_kind | dictsort %} when '{{ kind }}' then '{{ action }}'{% endfor %} else 'pass'
    end
{%- endmacro %}
