{% macro spark__engine_type(name) %}
    {{ return({'text': 'string', 'integer': 'bigint'}.get(name, name)) }}
{% endmacro %}

{% macro spark__describe_columns(relation) %}
    {% set columns = [] %}
    {% for column in adapter.add_query('select * from %s limit 0' % relation, auto_begin=false)[1].description %}
        {% do columns.append([column[0], column[1] | lower | replace('_type', '')]) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{% macro spark__hashes(query) %}
    {% set number = 'cast(conv(substr(md5(content), 1, 15), 16, 10) as decimal(28, 0))' %}
    {{ return(dict(airlock._fetch("select name, md5(concat(count(*), ':', sum(%s))) from (%s) as hashed group by name" % (number, query)))) }}
{% endmacro %}

{# dbt-spark's own loader writes missing values as 'None'. #}
{% macro spark__trusts_stock_seeds() %}{{ return(false) }}{% endmacro %}

{% macro spark__failing_statement(message) %}
    {{ return('select ' ~ airlock._quote(message)) }}
{% endmacro %}
