{# Fails for each row in which the SQL condition `expression` is not true. Use it for whatever no other rule can say.
   An aggregate needs a window, as in `sum(amount) over ()`.

   - `unknown`: With `pass`, a row passes if the condition is NULL.
   - `reason`: What to show for a failing row, in place of the expression.

   Example: {expression: paid <= amount, reason: nobody pays more than is due} #}
{% test holds(model, expression, column_name=none, unknown='fail', reason=none, mostly=1, on_fail='stop') %}
    {%- set written = airlock._on_one_line(expression) %}
    {%- call(rule) airlock._rule(reason or written ~ ' holds', on_fail, mostly=mostly,
        reads=airlock._as_list(expression) + airlock._as_list(column_name), looser={'unknown': ['fail', 'pass']},
        damage={'how': 'any', 'condition': expression | string},
        takes={'unknown': ['fail', 'pass']}, unknown=kwargs) %}
        {% do airlock._refuse_aggregate(written) %}
        {% set names = airlock._columns_in(expression, airlock._columns(model)) %}
        {% set outcomes %}
            (
                select judged.*, {{ airlock._enclosed(expression) }} as _airlock_holds
                from {{ airlock._as(model, 'judged') }}
            ) as judged
        {% endset %}
        {% set always_unknown = airlock._lacks_values(outcomes, ['_airlock_holds']) if unknown == 'pass' else none %}
        {% call airlock._broken_rows(model, rule, blind=always_unknown) %}
            select
                judged.*,
                {{ airlock._text(airlock.literal(names | join(', ') or none)) }} as _airlock_column,
                {{ airlock._key_text(names) if names else airlock._text('null') }} as _airlock_value,
                {{ airlock.literal(reason or written ~ ' must hold') }} as _airlock_reason
            from {{ outcomes }}
            where not coalesce(_airlock_holds, {{ 'true' if unknown == 'pass' else 'false' }})
                and not {{ airlock._is_unreadable(names) }}
        {% endcall %}
    {% endcall %}
{% endtest %}

{% macro _refuse_aggregate(expression) %}
    {% set code = modules.re.sub("'[^']*'", "''", expression) %}
    {% set aggregates = 'sum|count|avg|mean|median|mode|stddev\\w*|var_\\w+|variance|quantile\\w*|bool_(?:and|or)|every' %}
    {# With two arguments, SQLite's min and max are no aggregates. #}
    {% set found = modules.re.search('(?i)\\b(%s|(?:min|max)(?=\\s*\\([^,()]*\\)))\\s*\\(' % aggregates, code) %}
    {% if found and not modules.re.search('(?i)\\b(select|from|over)\\b', code) %}
        {% do airlock._refuse('holds judges each row, and %s() is of many. For the whole table, write `%s(...) over ()`; '
            % (found[1], found[1]) ~ 'for each batch, `over (partition by _batch)`. Or use the rule `aggregate`.') %}
    {% endif %}
{% endmacro %}
