{# Fails for each row whose value does not match the regular expression `pattern` from end to end. Use it on codes,
   because a malformed code joins to nothing.

   Example: {column_name: country, pattern: "[A-Z]{2}"} #}
{% test matches(model, column_name, pattern, mostly=1, on_fail='stop') %}
    {%- call airlock.row_rule(model, column_name, mostly, on_fail, must='match ' ~ pattern, says='matches ' ~ pattern,
        damage={'how': 'unknown_value'}, unknown=kwargs) %}
        not {{ airlock._full_match(airlock._text(airlock.column(column_name)), pattern | string) }}
    {% endcall %}
{% endtest %}
