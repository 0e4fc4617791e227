{# Settings and vars that are misspelled or at odds. Ignoring one would publish something other than was meant. #}

{% macro _refuse_mistaken_vars() %}
    {% set known = airlock._known_vars() %}
    {% set scoped = airlock._scoped_vars() %}
    {% for name in (airlock._written_vars() | list + scoped) | map('string')
           if modules.re.match('(?i)\\s*airlock[_-]', name) %}
        {% if name not in known and ':' in name %}
            {% do airlock._refuse('There is no var %r. Put a space after the colon. Nothing was built.' % name) %}
        {% elif name not in known %}
            {% do airlock._refuse('There is no var %r (%s). Nothing was built.'
                % (name, airlock._nearest(name, known))) %}
        {% elif name in scoped %}
            {% do airlock._refuse('The var %s must stand at the top of the vars, where the whole run sees it. ' % name
                ~ 'Nothing was built.') %}
        {% elif name == 'airlock_schemas' and (var(name) is not mapping
               or var(name) | reject('in', ['audit', 'published']) | list) %}
            {% do airlock._refuse('The var %s takes {audit: NAME, published: NAME}, not %r. Nothing was built.'
                % (name, var(name))) %}
        {% elif name == 'airlock_schemas' and airlock._schema_for('audit') | lower == airlock._schema_for('published')
               | lower %}
            {% do airlock._refuse('The var %s must name two different schemas. Nothing was built.' % name) %}
        {% elif known[name].takes == 'flag' and airlock._flag(var(name, false)) is none %}
            {% do airlock._refuse('The var %s is true or false, not %r. Nothing was built.' % (name, var(name))) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{# `published_before` are the names of the tables that readers have. #}
{% macro _setting_mistakes(dataset, published_before) %}
    {% set mistakes = airlock._unknown_seeds() %}
    {# Nobody can tell which dataset such rules were to guard. #}
    {% for file, name in airlock._names_with_homeless_rules() %}
        {% do mistakes.append('%s has rules on %s, but there is no model or seed of that name.' % (file, name)) %}
    {% endfor %}
    {% if not airlock._is_plain_name(dataset.name) %}
        {% do mistakes.append("a dataset's name takes letters, digits, _ and - only.") %}
    {% endif %}
    {# A table with a misspelt `publish` would otherwise just leave the dataset. #}
    {% set former = airlock._tables_where('alias', published_before | map('lower') | list)
        | rejectattr('unique_id', 'in', dataset.by_id) | list %}
    {% for node in (dataset.nodes + former) | selectattr('settings') %}
        {% do mistakes.extend(airlock._mistakes_of(node, dataset)) %}
    {% endfor %}
    {{ return(mistakes) }}
{% endmacro %}

{% macro _mistakes_of(node, dataset) %}
    {% set known = airlock._known_settings() %}
    {% set allowed = known | list + (['baseline', 'learnt_from'] if node.resource_type == 'seed' else []) %}
    {% set words = {'flag': 'is true or false', 'share': 'is a share from 0 to 1', 'mapping': 'maps each name to a value',
                    'fail_or_warn': 'is fail or warn'} %}
    {% set mistakes = [] %}
    {% for key, value in node.settings.items() %}
        {% if key not in known %}
            {# The loader knows a loaded seed's further settings, and has refused any other. #}
            {% if key not in allowed and not airlock._is_loaded_seed(node) %}
                {% do mistakes.append('%s: meta.airlock has no setting %r (%s).'
                    % (node.name, key, airlock._nearest(key, allowed))) %}
            {% endif %}
        {% elif not airlock._fits(value, known[key].takes) %}
            {% do mistakes.append('%s: `%s` %s, not %r.' % (node.name, key, words[known[key].takes], value)) %}
        {% elif known[key].of_dataset and not node.settings.get('publish') %}
            {% do mistakes.append('%s: %s belongs beside `publish`, on a published table.' % (node.name, key)) %}
        {% elif known[key].of_dataset and dataset.name in airlock._datasets_of(node.settings)
                and value != airlock._dataset_setting(dataset, key) %}
            {% do mistakes.append("%s: %s differs from another table's. State it once." % (node.name, key)) %}
        {% endif %}
    {% endfor %}
    {{ return(mistakes) }}
{% endmacro %}

{% macro _unknown_seeds() %}
    {% set mistakes = [] %}
    {% if airlock._other_files() %}
        {% set seeds = [] %}
        {% for seed in airlock._tables_where('resource_type', ['seed']) | sort(attribute='name') if not airlock._is_own_seed(seed) %}
            {% do seeds.append(seed.name) %}
        {% endfor %}
        {% for name in airlock._other_files() if name not in seeds %}
            {% do mistakes.append('airlock_files names %r, which is not a seed that takes files (%s).'
                % (name, airlock._nearest(name, seeds))) %}
        {% endfor %}
    {% endif %}
    {{ return(mistakes) }}
{% endmacro %}
