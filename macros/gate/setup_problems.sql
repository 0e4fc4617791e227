{# Settings that are misspelled or at odds. Ignoring one would publish something other than was meant. #}
{% macro _setup_problems(dataset, everything, previous) %}
    {% set problems = airlock._unknown_seeds() + airlock._homeless_rules() + airlock._table_problems(dataset, everything) %}
    {% if not airlock._is_plain_name(dataset.name) %}
        {% do problems.append("a dataset's name takes letters, digits, _ and - only.") %}
    {% endif %}
    {% set known = ['publish', 'order_by', 'key', 'counts', 'allow_empty', 'max_set_aside', 'max_held', 'faults', 'model',
                    'source', 'licence', 'limitations', 'deliver_kept_out'] %}
    {# A table with a misspelt `publish` would otherwise just leave the dataset. #}
    {% set former = graph.nodes.values() | selectattr('alias', 'in', previous.tables) | reject('in', dataset.nodes) | list %}
    {% for node in dataset.nodes + former if node.resource_type not in ('seed', 'test') %}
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

{# Rules on a name that no model has, as after a typo in YAML. Nobody can tell which dataset they were to guard. #}
{% macro _homeless_rules() %}
    {% set problems = [] %}
    {% set switched_off = builtins.ref.manifest.disabled.values() | map('first') | map(attribute='name') | list %}
    {% for test in graph.nodes.values() if test.resource_type == 'test' and not test.config.enabled %}
        {% set names = test.refs | map(attribute='name') | list %}
        {% if 'on_fail' in airlock._settings(test) and not airlock._subject(test) and not names | select('in', switched_off) | list %}
            {% do problems.append('%s has rules on %s, but there is no model or seed of that name.' % (test.original_file_path, names | last)) %}
        {% endif %}
    {% endfor %}
    {{ return(problems | unique | list) }}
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
