{% macro _plural(count, noun) %}
    {{ return('{:,} {}{}'.format(count, noun, '' if count == 1 else 'es' if noun.endswith('ch') else 's')) }}
{% endmacro %}

{% macro _some(names, most=3) %}
    {% set more = ' and %s more' % (names | length - most) if names | length > most else '' %}
    {{ return(names[:most] | join(', ') ~ more) }}
{% endmacro %}

{# A hint for a name that is not among `known`: the one that shares the most pairs of letters with it, or all. #}
{% macro _nearest(name, known) %}
    {% set pairs = modules.re.compile('(?=(..))') %}
    {% set own = pairs.findall(' %s ' % name | lower) %}
    {% set scored = [] %}
    {% for candidate in known %}
        {% set theirs = pairs.findall(' %s ' % candidate | lower) %}
        {% do scored.append((2 * own | select('in', theirs) | list | length / (own + theirs) | length, candidate)) %}
    {% endfor %}
    {% set score, best = scored | max | default((0, none)) %}
    {{ return('did you mean %s?' % best if score >= 0.4 else 'the choices are ' ~ known | join(', ')) }}
{% endmacro %}

{# A user's expression in brackets. It may end in a comment. #}
{% macro _enclosed(expression) %}
    {{ return('(%s%s)' % (expression | trim, '\n' if '--' in expression | string else '')) }}
{% endmacro %}
