{# Rows whose value is present and is not found in column `field` (by default of the same name) of `to`. #}
{% test exists_in(model, column_name, to, field=none, mostly=1, on_fail='stop') %}
    {% set field = field or column_name %}
    {% if execute and not airlock._is_ephemeral(airlock._parent_at(to)) %}
        {% set own = airlock._kind_of(airlock._columns(model), column_name) %}
        {% set theirs = airlock._kind_of(airlock._columns(to), field) %}
        {% if own and theirs and (own == 'text') != (theirs == 'text') %}
            {{ exceptions.raise_compiler_error(
                '%s is %s and %s is %s, so 007 would equal 7. Give them one type.' % (column_name, own, field, theirs)) }}
        {% endif %}
    {% endif %}
    {% call airlock.row_rule(model, column_name, mostly, on_fail, 'exist in ' ~ airlock._name_of(to, 'to')) %}
        not exists (
            select 1 from (select * from {{ to }}) as lookup
            where lookup.{{ airlock.column(field) }} = judged.{{ airlock.column(column_name) }}
        )
    {% endcall %}
{% endtest %}
