{# Fails for each row whose value is not among `values`. Use it to catch a new spelling, which filters would silently
   leave out. Quote text such as `"NO"`, which YAML reads as false.

   Example: {column_name: country, values: [DE, FR, NL, "NO"]} #}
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
