{# The rows of all splits in the table's columns, with `_airlock_split` (a name) and `_airlock_order`. #}
{% macro _split_rows(splits, names) %}
    {% if splits is string or splits is not sequence or not splits %}
        {{ exceptions.raise_compiler_error("`splits` is a list, such as [ref('train'), ref('test')].") }}
    {% endif %}
    {% for split in splits if execute %}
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
    {% for split in splits if execute %}
        {% set present = airlock._columns(split) %}
        {% for name in shared | reject('in', present) | list %}
            {% do shared.remove(name) %}
        {% endfor %}
    {% endfor %}
    {{ return(shared) }}
{% endmacro %}
