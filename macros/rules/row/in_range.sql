{# Rows whose value is present and is below `min`, above `max`, or not a finite number. `columns` may give several
   columns a {min, max} each. #}
{% test in_range(model, column_name=none, min=none, max=none, columns=none, mostly=1, on_fail='stop') %}
    {% set ranges = dict(dict.fromkeys(airlock._named_columns(column_name, columns), {}), **(columns if columns is mapping else {})) %}
    {% set types = airlock._columns(model) %}
    {% set breaches, claims = {}, [] %}
    {% for name, own in ranges.items() %}
        {% for key in own %}
            {% do airlock._check_choice('a bound', key, ['min', 'max']) %}
        {% endfor %}
        {% set value, kind = airlock.column(name), airlock._kind_of(types, name) %}
        {% set low, high = own.get('min', min), own.get('max', max) %}
        {% do claims.append(name ~ ' must be ' ~ airlock._range_words(low, high)) %}
        {% set outside = [
            value ~ ' < ' ~ airlock._typed_literal(low, kind) if low is not none,
            value ~ ' > ' ~ airlock._typed_literal(high, kind) if high is not none,
            'not ' ~ airlock._is_finite(value) if kind == 'double' and (low is none or high is none)] %}
        {# Engines put NaN above every number, so two bounds catch it. #}
        {% do breaches.update({name: {'when': outside | select | join(' or '), 'reason': airlock.literal(claims[-1])}}) %}
    {% endfor %}
    {% call airlock._broken_rows(model, claims | join('; '), mostly, on_fail) %}
        {{ airlock._breaching_rows(model, breaches) }}
    {% endcall %}
{% endtest %}
