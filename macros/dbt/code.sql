{# A hash of all that decides what a node does, to tell whether it would do the same now. #}

{# What counts for every node: the `hash` of all macros and decisions. `texts` has the macros that users wrote, by the
   name that calls them. #}
{% macro _shared_code() %}
    {% set manifest = builtins.ref.manifest %}
    {% set packages = manifest.get_macros_by_package() %}
    {% set all_sql, texts = [], {} %}
    {% for name in packages | sort if name not in ('dbt', 'dbt_' ~ target.type) %}
        {% set macros = packages[name].values() | sort(attribute='unique_id') %}
        {% do all_sql.extend(macros | map(attribute='macro_sql')) %}
        {# In Airlock's own project, the examples' macros are users'. #}
        {% for macro in macros if name != 'airlock'
               or (builtins.ref.config.project_name == name and not macro.original_file_path.startswith('macros')) %}
            {% do texts.setdefault(macro.name.rpartition('__') | last, []).append(macro.macro_sql) %}
        {% endfor %}
    {% endfor %}
    {% set decisions = [] %}
    {% for node in manifest.nodes.values() | selectattr('name', 'in', ['airlock_waivers', 'airlock_dismissals']) %}
        {% do decisions.append(airlock._checksum(node)) %}
    {% endfor %}
    {{ return({'hash': local_md5((all_sql + decisions | sort) | join), 'texts': texts}) }}
{% endmacro %}

{# For a seed of over 1 MB, dbt's checksum is only its path. #}
{% macro _checksum(node) %}
    {% if node.checksum.name == 'path' and airlock._python_module() %}
        {{ return(airlock._python_module().sha256(airlock._path_of(node))) }}
    {% endif %}
    {{ return(node.checksum.checksum) }}
{% endmacro %}

{# Some Jinja with all the macros that it may call. dbt's own list lacks those that are called only at run time. #}
{% macro _with_macros_called(text, texts) %}
    {% set reached, waiting = {}, [text] %}
    {% for _ in range(texts | length + 1) %}
        {% if not waiting %}{% break %}{% endif %}
        {% for name in modules.re.findall('(?:\\w*__)?(\\w+)\\s*\\(', waiting.pop()) | select('in', texts)
               if name not in reached %}
            {% do reached.update({name: texts[name] | join('\n')}) %}
            {% do waiting.append(reached[name]) %}
        {% endfor %}
    {% endfor %}
    {{ return(([text] + reached.values() | list) | join('\n')) }}
{% endmacro %}

{% macro _code_hash(survey, node) %}
    {% if not survey.code %}
        {% do survey.code.update(airlock._shared_code()) %}
    {% endif %}
    {% set parts = [node.raw_code, airlock._checksum(node), node.relation_name, airlock._written_config(node),
        node.get('written')] %}
    {% if node.resource_type == 'seed' %}
        {% do parts.extend([node.settings, airlock._other_files().get(node.name)]) %}
        {% for column in node.columns.values() %}
            {% do parts.append([column.name, column.data_type, airlock._settings(column)]) %}
        {% endfor %}
    {% endif %}
    {% for id in node.parents | sort %}
        {% set parent = survey.nodes.get(id) or airlock._node(id) %}
        {% do parts.append(airlock._code_hash(survey, parent) if parent.is_ephemeral else parent.relation_name) %}
    {% endfor %}
    {% set variables = airlock._variables_in(airlock._jinja_of(survey.code, node)) %}
    {{ return(local_md5([survey.code.hash, parts, variables] | pprint)) }}
{% endmacro %}

{% macro _written_config(node) %}
    {{ return(dict(node.unrendered_config | items | rejectattr(0, 'in', ['meta'] if node.resource_type == 'test' else []))) }}
{% endmacro %}

{# All the Jinja that users wrote for a node. `code` is `_shared_code`. #}
{% macro _jinja_of(code, node) %}
    {% set text = [node.raw_code, 'test_%s(' % node.generic, airlock._written_config(node).values() | join,
        node.get('written', {}).values() | join] %}
    {{ return(airlock._with_macros_called(text | join('\n'), code.texts)) }}
{% endmacro %}

{# The values of the vars and environment variables that some Jinja reads. A var whose name is worked out may be any. #}
{% macro _variables_in(text) %}
    {% if 'var' not in text %}
        {{ return({}) }}
    {% endif %}
    {% set written = dict(airlock._written_vars() | items | rejectattr(0, 'in', airlock._known_vars())) %}
    {% set names = modules.re.findall('\\bvar\\(\\s*\\\\?[\'"]([^\'"\\\\]+)\\\\?[\'"]\\s*[,)]', text) %}
    {% set is_open = modules.re.findall('\\bvar\\(', text) | length > names | length %}
    {% set values = {} %}
    {% for name, value in written.items() if is_open or name in names
           or (value is mapping and value | select('in', names) | list) %}
        {% do values.update({name: value}) %}
    {% endfor %}
    {% for name in modules.re.findall('\\benv_var\\(\\s*\\\\?[\'"](?!DBT_ENV_SECRET)(\\w+)',
           text ~ values.values() | join) %}
        {% do values.update({'$' ~ name: env_var(name, '')}) %}
    {% endfor %}
    {{ return(values) }}
{% endmacro %}

{# A hash of these nodes' SQL as it is written, with its vars and the times that they declare. It is the same on every
   engine. None if no node has `features`. #}
{% macro _sql_mark(nodes) %}
    {% if not nodes | selectattr('settings.features') | list %}
        {{ return(none) }}
    {% endif %}
    {% set texts, parts = airlock._shared_code().texts, {} %}
    {% for node in nodes %}
        {% set jinja = airlock._with_macros_called(node.get('raw_code', ''), texts) | replace('\r\n', '\n') %}
        {% set times = node.settings | items | selectattr(0, 'in', ['known_at', 'known_later', 'features', 'publish']) %}
        {% do parts.update({node.unique_id: [jinja, airlock._variables_in(jinja), dict(times)]}) %}
    {% endfor %}
    {{ return(local_md5(parts | pprint)) }}
{% endmacro %}
