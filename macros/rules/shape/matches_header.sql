{# Fails when a file does not fit the contract. Every seed that Airlock loads needs this rule, or a column that is
   gone would load as empty. Each kind of finding has an argument, which takes `stop`, `hold_batch`, `warn` or
   `pass`. One with no default follows `on_fail`. A file that cannot be read is never let through.

   - `on_missing`, `on_renamed`, `on_optional_missing`: A column is gone, seems renamed, or is optional and gone.
   - `on_new`: The file has an unknown column, which is not loaded.
   - `on_no_rows`: The file has only a header.
   - `on_cut_off`: The file has no final line end, and its last row looks incomplete.
   - `on_unended`: A new file has no final line end, although the others have one.
   - `on_padded`: A space follows every delimiter.
   - `on_skipped_data`: The setting `footer_lines` or `comment` skips a row that looks like data.
   - `on_swapped_dates`: A spreadsheet may have swapped day and month.
   - `on_empty_column`: A column that earlier files filled is wholly empty.
   - `on_overlap`: A new file mostly repeats rows of other files.
   - `on_far_ahead`: A snapshot or an update is dated over 300 days ahead.

   Example: {on_fail: hold_batch, on_new: warn} #}
{% test matches_header(model, on_fail='stop', on_missing=none, on_renamed=none, on_optional_missing='warn',
                       on_new='pass', on_no_rows=none, on_cut_off=none, on_unended='warn', on_padded=none,
                       on_skipped_data=none, on_swapped_dates=none, on_empty_column=none, on_overlap=none,
                       on_far_ahead=none) %}
    {%- set given = {'missing': on_missing, 'renamed': on_renamed, 'optional_missing': on_optional_missing,
                    'new': on_new, 'no_rows': on_no_rows, 'cut_off': on_cut_off, 'unended': on_unended,
                    'padded': on_padded, 'skipped_data': on_skipped_data, 'swapped_dates': on_swapped_dates,
                    'empty_column': on_empty_column, 'overlap': on_overlap, 'far_ahead': on_far_ahead} %}
    {%- set unreadable = 'hold_batch' if on_fail == 'hold_batch' else 'stop' %}
    {%- set fixed = {'unreadable_file': unreadable, 'merged': unreadable, 'undated': unreadable, 'unordered': 'stop',
                     'skipped': 'pass', 'hidden': 'pass', 'same_as_last': 'pass'} %}
    {%- set kinds = airlock._actions_on_kinds(given, fixed, on_fail, ['stop', 'hold_batch', 'warn'], may_pass=given) %}
    {%- call(rule) airlock._rule("each file has the contract's columns, and rows", on_fail, returns='files', kind='validity',
        reads=[], damage={'how': 'file_without_column'}, unknown=kwargs, **kinds) %}
        {% set seed = airlock._loaded_subject(model) %}
        {% set has_own_batches, dismissed = seed.settings.get('batch'), airlock._dismissed_batches(seed) %}
        {% set batch = 'coalesce(touched._batch, findings.file)' if has_own_batches else 'findings.file' %}
        with findings as (
            select
                *,
                {{ airlock._action_by_kind(rule.by_kind) }} as action
            from {{ airlock._beside(seed, 'findings') }}
        )

        select
            {{ batch }} as _batch,
            findings.file,
            findings.line,
            findings.kind,
            findings.column_name as _airlock_column,
            findings.message as _airlock_reason,
            {{ airlock._action_in_feed('findings.action', 'findings.file') }} as _airlock_action
        from findings
        {% if has_own_batches %}
        left join (
            select distinct {{ airlock._file_of('_row_id') }} as file, _batch from {{ model }}
        ) as touched on findings.file = touched.file and findings.action = 'hold_batch'
        {% endif %}
        where findings.action <> 'pass'
            {{ 'and %s not in (%s)' % (airlock._text(batch), airlock.literals(dismissed)) if dismissed }}
    {% endcall %}
{% endtest %}
