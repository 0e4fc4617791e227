{# Rows whose value is present and is below `min`, above `max`, or not a finite number. #}
{% test in_range(model, column_name, min=none, max=none, mostly=1, on_fail='stop') %}
    {% set value = airlock.column(column_name) %}
    {% set kind = airlock._kind_of(airlock._columns(model), column_name) %}
    {% call airlock.row_rule(model, column_name, mostly, on_fail, 'be ' ~ airlock._range_words(min, max)) %}
        {% if min is not none %} {{ value }} < {{ airlock._typed_literal(min, kind) }} {% endif %}
        {% if min is not none and max is not none %} or {% endif %}
        {% if max is not none %} {{ value }} > {{ airlock._typed_literal(max, kind) }} {% endif %}
        {% if kind == 'double' %} or not {{ airlock._is_finite(value) }} {% endif %}
    {% endcall %}
{% endtest %}
