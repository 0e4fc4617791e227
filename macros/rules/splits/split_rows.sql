{# A rule on splits. The caller gives the CTEs `pooled`, which it judges, and `_airlock_broken`. #}
{% macro _splits_rule(claim, on_fail, splits, damage) %}
    {%- set names, ctes = airlock._names_of(splits, 'splits') if splits else [], caller %}
    {%- call(rule) airlock._rule(claim, on_fail, returns='other_rows', scope='feed',
        splits=names, looser={'splits': 'shorter'}, damage={'how': damage, 'tables': names}, **kwargs) %}
        {% if not splits or splits is string or splits is not sequence or splits.render is defined %}
            {% do airlock._refuse("`splits` is a list, such as [ref('train'), ref('test')].") %}
        {% endif %}
        {{ ctes() }}
        {{ airlock._with_action(airlock.literal(rule.on_fail), airlock._has_no_rows('pooled')) }}
    {% endcall -%}
{% endmacro %}

{# The rows of all splits in the table's columns, with `_airlock_split` (a name) and `_airlock_order`. #}
{% macro _split_rows(splits, names) %}
    {% for split in splits %}
        select
            {{ airlock._column_list(names) if names else '*' }},
            {{ airlock.literal(airlock._parent_at(split).name) }} as _airlock_split,
            {{ loop.index }} as _airlock_order
        from {{ split }}
        {{ 'union all' if not loop.last }}
    {% endfor %}
{% endmacro %}

{# The table's columns that every split has too. #}
{% macro _split_columns(model, splits) %}
    {% set shared = airlock._columns(model) | list %}
    {% for split in splits %}
        {% for name in shared | reject('in', airlock._columns(split)) | list %}
            {% do shared.remove(name) %}
        {% endfor %}
    {% endfor %}
    {{ return(shared) }}
{% endmacro %}
