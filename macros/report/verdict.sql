{% macro _show_verdict(dataset, report) %}
    {% set gravity = 2 if report.needs_attention or report.faults else 1 if report.outcome == 'warn' else 0 %}
    {% do airlock._print_last(airlock._verdict(report, airlock._rows_line(dataset, report)), gravity) %}
{% endmacro %}

{# A report on one screen: the outcome, the gravest findings, what to do, and what readers have. #}
{% macro _verdict(report, rows_line, screen_height=24) %}
    {% set top = ['=' * 80, airlock._headline(report)] %}
    {% set bottom = airlock._decision_lines(report) + airlock._change_lines(report) + airlock._set_aside_line(report)
        + rows_line + ['  ' ~ airlock._last_line(report)] %}
    {% set room = screen_height - airlock._height(top + bottom) %}
    {% set lines = [] %}
    {% for line in top + airlock._finding_lines(report, room) + bottom %}
        {# Text from files must not drive the terminal. #}
        {% do lines.append(modules.re.sub('[\x00-\x1f\x7f-\x9f]', '?', line.replace('\n', ' '))) %}
    {% endfor %}
    {{ return(lines | join('\n')) }}
{% endmacro %}

{% macro _headline(report) %}
    {% set status = report.status | upper | replace('_', ' ') %}
    {% set held = airlock._undecided_batches(report) %}
    {% set unread = report.passed_over | rejectattr('dismissal') | rejectattr('is_harmless') | list %}
    {% set out = ([airlock._plural(held | length, 'batch') ~ ' HELD'] if held else [])
        + ([airlock._plural(unread | length, 'file') ~ ' NOT READ'] if unread else []) %}
    {% if report.status == 'checked' and report.outcome == 'stop' %}
        {% set status = status ~ ', AND FAILED' %}
    {% elif out and report.status != 'stopped' %}
        {% set status = '%s, with %s' % (status, out | join(' and ')) %}
    {% endif %}
    {{ return('%s: %s. %s.' % (report.dataset or 'Rules outside any dataset', status, airlock._tally(report))) }}
{% endmacro %}

{# How many rules ended in each way. #}
{% macro _tally(report) %}
    {% set rules = report.rules %}
    {% set decided = report.dismissed_batches + report.waivers | map(attribute='batch') | list %}
    {% set endings = rules | map(attribute='status') | reject('eq', 'warn') | list %}
    {% for rule in rules if rule.status == 'warn' %}
        {% set actions = rule.findings | map(attribute='action') | list %}
        {% set keeping_out = ['hold_batch', 'set_aside'] | select('in', actions) | list %}
        {% set is_settled = rule.failures and not actions | reject('in', ['pass', 'tolerated']) | list
            and set(rule.failed_batches).intersection(decided) %}
        {% do endings.append(keeping_out[0] if keeping_out else 'settled' if is_settled else 'warn') %}
    {% endfor %}
    {% set counts = [] %}
    {% for words, own in {'failed': ['fail', 'error'], 'held a batch': ['hold_batch'], 'set rows aside': ['set_aside'],
                          'warned': ['warn'], 'met only waived or dismissed faults': ['settled'],
                          'could not judge': ['not_judged'], 'passed': ['pass'],
                          'did not run': ['skipped', 'not_selected']}.items() %}
        {% set count = endings | select('in', own) | list | length %}
        {% if count %}
            {% do counts.append('%s %s' % (count if counts else airlock._plural(count, 'rule'), words)) %}
        {% endif %}
    {% endfor %}
    {{ return(counts | join(', ') or 'No rules') }}
{% endmacro %}

{% macro _undecided_batches(report) %}
    {{ return(report.held_batches | reject('in', report.dismissed_batches) | list) }}
{% endmacro %}

{# The batches that someone has yet to decide on, with commands for the first. A trial's cannot be decided on. #}
{% macro _decision_lines(report) %}
    {% set held = airlock._undecided_batches(report) %}
    {% set lines = ['  Held: %s.' % airlock._some(held, 5)] if held else [] %}
    {% if not report.dataset or airlock._trial_reason() %}
        {{ return(lines) }}
    {% endif %}
    {% set over_limit = report.releasable | selectattr('rule', 'in', ['max_shrink', 'max_set_aside'])
        | map(attribute='batch') | list %}
    {% set unread = report.passed_over | rejectattr('dismissal') | rejectattr('is_harmless') | map(attribute='batch') | list %}
    {% set has_rows_left = not report.files or report.files | selectattr('fate', 'eq', 'used') | list %}
    {# A batch of which no row was read, such as one that never came, has nothing to release. #}
    {% set with_rows = report.holds | rejectattr('dismissal') | selectattr('rows') | map(attribute='batch') | list %}
    {% if with_rows %}
        {% do lines.append('        If a batch is wrong, have it sent again and replace its file.') %}
    {% endif %}
    {% set indent = ' ' * (8 if held else 2) %}
    {% for words, command, batches in [(indent ~ 'If it is right as it is', 'release', with_rows),
                                       (indent ~ 'If it is to stay out', 'dismiss', held + unread if has_rows_left else []),
                                       ('  To accept the loss of rows', 'release', over_limit)] if batches %}
        {% do lines.append('%s: airlock %s %s %s --reason "..."'
            % (words, command, airlock._shell_word(report.dataset), airlock._shell_word(batches[0]))) %}
    {% endfor %}
    {{ return(lines) }}
{% endmacro %}

{# What was decided before, and how the dataset differs from what readers had. #}
{% macro _change_lines(report) %}
    {% set dismissed = report.passed_over | selectattr('dismissal') | map(attribute='batch') | list %}
    {% set superseded = report.files | selectattr('fate', 'eq', 'superseded') | map(attribute='file') | list %}
    {% set fate = 'still read as history' if report.rules | selectattr('remembers') | list else 'free to leave the inbox' %}
    {% set stand_ins = report.files | selectattr('origin', 'eq', 'airlock_files') | map(attribute='file') | list %}
    {% set lists = {
        'Judged in place of the usual files, and not beside them': stand_ins if airlock._is_check_only() else [],
        'Dismissed': report.dismissed_batches + dismissed,
        'Superseded, and ' ~ fate: superseded if report.status == 'published' else [],
        'Released by a waiver': report.waivers | map(attribute='batch') | unique | list,
        'Changed since their waiver, which is void': report.void_waivers | map(attribute='batch') | unique | list,
        'Published before and held now': report.withdrawn_batches,
        'No longer published': report.retired_tables} %}
    {% set lines = [] %}
    {% for words, names in lists.items() if names %}
        {% do lines.append('  %s: %s.' % (words, airlock._some(names, 5))) %}
    {% endfor %}
    {{ return(lines) }}
{% endmacro %}

{# A row that breaks a `set_aside` rule in a held batch counts as held, so the findings may count more rows than this. #}
{% macro _set_aside_line(report) %}
    {% set also_held = [] %}
    {% for rule in report.rules if rule.action == 'set_aside' %}
        {% set held = report.holds | selectattr('table_name', 'eq', rule.table) | map(attribute='batch') %}
        {% do also_held.extend(set(rule.failed_batches).intersection(held)) %}
    {% endfor %}
    {% if not also_held %}
        {{ return([]) }}
    {% endif %}
    {% set rows = airlock._plural(report.steps | sum(attribute='set_aside'), 'row') %}
    {{ return(['  Set aside: %s, without those of batches that are kept out whole.' % rows]) }}
{% endmacro %}

{# A line that says where this run's failing and held rows are, if it has any. A fault of a whole file is no row. #}
{% macro _rows_line(dataset, report) %}
    {% set on_rows = report.rules | selectattr('returns', 'in', ['rows', 'other_rows']) | map(attribute='id') | list %}
    {% set query %}
        select 1 from {{ dataset.ledger.quarantine }}
        where {{ dataset.ledger.here }} and action in ('stop', 'hold_batch', 'set_aside', 'warn')
            and (not is_cause or rule_id in ({{ airlock.literals([''] + on_rows) }}))
        limit 1
    {% endset %}
    {% if not (dataset.results | selectattr('counts') | list and airlock._fetch(query)) %}
        {{ return([]) }}
    {% endif %}
    {% set of_run = ", where run_id = '%s'" % report.run_id if airlock._trial_reason() else '' %}
    {{ return(['  The rows are in %s%s.' % (report.quarantine, of_run)]) }}
{% endmacro %}

{% macro _last_line(report) %}
    {% if report.status == 'published' %}
        {% set tables = [] %}
        {% for table in report.tables %}
            {% do tables.append('%s (%s)' % (table.name, airlock._plural(table.rows, 'row'))) %}
        {% endfor %}
        {% set unchanged = ', unchanged' if report.version == report.previous_version else '' %}
        {% set files = ', and in ' ~ report.delivery
            if report.delivery else '; no files are delivered on this target' %}
        {{ return('Version %s%s: %s in schema %s%s.'
            % (report.version, unchanged, airlock._some(tables, 8), report.published_schema, files)) }}
    {% endif %}
    {% if report.output is none and airlock._delivers_files() %}
        {# The delivery folder could not be read. #}
        {% set readers = '' %}
    {% elif report.version %}
        {% set readers = ' Readers still have version %s.' % report.version %}
    {% elif report.gone_version %}
        {% set readers = ' Readers have no files: the delivery of version %s is gone.' % report.gone_version %}
    {% else %}
        {% set readers = ' Readers have no version yet.' if report.dataset else '' %}
    {% endif %}
    {% if report.rollback and not report.not_published_because %}
        {{ return('Nothing was delivered: readers were put back to version %s (%s). To go on: airlock rollback %s --end'
            % (report.rollback.version, report.rollback.reason, report.dataset)) }}
    {% endif %}
    {% set because = ': ' ~ report.not_published_because if report.not_published_because else '' %}
    {{ return('Nothing was delivered' ~ because ~ '.' ~ readers) }}
{% endmacro %}
