{# What dbt knows of tests. #}

{# The id of the node whose rows a test of the manifest judges, if there is one. #}
{% macro _subject_id(test) %}
    {% set manifest = builtins.ref.manifest %}
    {% if test.attached_node %}
        {{ return(test.attached_node if test.attached_node in manifest.nodes else none) }}
    {% endif %}
    {% set tested = test.test_metadata.kwargs.get('model', '') if test.test_metadata else '' %}
    {% set named = airlock._settings(test).get('rows_of') %}
    {% set parents = [] %}
    {% for id in test.depends_on_nodes if id in manifest.nodes or id in manifest.sources %}
        {% set node = manifest.nodes.get(id) or manifest.sources[id] %}
        {% if node.name == named or "source('%s', '%s')" % (node.source_name, node.name) in tested
              or "ref('%s'" % node.name in tested %}
            {{ return(id) }}
        {% endif %}
        {% do parents.append(id) %}
    {% endfor %}
    {{ return(parents[0] if parents and not tested else none) }}
{% endmacro %}

{# The node whose rows the current test judges. #}
{% macro _subject() %}
    {% set id = airlock._subject_id(builtins.ref.manifest.nodes[model.unique_id]) %}
    {{ return(airlock._node(id) if id else none) }}
{% endmacro %}

{# Airlock's rules that read a node, in the order of their ids. #}
{% macro _rules_reading(node) %}
    {% set rules = [] %}
    {% for test in builtins.ref.manifest.nodes.values() | selectattr('config.meta.airlock')
           if test.resource_type == 'test' and node.unique_id in test.depends_on_nodes and test.config.enabled %}
        {% do rules.append(airlock._node(test.unique_id)) %}
    {% endfor %}
    {{ return(rules | selectattr('is_rule') | sort(attribute='unique_id')) }}
{% endmacro %}

{# Those of them that judge its rows. #}
{% macro _rules_on(node) %}
    {{ return(airlock._rules_reading(node) | selectattr('subject_id', 'eq', node.unique_id) | list) }}
{% endmacro %}

{# The manifest's tests, and those that dbt dropped because they refer to a missing node. dbt warns of such a test
   once and is silent later, but it has not passed. #}
{% macro _all_tests() %}
    {% set manifest = builtins.ref.manifest %}
    {% set tests = manifest.nodes.values() | selectattr('resource_type', 'eq', 'test') | list %}
    {% for id, versions in manifest.disabled.items() if id.startswith('test.') and id not in manifest.nodes %}
        {% if 'enabled' not in versions[0].unrendered_config %}
            {% do tests.append(versions[0]) %}
        {% endif %}
    {% endfor %}
    {{ return(tests) }}
{% endmacro %}

{# [file, name] for each name that has rules, although no model or seed has it, switched off or not. #}
{% macro _names_with_homeless_rules() %}
    {% set switched_off = builtins.ref.manifest.disabled.values() | map('first') | map(attribute='name') | list %}
    {% set found = [] %}
    {% for test in airlock._all_tests() | rejectattr('config.enabled') if 'on_fail' in airlock._settings(test) %}
        {% set names = test.refs | map(attribute='name') | list %}
        {% if not airlock._subject_id(test) and not names | select('in', switched_off) | list %}
            {% do found.append((test.original_file_path, names | last)) %}
        {% endif %}
    {% endfor %}
    {{ return(found | unique | list) }}
{% endmacro %}

{# The current generic test's arguments as dbt rendered them. #}
{% macro _given_arguments() %}
    {{ return(dict(context.get('_dbt_generic_test_kwargs', {}) | items | rejectattr(0, 'eq', 'model'))) }}
{% endmacro %}

{# The source of the macro behind a generic test. #}
{% macro _test_source(test) %}
    {% for id in test.depends_on.macros if id.endswith('.test_' ~ test.generic) %}
        {{ return(builtins.ref.manifest.macros[id].macro_sql) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{# The names of the tables that an argument refers to. While parsing, ref() does not give them yet. #}
{% macro _names_of(relations, argument) %}
    {% if not execute %}
        {% set written = model.test_metadata.kwargs.get(argument) | string | replace('\\', '') %}
        {{ return(modules.re.findall('([^\'"]+)[\'"]\\s*\\)', written)) }}
    {% endif %}
    {% set names = [] %}
    {% for relation in ([relations] if relations.render is defined else airlock._as_list(relations)) %}
        {% if relation.render is undefined %}
            {% do airlock._refuse("%s takes a ref() or source(), such as ref('name'), not %r."
                % (argument, relation)) %}
        {% endif %}
        {% do names.append(airlock._parent_at(relation).name) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}

{# What dbt's own tests look for, in the words of a rule's declaration. #}
{% macro _stock_test_kind(name) %}
    {% set kinds = {'not_null': 'completeness', 'unique': 'uniqueness', 'accepted_values': 'validity'} %}
    {{ return(kinds.get(name, 'consistency')) }}
{% endmacro %}

{# {id of a unit test: id of its model}. #}
{% macro _unit_tests() %}
    {% set tests = builtins.ref.manifest.unit_tests.values() | selectattr('depends_on.nodes') | list %}
    {{ return(dict(zip(tests | map(attribute='unique_id'), tests | map(attribute='depends_on.nodes.0')))) }}
{% endmacro %}

{% macro _keeps_rows_out(rule) %}
    {{ return('set_aside' in rule.actions or 'hold_batch' in rule.actions) }}
{% endmacro %}

{% macro _claim_of(rule) %}
    {{ return(rule.settings.get('claim') or rule.description or rule.name) }}
{% endmacro %}
