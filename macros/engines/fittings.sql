{# What a published table has beside its rows, for the engines that copy that from its model. #}

{# Those whose columns are all published. An earlier version is not held to today's constraints. #}
{% macro _that_fit(table, fittings) %}
    {% set names, fitting = table.columns | map(attribute='name') | list, [] %}
    {% for each in fittings if not each.needs | reject('in', names) | list
           and (table.has_constraints or each.kind in ('comment', 'index')) %}
        {% do fitting.append(each) %}
    {% endfor %}
    {{ return(fitting) }}
{% endmacro %}

{# The name of an index or a constraint that Airlock makes. #}
{% macro _own_name(table_name, definition) %}
    {{ return('airlock_' ~ local_md5(table_name ~ definition)) }}
{% endmacro %}

{% macro _commenting(relation, fittings) %}
    {% set statements = [] %}
    {% for comment in fittings | selectattr('kind', 'eq', 'comment') %}
        {% set subject = 'column %s.%s' % (relation, airlock._quote(comment.column_name)) if comment.column_name
            else 'table %s' % relation %}
        {% do statements.append('comment on %s is %s' % (subject, airlock.literal(comment.text))) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}
