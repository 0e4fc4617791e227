{# What dbt was asked to do, and how it went. #}

{# Under `dbt retry` this is the command that is retried. #}
{% macro _command() %}
    {{ return(flags.WHICH) }}
{% endmacro %}

{% macro _runs_rules() %}
    {{ return(execute and flags.WHICH in ('build', 'test')) }}
{% endmacro %}

{% macro _changes_the_warehouse() %}
    {{ return(execute and flags.WHICH in ('build', 'test', 'run', 'seed', 'snapshot')) }}
{% endmacro %}

{# Other commands compile nodes whose parents may never have been built. #}
{% macro _may_read_tables() %}
    {{ return(airlock._changes_the_warehouse() or (execute and flags.WHICH == 'run-operation')) }}
{% endmacro %}

{# `dbt retry` calls itself a build, but makes no selection. #}
{% macro _is_retry() %}
    {% set is_called_so = modules.re.match('dbt (-\\S+ )*retry\\b', flags.INVOCATION_COMMAND) is not none %}
    {{ return(airlock._changes_the_warehouse() and (is_called_so or not selected_resources)) }}
{% endmacro %}

{# The ids of the nodes that this run may build or test. #}
{% macro _selection() %}
    {{ return(selected_resources or builtins.ref.manifest.nodes | list) }}
{% endmacro %}

{# Whether this run has a test look before any model that waits for it. #}
{% macro _looks_in_this_run(id) %}
    {% if not airlock._runs_rules() %}
        {{ return(false) }}
    {% endif %}
    {{ return(builtins.ref.manifest.nodes[id].compiled if airlock._is_retry() else id in selected_resources) }}
{% endmacro %}

{# Whether dbt will build a model without the rows that it has now. #}
{% macro _starts_anew(node) %}
    {% set is_refreshed = flags.FULL_REFRESH if node.config.get('full_refresh') is none else node.config.full_refresh %}
    {{ return((is_refreshed and node.resource_type != 'snapshot')
        or not adapter.get_relation(node.database, node.schema, node.alias)) }}
{% endmacro %}

{% macro _builds_no_rows() %}
    {{ return(flags.EMPTY) }}
{% endmacro %}

{% macro _builds_a_sample() %}
    {{ return(invocation_args_dict.get('sample') is not none) }}
{% endmacro %}

{% macro _keeps_database_open() %}
    {{ return(builtins.ref.config.credentials.keep_open) }}
{% endmacro %}

{% macro _target_folder() %}
    {{ return(builtins.ref.config.project_target_path) }}
{% endmacro %}

{% macro _project_folders() %}
    {{ return({'project_dir': invocation_args_dict.project_dir, 'profiles_dir': flags.PROFILES_DIR}) }}
{% endmacro %}

{# The folders that dbt reads the project and its packages from. #}
{% macro _source_folders() %}
    {% set folders = [] %}
    {% for name, project in builtins.ref.config.load_dependencies().items() if name not in ('dbt', 'dbt_' ~ target.type) %}
        {% do folders.append({'root': project.project_root, 'below': project.all_source_paths + project.test_paths}) %}
    {% endfor %}
    {{ return({'packages': folders, 'install_path': builtins.ref.config.packages_install_path,
               'environment': builtins.ref.manifest.env_vars | list}) }}
{% endmacro %}

{# Every var as it is written, wherever that is: a secret behind `env_var` stays there. #}
{% macro _written_vars() %}
    {% set project = builtins.ref.config %}
    {% set written = dict(project.vars.to_dict()) %}
    {% for scope in (project.project_name, 'airlock') if written.get(scope) is mapping %}
        {% do written.update(written.pop(scope)) %}
    {% endfor %}
    {% do written.update(project.cli_vars) %}
    {{ return(written) }}
{% endmacro %}

{# The names of the vars that stand under the name of the project or of this package, and so reach only some nodes. #}
{% macro _scoped_vars() %}
    {% set project, names = builtins.ref.config, [] %}
    {% for written in (project.vars.to_dict(), project.cli_vars) %}
        {% for scope in (project.project_name, 'airlock') if written.get(scope) is mapping %}
            {% do names.extend(written[scope]) %}
        {% endfor %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}

{# The names of the vars that these nodes read, themselves or through macros. #}
{% macro _vars_read(nodes) %}
    {% set macros = builtins.ref.manifest.macros %}
    {% set texts, seen = [], {} %}
    {% for node in nodes %}
        {% do texts.append(node.get('raw_code', '') ~ node.get('unrendered_config', {}).values() | join
            ~ node.get('written', {}).values() | join) %}
        {% do seen.update(dict.fromkeys(node.get('depends_on', {}).get('macros', []))) %}
    {% endfor %}
    {% set waiting = seen | select('in', macros) | list %}
    {% for _ in macros %}
        {% if not waiting %}{% break %}{% endif %}
        {% set called = macros[waiting.pop()] %}
        {% do texts.append(called.macro_sql) %}
        {% for id in called.depends_on.macros if id not in seen and id in macros %}
            {% do seen.update({id: none}) %}
            {% do waiting.append(id) %}
        {% endfor %}
    {% endfor %}
    {% set names = modules.re.findall('\\bvar\\(\\s*\\\\?[\'"](?!airlock_)([^\'"\\\\]+)', texts | join('\n')) %}
    {{ return(names | unique(case_sensitive=true) | sort(case_sensitive=true)) }}
{% endmacro %}

{# What came of each node that ran, by id. #}
{% macro _outcomes(results) %}
    {% set outcomes = {} %}
    {% for result in results %}
        {% set node, status = result.node, result.status | string %}
        {% do outcomes.update({node.unique_id: {
            'name': node.name,
            'run_id': invocation_id,
            'status': status,
            'failures': result.failures or 0,
            'message': airlock._cause(result.message) if status in ('error', 'partial success') else none,
            'sql': node.compiled_code | default(none),
            'was_loaded': result.adapter_response.get('code') == 'LOAD',
            'unit_test_of': node.depends_on.nodes[0] if node.resource_type == 'unit_test' else none}}) %}
    {% endfor %}
    {{ return(outcomes) }}
{% endmacro %}

{# One of dbt's error messages for people to read, without the lines that only say where it was raised. #}
{% macro _cause(message) %}
    {% set where_raised = '(?m)^\\s*(\\w+ Error( in .*)?|> (in|called by) .*|LINE \\d+: .*|\\^+)$' %}
    {{ return(modules.re.sub(where_raised, '', message or '').split() | join(' ') | truncate(600)) }}
{% endmacro %}

{# Fail the current node. Not while parsing: an error then would stop every dataset. #}
{% macro _refuse(message) %}
    {% if execute %}
        {{ exceptions.raise_compiler_error(message) }}
    {% endif %}
{% endmacro %}
