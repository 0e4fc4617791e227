{# Settings that are misspelled or at odds. Ignoring one would publish something other than was meant. #}
{% macro _setup_problems(dataset, everything) %}
    {% set problems = airlock._unknown_seeds() + airlock._table_problems(dataset, everything) %}
    {% if not airlock._is_plain_name(dataset.name) %}
        {% do problems.append("a dataset's name takes letters, digits, _ and - only.") %}
    {% endif %}
    {% set known = ['publish', 'order_by', 'key', 'counts', 'allow_empty', 'max_set_aside', 'max_held', 'faults', 'model',
                    'source', 'licence', 'limitations', 'deliver_kept_out'] %}
    {% for node in dataset.nodes if node.resource_type != 'seed' %}
        {% for key in airlock._settings(node) if key not in known %}
            {% do problems.append('%s: meta.airlock has no setting %r (it has %s).' % (node.name, key, known | join(', '))) %}
        {% endfor %}
    {% endfor %}
    {% for key in ('allow_empty', 'max_set_aside', 'max_held', 'deliver_kept_out', 'source', 'licence', 'limitations') %}
        {% set value = airlock._dataset_setting(dataset, key, none) %}
        {% for node in dataset.nodes if key in airlock._settings(node) and not airlock._settings(node).get('publish') %}
            {% do problems.append('%s: %s belongs beside `publish`, on a published table.' % (node.name, key)) %}
        {% endfor %}
        {% for table in dataset.tables if airlock._settings(table).get(key, value) != value %}
            {% do problems.append("%s: %s differs from another table's. State it once." % (table.name, key)) %}
        {% endfor %}
        {% if key == 'deliver_kept_out' and value is not none and value is not boolean %}
            {% do problems.append('deliver_kept_out is true or false, not %r.' % value) %}
        {% elif key.startswith('max_') and value is not none and not (value is number and 0 <= value <= 1) %}
            {% do problems.append('%s is a share from 0 to 1, not %r.' % (key, value)) %}
        {% endif %}
    {% endfor %}
    {{ return(problems) }}
{% endmacro %}

{% macro _is_plain_name(name) %}
    {{ return(modules.re.fullmatch('\\w[\\w-]*', name) is not none) }}
{% endmacro %}

{% macro _unknown_seeds() %}
    {% set problems = [] %}
    {% set seeds = graph.nodes.values() | selectattr('resource_type', 'eq', 'seed') | map(attribute='name') | list %}
    {% for name in airlock._other_files() if name not in seeds %}
        {% do problems.append('airlock_files names %r, which is not a seed. The seeds are %s.' % (name, seeds | sort | join(', '))) %}
    {% endfor %}
    {{ return(problems) }}
{% endmacro %}

{% macro _table_problems(dataset, everything) %}
    {% set problems = [] %}
    {% set published = everything | sum(attribute='tables', start=[]) %}
    {% for table in dataset.tables %}
        {% if airlock._is_ephemeral(table) %}
            {% do problems.append(table.name ~ ' is ephemeral, so there is no table to publish.') %}
        {% elif table.schema == airlock._published(table.alias).schema %}
            {% do problems.append(table.name ~ ' is built in the published schema, before its rules run. Give it another.') %}
        {% endif %}
        {% for other in published if other is not sameas table and other.alias | lower == table.alias | lower %}
            {% do problems.append('%s and %s would both be published as %s.' % (table.name, other.name, table.alias)) %}
        {% endfor %}
    {% endfor %}
    {{ return(problems) }}
{% endmacro %}
