{# The rules on files give each kind of fault an action of its own. #}

{% macro _action_by_kind(by_kind) -%}
    case
        {% for action, kinds in by_kind | dictsort | groupby(1) %}
        when kind in ({{ airlock.literals(kinds | map('first')) }}) then '{{ action }}'
        {% endfor %}
        else 'pass'
    end
{%- endmacro %}

{# What the rules on files declare of their arguments `on_KIND`, which are `given` by kind. Other kinds have a `fixed` action. #}
{% macro _actions_on_kinds(given, fixed, on_fail, choices, may_pass) %}
    {% set declared = {'by_kind': dict(fixed), 'implied': {}, 'looser': {}} %}
    {% for kind, stated in given.items() %}
        {% set allowed = choices + (['pass'] if kind in may_pass else []) %}
        {% set action = airlock._action(stated or on_fail, allowed, 'on_' ~ kind if stated else 'on_fail') %}
        {% do declared.by_kind.update({kind: action}) %}
        {% do declared.implied.update({'on_' ~ kind: action}) %}
        {% do declared.looser.update({'on_' ~ kind: allowed}) %}
    {% endfor %}
    {{ return(declared) }}
{% endmacro %}

{# The seed that a shape rule is on. #}
{% macro _loaded_subject(model) %}
    {% set seed = airlock._subject() %}
    {% if seed.resource_type != 'seed' %}
        {% do airlock._refuse('This rule judges the files of a seed. On a model or source, use has_columns.') %}
    {% elif config.get('where') %}
        {% do airlock._refuse('This rule judges whole files, and takes no `where`.') %}
    {% elif airlock._runs_rules() and '_row_id' not in airlock._column_names(model) %}
        {% do airlock._refuse(seed.name ~ ' ' ~ airlock._shim_message()) %}
    {% endif %}
    {{ return(seed) }}
{% endmacro %}
