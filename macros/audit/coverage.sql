{# The columns whose values a rule judges. Rules on shape and on the number of rows judge none. #}
{% macro _columns_read(test, outcomes, columns) %}
    {% set type = airlock._rule_type(test) %}
    {% set result = outcomes.get(test.unique_id) %}
    {% if not result or type in ('matches_header', 'parses', 'has_columns', 'never_columns', 'same_schema', 'reconciles',
                                 'splits_cover', 'row_count') %}
        {{ return([]) }}
    {% endif %}
    {% set code = result.node.compiled_code | default('', true) %}
    {% set named = [] %}
    {% for key, value in test.get('_airlock_arguments', {}).items()
           if type and key in ('column_name', 'columns', 'key', 'time', 'expression', 'condition') %}
        {% do named.extend(airlock._as_list(value)) %}
    {% endfor %}
    {# A rule on every column of its baseline quotes those that it judges. #}
    {% set text = named | join(' ') or (modules.re.findall('"[^"]+"|`[^`]+`', code) | join(' ') if type else code) %}
    {{ return(airlock._columns_in(text, columns)) }}
{% endmacro %}

{# `columns`: for each rule, those that it reads. `unguarded`: for each published table, those that no rule reads,
   going by name, on the table or on any that it is built from. #}
{% macro _coverage(dataset, outcomes) %}
    {% set types, read, guarded, unguarded = {}, {}, {}, {} %}
    {% for test in dataset.rules if test.unique_id in outcomes and outcomes[test.unique_id].status | string in ('pass', 'warn', 'fail') %}
        {% set subject = airlock._subject(test) %}
        {% if subject.unique_id not in types %}
            {% do types.update({subject.unique_id: {} if airlock._is_ephemeral(subject) else airlock._columns(subject.relation_name)}) %}
        {% endif %}
        {% do read.update({test.unique_id: airlock._columns_read(test, outcomes, types[subject.unique_id])}) %}
        {% do guarded.setdefault(subject.unique_id, []).extend(read[test.unique_id] | map('lower')) %}
    {% endfor %}
    {% for table in dataset.tables if airlock._was_built(table, outcomes) %}
        {% set upstream = airlock._lineage([table.unique_id]) %}
        {% set names = dict.fromkeys(guarded | items | selectattr(0, 'in', upstream) | sum(attribute=1, start=[])) %}
        {% for name in airlock._data_columns(airlock._columns(table.relation_name)) if name | lower not in names %}
            {% do unguarded.setdefault(table.name, []).append(name) %}
        {% endfor %}
    {% endfor %}
    {{ return({'columns': read, 'unguarded': unguarded}) }}
{% endmacro %}
