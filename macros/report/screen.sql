{# The lines of a verdict's findings, gravest first, for as many as fit in `room`. The first always does. #}
{% macro _finding_lines(report, room) %}
    {% set findings = airlock._findings_by_gravity(report) %}
    {% set lines, remedies, left_out = [], [], [] %}
    {% for finding in findings %}
        {% set own = ['  %-5s %s' % (finding.label, finding.message)] %}
        {% if finding.remedy and finding.remedy != remedies | last %}
            {% do own.append('        ' ~ finding.remedy) %}
        {% endif %}
        {% if lines and (left_out or airlock._height(lines + own) > room - (0 if loop.last else 1)) %}
            {% do left_out.append(finding.label) %}
        {% else %}
            {% do lines.extend(own) %}
            {% do remedies.append(finding.remedy) %}
        {% endif %}
    {% endfor %}
    {% set counts = [] %}
    {% for label in left_out | unique %}
        {% do counts.append('%s %s' % (left_out | select('eq', label) | list | length, label)) %}
    {% endfor %}
    {% set where = '`airlock report %s`' % airlock._shell_word(report.dataset) if report.dataset else 'the report' %}
    {{ return(lines + (['        Not shown: %s. See %s.' % (counts | join(', '), where)] if counts else [])) }}
{% endmacro %}

{# How many rows of a terminal these lines take. #}
{% macro _height(lines, screen_width=120) %}
    {% set rows = [] %}
    {% for line in lines %}
        {% do rows.append(1 + (line | length - 1) // screen_width) %}
    {% endfor %}
    {{ return(rows | sum) }}
{% endmacro %}

{# All that a report has found, each with its `label`. #}
{% macro _findings_by_gravity(report) %}
    {% set found = report.rules | sum(attribute='findings', start=[]) + airlock._problem_findings(report)
        + airlock._inbox_findings(report) %}
    {% set labels = {'stop': 'FAIL', 'hold_batch': 'HELD', 'set_aside': 'ASIDE', 'warn': 'WARN',
                     'not_judged': 'WARN', 'tolerated': 'NOTE', 'pass': 'NOTE'} %}
    {% set findings = [] %}
    {% for action, label in labels.items() %}
        {% for finding in found if finding.action == action %}
            {% do findings.append(dict(finding, label=label)) %}
        {% endfor %}
    {% endfor %}
    {{ return(findings) }}
{% endmacro %}

{# What stops the dataset, other than a rule. A limit that many batches break is told once. #}
{% macro _problem_findings(report) %}
    {% set endings, repeats = {}, [] %}
    {% for source, alike in report.failures | selectattr('is_releasable') | rejectattr('rule') | groupby('source') %}
        {% do endings.update({alike[0].summary: airlock._same_goes_for(alike | length - 1, 'batch', alike[-1].batch)}) %}
        {% do repeats.extend(alike[1:] | map(attribute='summary')) %}
    {% endfor %}
    {% set findings = [] %}
    {% for problem in report.problems + report.faults if problem in endings or problem not in repeats %}
        {% set message = problem.rstrip('.') ~ endings[problem] ~ '.' if endings.get(problem) else problem %}
        {% do findings.append({'action': 'stop', 'message': message, 'remedy': none}) %}
    {% endfor %}
    {{ return(findings) }}
{% endmacro %}

{# Files that are not read, once for each reason, and files that were replaced. #}
{% macro _inbox_findings(report) %}
    {% set findings = [] %}
    {% for kind, files in report.passed_over | rejectattr('dismissal') | groupby('kind') %}
        {% set others = '. Likewise: ' ~ airlock._some(files[1:] | map(attribute='batch') | list) if files[1:] else '' %}
        {% do findings.append({'action': 'pass' if files[0].is_harmless else 'stop', 'remedy': files[0].remedy,
                               'message': '%s: %s%s' % (files[0].batch, files[0].message, others)}) %}
    {% endfor %}
    {% for file in report.changed_files[:1] %}
        {% set others = report.changed_files[1:] | map(attribute='file') | list %}
        {% set message = '{} was replaced since the last delivery: it has {}, and had {:,}.'.format(
            file.file, airlock._plural(file.rows, 'row'), file.rows_before) %}
        {% do findings.append({'action': 'pass', 'remedy': none,
                               'message': message ~ (' Also replaced: %s.' % airlock._some(others) if others else '')}) %}
    {% endfor %}
    {{ return(findings) }}
{% endmacro %}
