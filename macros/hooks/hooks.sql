{# The package's two hooks. They are short, so that a run which has nothing to do with Airlock hardly pays for them. #}

{# Before anything is built: refuse a call that could do harm, keep other builds out, and record what is begun. #}
{% macro start_of_run() %}
    {% if not airlock._changes_the_warehouse() %}
        {{ return('') }}
    {% endif %}
    {% if modules.re.search('(?im)^\\s*airlock', (airlock._written_vars() | list + airlock._scoped_vars()) | join('\n')) %}
        {% do airlock._refuse_mistaken_vars() %}
    {% endif %}
    {% set selection = airlock._selection() %}
    {% set own_schemas = [airlock._schema_for('audit'), airlock._schema_for('published')] %}
    {% if airlock._may_concern_airlock(selection) or airlock._builds_in(selection, own_schemas) %}
        {% do airlock._begin_run(selection) %}
    {% else %}
        {% do airlock._note_unfinished([]) %}
    {% endif %}
    {{ return('') }}
{% endmacro %}

{# After the last node: record what happened, then publish each dataset that has no reason to stop. #}
{% macro end_of_run(results) %}
    {% if airlock._changes_the_warehouse()
           and (airlock._experiment() is not none or airlock._may_concern_airlock(airlock._selection())) %}
        {{ return(airlock._end_run(airlock._outcomes(results))) }}
    {% endif %}
    {{ return(airlock._failing_if_must_publish() if airlock._changes_the_warehouse() else '') }}
{% endmacro %}
