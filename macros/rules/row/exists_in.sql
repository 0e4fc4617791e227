{# Rows whose value is present and is not found in column `field` (by default of the same name) of `to`. #}
{% test exists_in(model, column_name, to, field=none, mostly=1, on_fail='stop') %}
    {% set field, lookup = field or column_name, airlock._name_of(to, 'to') %}
    {% call airlock.row_rule(model, column_name, mostly, on_fail, must='exist in ' ~ lookup, says='exists in ' ~ lookup,
        kind='consistency', damage={'how': 'unknown_value'}, unknown=kwargs) %}
        {% if execute and not airlock._parent_at(to).is_ephemeral %}
            {% set own, theirs = airlock._kind_of(model, column_name), airlock._kind_of(to, field) %}
            {% if own and theirs and (own == 'text') != (theirs == 'text') %}
                {% do airlock._refuse(
                    '%s is %s and %s is %s, so 007 would equal 7. Give them one type.' % (column_name, own, field, theirs)) %}
            {% endif %}
        {% endif %}
        {% if execute and airlock._mode_of(airlock._parent_at(to)) != 'append' %}
            {% do airlock._refuse('%s also holds superseded rows. Look in a model that selects it through airlock.passed.'
                % lookup) %}
        {% endif %}
        not exists (
            select 1 from (select * from {{ to }}) as lookup
            where lookup.{{ airlock.column(field) }} = judged.{{ airlock.column(column_name) }}
        )
    {% endcall %}
{% endtest %}
