{# Whether the current rule may keep what it works out in tables. The commands need its SQL whole, to run it on other data. #}
{% macro _may_keep_work() %}
    {{ return(airlock._runs_rules() and airlock._experiment() is none) }}
{% endmacro %}

{% macro _work_table(rule, name) %}
    {{ return(api.Relation.create(rule.get('database'), rule.schema, '_airlock_%s_%s' % (name, local_md5(rule.unique_id)))) }}
{% endmacro %}

{# Runs a query once for the current rule, and returns one for its result. #}
{% macro _kept(name, query) %}
    {% set table = airlock._work_table(model, name) %}
    {% do airlock._execute(['drop table if exists %s' % table, 'create table %s as %s' % (table, query)]) %}
    {{ return('select * from %s' % table) }}
{% endmacro %}

{# CTEs from `stages`: pairs of a name and of CTEs, among which later stages read only the one of that name. Where the
   engine would work a CTE out again for each reader, that one is kept in a table. A stage with no name stays as it is. #}
{% macro _in_stages(stages, rule) %}
    {% set ctes = [] %}
    {% for name, text in stages %}
        {% if name and airlock._may_keep_work() and airlock._repeats_ctes() %}
            {% set query = 'with %s select * from %s' % ((ctes + [text]) | join(',\n'), name) %}
            {% do ctes.append('%s as (%s)' % (name, airlock._kept(name, airlock._on_rows_in_play(query, rule)))) %}
        {% else %}
            {% do ctes.append(text) %}
        {% endif %}
    {% endfor %}
    {{ return(ctes | join(',\n')) }}
{% endmacro %}

{# Once their result is kept. They may have values of the data, which must not outlast an erasure. #}
{% macro _drop_stages(stages) %}
    {% for name, text in stages if name and airlock._may_keep_work() and airlock._repeats_ctes() %}
        {% do airlock._execute(['drop table if exists %s' % airlock._work_table(model, name)]) %}
    {% endfor %}
{% endmacro %}
