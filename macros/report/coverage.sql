{# `columns`: for each rule, those whose values it judges. `unguarded`: for each published table, those that no rule
   judges, going by name, on the table or on any that it is built from. #}
{% macro _coverage(dataset) %}
    {% set names_of, read, guarded, unguarded = {}, {}, {}, {} %}
    {% for rule in dataset.rules if rule.has_looked and rule.settings.get('reads') != [] %}
        {% set subject = dataset.by_id[rule.subject_id] %}
        {% if subject.unique_id not in names_of %}
            {% do names_of.update(
                {subject.unique_id: [] if subject.is_ephemeral else airlock._column_names(subject.relation_name)}) %}
        {% endif %}
        {% do read.update({rule.unique_id: airlock._columns_in(airlock._text_read_by(rule), names_of[subject.unique_id])}) %}
        {% do guarded.setdefault(subject.unique_id, []).extend(read[rule.unique_id] | map('lower')) %}
    {% endfor %}
    {% for table in dataset.tables if table.was_built %}
        {% set upstream = airlock._lineage([table.unique_id]) %}
        {% set names = dict.fromkeys(guarded | items | selectattr(0, 'in', upstream) | sum(attribute=1, start=[])) %}
        {% for name in airlock._data_columns(airlock._column_names(table.relation_name)) if name | lower not in names %}
            {% do unguarded.setdefault(table.name, []).append(name) %}
        {% endfor %}
    {% endfor %}
    {{ return({'columns': read, 'unguarded': unguarded}) }}
{% endmacro %}

{# Text that names the columns which a rule judges: what it declares that it `reads`, or else its SQL. #}
{% macro _text_read_by(rule) %}
    {% if rule.settings.get('reads') %}
        {{ return(rule.settings.reads | join(' ')) }}
    {% elif rule.rule_type and rule.written.get('column_name') %}
        {{ return(rule.written.column_name) }}
    {% endif %}
    {# A rule on every column of its baseline quotes those that it judges. #}
    {% set quoted = modules.re.findall('"[^"]+"|`[^`]+`', rule.sql) | join(' ') %}
    {{ return(quoted if rule.settings.get('needs') is not none else rule.sql) }}
{% endmacro %}
