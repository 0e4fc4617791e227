{% macro _begin_run(selection) %}
    {% if airlock._experiment() is not none %}
        {{ return(airlock._refuse_writing_outside_scratch(selection)) }}
    {% endif %}
    {% set members, touched = {}, airlock._memberships_of(selection) %}
    {% do airlock._note_unfinished(touched | select | list, airlock._dataset_names()) %}
    {% for ids in touched.values() %}
        {% do members.update(ids) %}
    {% endfor %}
    {% if not members and not airlock._ledger_if_any() %}
        {{ return(none) }}
    {% endif %}
    {% set begun = [] %}
    {% for id in selection | sort if id in members and not id.startswith(('test.', 'source.')) %}
        {% do begun.append(dict(airlock._node(id), status='started')) %}
    {% endfor %}
    {% do airlock._close_transaction() %}
    {% if members %}
        {% do airlock._keep_other_builds_out() %}
    {% endif %}

    {# Unless a model could now overwrite the ledger, why it cannot be used is said at the end, as a verdict. #}
    {% set opened = airlock._open_ledger() %}
    {% if 'error' in opened and airlock._builds_in(selection, [airlock._in_schema('audit', 'any').schema]) %}
        {% do airlock._refuse(opened.error) %}
    {% elif 'result' in opened %}
        {% set ledger = opened.result %}
        {% do airlock._refuse_building_over_published(ledger, selection) %}
        {% do airlock._refuse_unjudged_rows_in_lasting_models(ledger, begun) %}
        {# A retry does not say which nodes it will run. #}
        {% set known = [] if airlock._is_retry() else begun | rejectattr('is_ephemeral') %}
        {% do airlock._transact(airlock._recording_builds(airlock._page_of_ledger(ledger, none), known)) %}
    {% endif %}
{% endmacro %}

{# Whether a lock makes sure that no other build has touched this target's tables. #}
{% macro _is_only_build() %}
    {{ return(airlock._engine_locks_builds() or (airlock._has_python() and airlock._python_locks_builds())) }}
{% endmacro %}

{# dbt closes each connection between nodes, so only Python can hold a lock for a whole build. #}
{% macro _keep_other_builds_out() %}
    {% if airlock._has_python() and not airlock._engine_locks_builds() %}
        {% set locked = airlock._ask_python('lock') %}
        {% if 'error' in locked %}
            {% do airlock._refuse(locked.error) %}
        {% endif %}
    {% endif %}
{% endmacro %}

{% macro _let_other_builds_in() %}
    {% if airlock._has_python() and not airlock._engine_locks_builds() %}
        {% do airlock._ask_python('unlock') %}
    {% endif %}
{% endmacro %}

{# dbt would replace the readers' table before any rule had looked. #}
{% macro _refuse_building_over_published(ledger, selection) %}
    {% for node in airlock._tables_where('schema', [airlock._published('any').schema | lower])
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
