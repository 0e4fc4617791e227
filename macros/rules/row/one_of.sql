{# Rows whose value is present and is not one of `values`. #}
{% test one_of(model, column_name, values, mostly=1, on_fail='stop') %}
    {%- set values = airlock._as_list(values) %}
    {%- set listed = 'one of ' ~ airlock._some(values, 12) %}
    {%- call airlock.row_rule(model, column_name, mostly, on_fail, must='be ' ~ listed, says='is ' ~ listed,
        looser={'values': 'longer'}, damage={'how': 'unknown_value'}, unknown=kwargs) %}
        {% set kind = airlock._kind_of(model, column_name) %}
        {{ airlock.column(column_name) }} not in (
            {%- for value in values %}{{ airlock._typed_literal(value, kind) }}{{ ', ' if not loop.last }}{% endfor -%}
        )
    {% endcall %}
{% endtest %}
