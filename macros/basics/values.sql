{# Values as users write them in YAML and vars. #}

{% macro _as_list(value) %}
    {% if value is none or value is undefined %}
        {{ return([]) }}
    {% endif %}
    {{ return(value | list if value is sequence and value is not string else [value]) }}
{% endmacro %}

{# True or false, also from the text that a var behind `env_var` is; none if it is neither. #}
{% macro _flag(value) %}
    {{ return({'true': true, '1': true, 'yes': true, 'false': false, '0': false}.get(value | string | lower)) }}
{% endmacro %}

{% macro _fits(value, takes) %}
    {{ return({
        'flag': value is boolean,
        'share': value is number and value is not boolean and 0 <= value <= 1,
        'fail_or_warn': value in ('fail', 'warn'),
        'mapping': value is mapping}.get(takes, true)) }}
{% endmacro %}

{% macro _is_plain_name(name) %}
    {{ return(modules.re.fullmatch('\\w[\\w-]*', name) is not none) }}
{% endmacro %}
