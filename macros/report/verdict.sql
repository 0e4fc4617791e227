{# A report as the terminal shows it: failures first, then what readers have. #}
{% macro _verdict(report, has_stored_rows) %}
    {% set lines = [airlock._headline(report)] %}
    {% set labels = {'stop': 'FAIL', 'hold_batch': 'HELD', 'set_aside': 'ASIDE', 'warn': 'WARN',
                     'not_judged': 'WARN', 'tolerated': 'NOTE', 'pass': 'NOTE'} %}
    {% for action, label in labels.items() %}
        {% for rule in report.rules %}
            {% set findings = rule.findings | selectattr('action', 'eq', action) | list %}
            {% do lines.extend(airlock._finding_lines(label, rule, findings, 8 if label == 'FAIL' else 4)) %}
        {% endfor %}
        {% if action == 'stop' %}
            {% do lines.extend(airlock._problem_lines(report)) %}
        {% endif %}
    {% endfor %}
    {% do lines.extend(airlock._decision_lines(report)) %}
    {% for words, waivers in [('Released by a waiver', report.waivers),
                              ('Changed since their waiver, which is void', report.void_waivers)] if waivers %}
        {% do lines.append(
            '  %s: %s.' % (words, airlock._some(waivers | map(attribute='batch') | unique | list, 10))) %}
    {% endfor %}
    {% if report.withdrawn_batches %}
        {% do lines.append('  Published before and held now: ' ~ airlock._some(report.withdrawn_batches, 10) ~ '.') %}
    {% endif %}
    {% for file in report.changed_files[:5] %}
        {% do lines.append('  NOTE  %s has changed since it was delivered: %s, and had %s.'
            % (file.file, airlock._plural(file.rows, 'row'), file.rows_before)) %}
    {% endfor %}
    {% if report.retired_tables %}
        {% do lines.append('  No longer published: ' ~ airlock._some(report.retired_tables, 10) ~ '.') %}
    {% endif %}
    {% if has_stored_rows %}
        {% do lines.append('  The failing rows are in ' ~ report.quarantine ~ '.') %}
    {% endif %}
    {% do lines.append('  ' ~ airlock._last_line(report)) %}
    {# Text from files must not drive the terminal. #}
    {{ return('\n' ~ modules.re.sub('[\x00-\x09\x0b-\x1f\x7f-\x9f]', '?', lines | join('\n')) ~ '\n') }}
{% endmacro %}

{% macro _problem_lines(report, most=12) %}
    {% set lines, problems = [], report.problems + report.faults %}
    {% for problem in problems[:most] %}
        {% do lines.append('  FAIL  ' ~ problem) %}
    {% endfor %}
    {% if problems | length > most %}
        {% do lines.append('        ... and %s more: see the report.' % (problems | length - most)) %}
    {% endif %}
    {% if report.releasable | selectattr('rule', 'in', ['max_shrink', 'max_set_aside']) | list and report.dataset %}
        {% do lines.append('        If it is right as it is: airlock release %s BATCH --reason TEXT' % report.dataset) %}
    {% endif %}
    {{ return(lines) }}
{% endmacro %}

{# What is out of the dataset as a whole file or batch, and whether someone has yet to decide on it. #}
{% macro _decision_lines(report) %}
    {% set lines = [] %}
    {% set open_files = report.passed_over | rejectattr('dismissal') | list %}
    {% for label, files in {'FAIL': open_files | rejectattr('is_harmless'), 'NOTE': open_files | selectattr('is_harmless')}.items() %}
        {% set findings = [] %}
        {% for file in files %}
            {% do findings.append({'message': '%s: %s' % (file.batch, file.message), 'remedy': file.remedy}) %}
        {% endfor %}
        {% do lines.extend(airlock._finding_lines(label, {'name': 'the inbox'}, findings, 8)) %}
    {% endfor %}
    {% set undecided = report.held_batches | reject('in', report.dismissed_batches) | list %}
    {% if undecided %}
        {% do lines.append('  Held: ' ~ airlock._some(undecided, 10) ~ '.') %}
    {% endif %}
    {% if undecided and report.dataset %}
        {% do lines.append('        Have them sent again, or let one through: airlock release %s BATCH --reason TEXT'
            % report.dataset) %}
    {% endif %}
    {% set has_rows_left = not report.files or report.files | selectattr('fate', 'eq', 'used') | list %}
    {% if report.dataset and has_rows_left and (undecided or open_files | rejectattr('is_harmless') | list) %}
        {% do lines.append('        To accept that one stays out: airlock dismiss %s BATCH --reason TEXT' % report.dataset) %}
    {% endif %}
    {% set dismissed = report.dismissed_batches + report.passed_over | selectattr('dismissal') | map(attribute='batch') | list %}
    {% set superseded = report.files | selectattr('fate', 'eq', 'superseded') | map(attribute='file') | list
        if report.status == 'published' else [] %}
    {% set fate = 'still read as history' if report.rules | selectattr('remembers') | list else 'free to leave the inbox' %}
    {% for words, names in {'Dismissed': dismissed, 'Superseded, and ' ~ fate: superseded}.items() if names %}
        {% do lines.append('  %s: %s.' % (words, airlock._some(names, 5))) %}
    {% endfor %}
    {{ return(lines) }}
{% endmacro %}

{% macro _headline(report) %}
    {% set counts = [] %}
    {% for words, statuses in {'failed': ['fail', 'error'], 'warned': ['warn'], 'could not judge': ['not_judged'],
                               'passed': ['pass'], 'did not run': ['skipped', 'not_selected']}.items() %}
        {% set count = report.rules | selectattr('status', 'in', statuses) | list | length %}
        {% if count %}
            {% do counts.append((count ~ ' ' if counts else airlock._plural(count, 'rule') ~ ' ') ~ words) %}
        {% endif %}
    {% endfor %}
    {% set failed = ', AND FAILED' if report.status == 'checked' and report.outcome == 'stop' else '' %}
    {{ return('%s: %s%s. %s.' % (
        report.dataset or 'Rules outside any dataset', report.status | upper | replace('_', ' '), failed, counts | join(', ') or 'No rules')) }}
{% endmacro %}

{% macro _finding_lines(label, rule, findings, most) %}
    {% set lines = [] %}
    {% for finding in findings[:most] %}
        {% do lines.append('  %-5s %s' % (label, finding.message)) %}
        {% if finding.remedy and (loop.last or finding.remedy != loop.nextitem.remedy) %}
            {% do lines.append('        ' ~ finding.remedy) %}
        {% endif %}
    {% endfor %}
    {% if findings | length > most %}
        {% do lines.append('        ... and more from %s: see the report.' % rule.name) %}
    {% endif %}
    {{ return(lines) }}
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
            % (report.version, unchanged, tables | join(', '), report.published_schema, files)) }}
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
