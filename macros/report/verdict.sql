{# Python words the verdict. Without it, the verdict is a plain list of what was found. #}
{% macro _show_verdict(dataset, report) %}
    {% set shown = airlock._explain('verdict', report, dataset.facts).result if dataset.facts %}
    {% if shown %}
        {% do airlock._python_module().print_last(shown.text, shown.gravity) %}
    {% else %}
        {% do print(modules.re.sub('[\x00-\x09\x0b-\x1f\x7f-\x9f]', '?', airlock._plain_verdict(dataset, report))) %}
    {% endif %}
{% endmacro %}

{% macro _plain_verdict(dataset, report, most=20) %}
{% set failures = dataset.failures | selectattr('is_open') | sort(attribute='needs_attention', reverse=true) %}
{{ '=' * 80 }}
{{ report.dataset or 'Rules outside any dataset' }}: {{ report.status | upper }}.
{%- for message in report.problems + report.faults %}
  stop: {{ message }}
{%- endfor %}
{%- for rule in report.rules if rule.status in ('error', 'fail', 'warn', 'not_judged') %}
  {{ rule.status }}: {{ rule.table }}: {{ rule.label }}{{ ': ' ~ rule.message if rule.message }}
{%- endfor %}
{%- for each in failures[:most] %}
  {{ each.action }}: {{ [each.table_name, each.batch] | select | join(' ') }}: {{ each.reason }} ({{ each.failures }})
{%- endfor %}
{%- if failures %}
  All failures are in {{ report.quarantine }}.
{%- endif %}
{%- if report.not_published_because %}
  Nothing was delivered: {{ report.not_published_because }}.
{%- endif %}
  Readers have {{ 'version ' ~ report.version if report.version else 'no version' }}.
{% endmacro %}
