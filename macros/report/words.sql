{% macro _plural(count, noun) %}
    {{ return('{:,} {}{}'.format(count, noun, '' if count == 1 else 'es' if noun.endswith('ch') else 's')) }}
{% endmacro %}

{% macro _some(names, most=3) %}
    {% set more = ' and %s more' % (names | length - most) if names | length > most else '' %}
    {{ return(names[:most] | join(', ') ~ more) }}
{% endmacro %}

{# What follows a finding on one file or batch when `others` have it too. #}
{% macro _same_goes_for(others, noun, last) %}
    {% if others > 1 %}
        {{ return('. The same goes for %s, up to %s' % (airlock._plural(others, 'more ' ~ noun), last)) }}
    {% endif %}
    {{ return('. The same goes for ' ~ last if others else '') }}
{% endmacro %}

{# A name as one word of a shell's command. #}
{% macro _shell_word(name) %}
    {% if modules.re.fullmatch('[A-Za-z0-9_@%+=:,./-]+', name) %}
        {{ return(name) }}
    {% endif %}
    {{ return("'%s'" % name.replace("'", "'\"'\"'")) }}
{% endmacro %}
