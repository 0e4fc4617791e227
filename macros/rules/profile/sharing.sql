{# For each value of a baseline's measures and categories that at least `fewest` rows have, how many values of each
   key go with it. `dbt_airlock.baseline.own_values.Sharing` has the same shape as a type. #}
{% macro _baseline_sharing(seed_name, roles, names_of_keys, fewest) %}
    {% set declared = airlock._baseline_declaration(airlock._node_named(seed_name)) %}
    {% set trusted = airlock._trusted_rows(declared.trusted, declared.get('where')) %}
    {% set types = airlock._columns(declared.trusted.relation_name) %}
    {% set keys = airlock._keys_among(types, dict(declared, names_of_keys=names_of_keys)) %}
    {% set readings, rows = {}, [] %}
    {% for name, role in roles.items() if role in ('measure', 'category') %}
        {% do readings.update({name: airlock._reading(types[name])}) %}
    {% endfor %}
    {% for key in ([''] + keys if readings else []) %}
        {% set counted = 'count(batch)' if key else 'sum(n)' %}
        {% set query %}
            with {{ airlock.profile(trusted, readings, airlock.column(key) if key else 'null') }},

            totals as (
                select column_name, sum(n) as present, count(distinct batch) as in_all
                from value_counts
                where number is not null or category is not null
                group by column_name
            )

            select column_name, number, category, {{ airlock.literal(key) }}, {{ counted }}, max(in_all)
            from value_counts inner join totals using (column_name)
            where number is not null or category is not null
            group by column_name, number, category
            {# There may be millions of rarer numbers, and to round one of those does no harm. #}
            having sum(n) >= {{ fewest }} and (category is not null or 1000 * sum(n) >= max(present))
        {% endset %}
        {% do rows.extend(airlock._fetch(query)) %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}
