{% macro _plural(count, noun) %}
    {{ return('{:,} {}{}'.format(count, noun, '' if count == 1 else 'es' if noun.endswith('ch') else 's')) }}
{% endmacro %}

{% macro _some(names, most=3) %}
    {% set more = ' and %s more' % (names | length - most) if names | length > most else '' %}
    {{ return(names[:most] | join(', ') ~ more) }}
{% endmacro %}
