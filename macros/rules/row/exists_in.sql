{# Fails for each row whose values are not found together in another table. Use it because such rows vanish in a
   join.

   - `to`: The other table. If its rules keep rows out, or it is a seed of snapshots or updates, give a model that
     reads it through `airlock.passed`.
   - `field`: Its column or columns. By default they have the same names.
   - `to_where`: A SQL condition that picks its rows.

   Example: {column_name: customer_id, to: ref('customers'), field: id} #}
{% test exists_in(model, column_name=none, to=none, field=none, mostly=1, on_fail='stop', columns=none, to_where=none) %}
    {%- set names, lookup = airlock._listed_columns(column_name, columns), airlock._name_of(to, 'to') %}
    {%- set place = lookup ~ (' where ' ~ airlock._on_one_line(to_where) if to_where else '') %}
    {%- set shown, is_compound = names | join(', '), names | length > 1 %}
    {%- call(rule) airlock._rule('%s %s in %s' % (shown, 'exist together' if is_compound else 'exists', place), on_fail,
        mostly=mostly, reads=names, looser={'columns': 'shorter'}, damage={'how': 'unknown_value'},
        unknown=kwargs) %}
        {% if not to %}
            {% do airlock._refuse('This rule needs the argument `to`.') %}
        {% endif %}
        {% set fields = airlock._listed_columns(none, field) or airlock._named_columns(column_name, columns) %}
        {% if fields | length != names | length %}
            {% do airlock._refuse('`field` needs one name for each of the columns to look for.') %}
        {% endif %}
        {% do airlock._refuse_superseded(to, 'to') %}
        {% do airlock._refuse_lookup_with_kept_out_rows(to) %}
        {% set is_whole, is_found = [], [] %}
        {% for name, their_name in zip(names, fields) %}
            {% if not airlock._parent_at(to).is_ephemeral %}
                {% do airlock._refuse_text_against_number(model, name, to, their_name) %}
            {% endif %}
            {% do is_whole.append(airlock.column(name) ~ ' is not null') %}
            {% do is_found.append('lookup.%s = judged.%s' % (airlock.column(their_name), airlock.column(name))) %}
        {% endfor %}
        {% set is_whole = is_whole | join(' and ') %}
        {% call airlock._broken_rows(model, rule, blind='not exists (select 1 from %s where %s)' % (model, is_whole)) %}
            select
                judged.*,
                {{ airlock.literal(shown) }} as _airlock_column,
                {{ airlock._key_text(names) if is_compound else airlock._text(airlock.column(shown)) }} as _airlock_value,
                {{ airlock.literal('%s must exist%s in %s' % (shown, ' together' if is_compound else '', place)) }} as _airlock_reason
            from {{ airlock._as(model, 'judged') }}
            where {{ is_whole }} and not exists (
                select 1 from {{ airlock._as(airlock._rows_where(to, to_where), 'lookup') }}
                where {{ is_found | join(' and ') }}
            )
        {% endcall %}
    {% endcall %}
{% endtest %}

{# A row must not pass for a partner that readers never get. #}
{% macro _refuse_lookup_with_kept_out_rows(to) %}
    {% for rule in airlock._rules_on(airlock._parent_at(to)) if airlock._keeps_rows_out(rule) %}
        {% do airlock._refuse('%s also holds the rows that its rules keep out. ' % airlock._name_of(to, 'to')
            ~ 'Look in a model that selects it through airlock.passed.') %}
    {% endfor %}
{% endmacro %}

{% macro _refuse_text_against_number(model, name, to, field) %}
    {% set own, theirs = airlock._kind_of(model, name), airlock._kind_of(to, field) %}
    {% if own and theirs and (own == 'text') != (theirs == 'text') %}
        {% do airlock._refuse('%s is %s and %s is %s, so 007 would equal 7. Give them one type.' % (name, own, field, theirs)) %}
    {% endif %}
{% endmacro %}
