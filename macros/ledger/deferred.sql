{# The ledger of the target that this run defers to, which is only ever read. dbt does not say where that target keeps
   it, so it is known by having built the deferred tables. #}

{# Its tables by name, and the `target_schema` that built them; none if there is no such ledger that can be read. #}
{% macro _deferred_ledger() %}
    {% set relations, found = airlock._deferred_relations(), [] %}
    {% for database in relations.values() | unique %}
        {% for schema in airlock._schemas_having(database, ['ends', 'airlock_ends']) %}
            {% set ledger = airlock._ledger_in(api.Relation.create(database, schema, 'any', type='table'), 'ends') %}
            {% set query %}
                select {{ airlock._text('max(ends.recorded_at)') }}, target_schema
                from {{ ledger.ends }} as ends
                inner join {{ ledger.starts }} as starts on ends.run_id = starts.run_id and ends.node_id = starts.node_id
                where status = 'success' and relation in ({{ airlock.literals(relations) }})
                group by target_schema
            {% endset %}
            {% for built_at, target_schema in (airlock._fetch(query) if ledger else []) %}
                {% do found.append(dict(ledger, built_at=built_at, target_schema=target_schema)) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {{ return(found | max(attribute='built_at') | default(none)) }}
{% endmacro %}

{# Some schema macros give every target the same schemas. #}
{% macro _refuse_writing_where_deferred(rules) %}
    {% set theirs = airlock._deferred_ledger() %}
    {% if not theirs %}
        {{ return(none) }}
    {% elif theirs.ends | string == airlock.audit_table('ends') | string %}
        {% do airlock._refuse('This run would write to %s, the audit schema of the target that it defers to. '
            % theirs.ends.schema
            ~ "Give it its own, with --vars '{airlock_schemas: {audit: ci_audit, published: ci_published}}'.") %}
    {% endif %}
    {% set stored = airlock._fetch("select distinct relation from %s where node_id like 'test.%%' and relation is not null"
        % theirs.ends) | map('first') | list %}
    {% set schemas = modules.re.findall('(?m)^(.*)\\.[^.]*$', stored | join('\n')) %}
    {% for rule in rules if rule.is_rule and rule.relation_name.rpartition('.') | first in schemas %}
        {% do airlock._refuse('%s would replace the failures that the deferred target keeps in %s. '
            % (rule.name, rule.schema)
            ~ 'Give each target its own, in dbt_project.yml: data_tests: {+schema: "{{ target.schema }}_failures"}') %}
    {% endfor %}
{% endmacro %}
