{% macro _begin_run(selection) %}
    {% if airlock._experiment() is not none %}
        {{ return(airlock._refuse_writing_outside_scratch(selection)) }}
    {% endif %}
    {% set memberships, members, unit_tests = airlock._memberships(), {}, airlock._unit_tests() %}
    {% set touched = airlock._memberships_of(selection, memberships) %}
    {% do airlock._note_unfinished(touched | select | list, memberships | select | list) %}
    {% if not touched and not airlock._ledger_if_any() %}
        {{ return(none) }}
    {% endif %}
    {% for ids in memberships.values() %}
        {% do members.update(ids) %}
    {% endfor %}
    {% set begun, units = [], [] %}
    {% for id in selection | sort if unit_tests.get(id, id) in members and not id.startswith('source.') %}
        {% if id in unit_tests %}
            {% do units.append({'unique_id': id}) %}
        {% else %}
            {% do begun.append(airlock._node(id)) %}
        {% endif %}
    {% endfor %}
    {% set begun = begun | rejectattr('is_ephemeral') | list %}
    {% set ids = begun | map(attribute='unique_id') | list %}
    {% do airlock._close_transaction() %}
    {% if airlock._deferred_relations() %}
        {% do airlock._refuse_writing_where_deferred(begun | selectattr('resource_type', 'eq', 'test') | list) %}
    {% endif %}
    {% if ids %}
        {% do airlock._keep_other_builds_out(ids, airlock._lineage(ids) | list) %}
    {% endif %}

    {# Unless a model could now overwrite the ledger, why it cannot be used is said at the end, as a verdict. #}
    {% set opened = airlock._open_ledger() %}
    {% if 'error' in opened and airlock._builds_in(selection, [airlock._schema_for('audit')]) %}
        {% do airlock._refuse(opened.error) %}
    {% elif 'result' in opened %}
        {% set ledger = opened.result %}
        {% set versions = airlock._meet_the_store(touched, ledger) %}
        {% if airlock._builds_in(selection, [airlock._schema_for('published')]) %}
            {% do airlock._refuse_building_over_published(ledger, selection) %}
        {% endif %}
        {% if begun | selectattr('config.materialized', 'in', ['incremental', 'snapshot', 'external']) | list %}
            {% do airlock._refuse_unjudged_rows_in_lasting_models(ledger, begun) %}
            {% do airlock._refuse_stale_inputs_of_lasting_models(ledger, begun) %}
        {% endif %}
        {% do airlock._restore_at_the_start(ledger, begun, memberships, versions) %}
        {% do airlock._record_starts(ledger, begun + units) %}
    {% endif %}
{% endmacro %}

{# dbt would replace the readers' table before any rule had looked. #}
{% macro _refuse_building_over_published(ledger, selection) %}
    {% for node in airlock._tables_where('schema', [airlock._schema_for('published') | lower])
        if node.unique_id in selection %}
        {% set owners = airlock._fetch('select dataset from (%s) as standing where lower(table_name) = %s'
            % (airlock._standing_publications(ledger), airlock.literal(node.alias | lower))) %}
        {% if owners and node.alias | lower in airlock._published_relations() %}
            {% do airlock._refuse('%s would be built over %s, which the readers of %s have. Give it another name or schema.'
                % (node.name, airlock._as_typed(airlock._published(node.alias)), owners[0][0])) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{# A scratch copy of the warehouse has its own `external_root`, but a stated location is the real file. #}
{% macro _refuse_writing_outside_scratch(selection) %}
    {% for node in airlock._tables_where() | selectattr('unique_id', 'in', selection)
           if node.config.materialized == 'external' and node.config.get('location') %}
        {% do airlock._refuse('%s would overwrite %s from a scratch build. ' % (node.name, node.config.location)
            ~ "Leave out its `location`, and set the profile's `external_root`.") %}
    {% endfor %}
{% endmacro %}
