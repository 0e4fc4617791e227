{% macro spark__engine_type(name) %}
    {{ return({'text': 'string', 'integer': 'bigint'}.get(name, name)) }}
{% endmacro %}

{% macro spark__describe_columns(relation) %}
    {% set columns = [] %}
    {% for column in airlock._driver_columns(relation) %}
        {% do columns.append([column[0], column[1] | lower | replace('_type', '')]) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{% macro spark__hashes(query) %}
    {% set number = 'cast(conv(substr(md5(content), 1, 15), 16, 10) as decimal(28, 0))' %}
    {% set hash = "md5(concat(count(*), ':', sum(%s)))" % number %}
    {{ return(dict(airlock._fetch('select name, %s from (%s) as hashed group by name' % (hash, query)))) }}
{% endmacro %}

{# dbt-spark's own loader writes missing values as 'None'. #}
{% macro spark__trusts_stock_seeds() %}{{ return(false) }}{% endmacro %}

{% macro spark__shares_ctes() %}{{ return(false) }}{% endmacro %}

{% macro spark__failing_statement(message) %}
    {{ return('select ' ~ airlock._quote(message)) }}
{% endmacro %}

{% macro spark__relations_beside(relation) %}
    {% if relation.schema | lower not in airlock._fetch('show schemas') | map('first') | map('lower') %}
        {{ return({}) }}
    {% endif %}
    {% set kinds = {} %}
    {% for kind in ('table', 'view') %}
        {% set names = airlock._fetch('show %ss in %s' % (kind, relation.schema)) | map(attribute=1) | map('lower') %}
        {% do kinds.update(dict.fromkeys(names, kind)) %}
    {% endfor %}
    {{ return(kinds) }}
{% endmacro %}

{% macro spark__renaming(relation, name) %}
    {{ return(['alter table %s rename to %s' % (relation, relation.replace_path(identifier=name))]) }}
{% endmacro %}

{% macro spark__as_transaction(statements) %}{{ return(statements) }}{% endmacro %}

{# Spark has no locks, so Python locks a file, which a build on another machine may not see. #}
{% macro spark__python_locks_builds() %}{{ return(false) }}{% endmacro %}

{% macro spark__type_fits(agreed, actual) %}{{ return(actual == {'time': 'text'}.get(agreed, agreed)) }}{% endmacro %}
