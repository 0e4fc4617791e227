{% macro _plural(count, noun) %}
    {{ return(count ~ ' ' ~ noun ~ ('' if count == 1 else 'es' if noun.endswith('ch') else 's')) }}
{% endmacro %}

{% macro _some(names, most=3) %}
    {{ return(names[:most] | join(', ') ~ (' and %s more' % (names | length - most) if names | length > most else '')) }}
{% endmacro %}

{# One of dbt's error messages, without the lines that only say where it was raised. #}
{% macro _cause(message) %}
    {% set cause = modules.re.sub('(?m)^\\s*(\\w+ Error( in .*)?|> (in|called by) .*|LINE \\d+: .*|\\^+)$', '', message or '') %}
    {{ return(cause.split() | join(' ') | truncate(600)) }}
{% endmacro %}
