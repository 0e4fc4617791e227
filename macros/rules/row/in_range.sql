{# Fails for each row whose value is below `min`, above `max`, or not finite. Use it to catch wrong units, and
   stand-ins such as -999. A date as the bound of a timestamp means the midnight at which that day starts.

   - `columns`: Bounds for several columns, as `{COLUMN: {min: 0, max: 9}}`.

   Example: {column_name: amount, min: 0, max: 5000} #}
{% test in_range(model, column_name=none, min=none, max=none, columns=none, mostly=1, on_fail='stop') %}
    {%- do airlock._check_argument_names(kwargs) %}
    {%- set bounds, claims = {}, [] %}
    {%- for name in airlock._named_columns(column_name, columns) %}
        {%- set own = airlock._as_mapping(name, columns.get(name) or {}) if columns is mapping else {} %}
        {%- for key in own %}
            {%- do airlock._check_choice('a bound', key, ['min', 'max']) %}
        {%- endfor %}
        {%- do bounds.update({name: {'min': own.get('min', min), 'max': own.get('max', max)}}) %}
        {%- do claims.append(airlock._range_words(bounds[name].min, bounds[name].max)) %}
    {%- endfor %}
    {%- call(rule) airlock._rule(zip(bounds, claims) | map('join', ' is ') | join('; '), on_fail, mostly=mostly,
        kind='validity', reads=bounds | list, looser={'min': 'lower', 'max': 'higher', 'columns': 'shorter'},
        damage={'how': 'past_bounds', 'bounds': bounds}) %}
        {% set kinds, breaches = airlock._kinds_of(model, bounds), {} %}
        {% for name, words in zip(bounds, claims) %}
            {% set value, kind, low, high = airlock.column(name), kinds[name], bounds[name].min, bounds[name].max %}
            {# Engines put NaN above every number, so two bounds catch it. #}
            {% set outside = [
                value ~ ' < ' ~ airlock._typed_literal(low, kind) if low is not none,
                value ~ ' > ' ~ airlock._typed_literal(high, kind) if high is not none,
                'not ' ~ airlock._is_finite(value) if kind == 'double' and (low is none or high is none)] %}
            {% do breaches.update({name: {
                'when': outside | select | join(' or '), 'reason': airlock.literal(name ~ ' must be ' ~ words)}}) %}
        {% endfor %}
        {% call airlock._broken_rows(model, rule, blind=airlock._lacks_values(model, bounds | list)) %}
            {{ airlock._breaching_rows(model, breaches) }}
        {% endcall %}
    {% endcall %}
{% endtest %}
