{# The graph, cut down to what decides which nodes make up a dataset:
     published    each dataset's name, and the ids of its published tables
     tests_on     each node's id, and the ids of the tests on it
     joint_tests  each test that compares a table with a child of it, or is singular and on several tables; and their ids
     rules        each of Airlock's rules, and the ids of all that it reads #}
{% macro _outline() %}
    {% set manifest = builtins.ref.manifest %}
    {% set outline = {'published': {}, 'tests_on': {}, 'joint_tests': {}, 'rules': {}} %}
    {% for node in airlock._published_nodes() %}
        {% for name in airlock._datasets_of(airlock._settings(node)) %}
            {% do outline.published.setdefault(name, []).append(node.unique_id) %}
        {% endfor %}
    {% endfor %}
    {% set lineages = {'published': airlock._lineage(outline.published.values() | sum(start=[]))} %}
    {% for test in airlock._all_tests() %}
        {% set subject_id = airlock._subject_id(test) %}
        {% set on_fail = airlock._settings(test).get('on_fail') if test.config.meta else none %}
        {% set parents = test.depends_on_nodes | select('in', manifest.nodes) | list
            + test.depends_on_nodes | select('in', manifest.sources) | list %}
        {% if subject_id and on_fail %}
            {% do outline.rules.update({test.unique_id: parents}) %}
        {% endif %}
        {% if subject_id and (parents | length == 1 or on_fail in ('set_aside', 'hold_batch')
               or (test.test_metadata and (airlock._judges_own_rows(test) or not airlock._reads_a_child(subject_id, parents, lineages)))) %}
            {% do outline.tests_on.setdefault(subject_id, []).append(test.unique_id) %}
        {% elif subject_id %}
            {% do outline.joint_tests.update({test.unique_id: parents}) %}
        {% endif %}
    {% endfor %}
    {{ return(outline) }}
{% endmacro %}

{# The manifest's nodes that have `publish`. #}
{% macro _published_nodes() %}
    {% set nodes = [] %}
    {% for node in builtins.ref.manifest.nodes.values() | selectattr('config.meta.airlock') | sort(attribute='unique_id')
           if node.resource_type != 'test' and airlock._settings(node).get('publish') %}
        {% do nodes.append(node) %}
    {% endfor %}
    {{ return(nodes) }}
{% endmacro %}

{# Such a test finds fault with rows of its own table, whatever it looks them up in. #}
{% macro _judges_own_rows(test) %}
    {{ return(airlock._settings(test).get('returns') == 'rows' or test.test_metadata.name.startswith('relationships')) }}
{% endmacro %}

{# Whether any of `parents` is made from the subject, and is in a dataset. `lineages` keeps what was looked up. #}
{% macro _reads_a_child(subject_id, parents, lineages) %}
    {% for id in parents if id != subject_id and id in lineages.published %}
        {% if id not in lineages %}
            {% do lineages.update({id: airlock._lineage([id])}) %}
        {% endif %}
        {% if subject_id in lineages[id] %}
            {{ return(true) }}
        {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}

{# False if these nodes surely have nothing to do with Airlock. It looks only at what is downstream of them, so that
   an unrelated run in a large project costs next to nothing. #}
{% macro _may_concern_airlock(ids) %}
    {% set manifest = builtins.ref.manifest %}
    {% do manifest.build_parent_and_child_maps() %}
    {% set seen = dict.fromkeys(ids) %}
    {% set waiting = seen | list %}
    {% for _ in range(manifest.child_map | length) %}
        {% if not waiting %}{% break %}{% endif %}
        {% set id = waiting.pop() %}
        {% set node = manifest.nodes.get(id) or manifest.unit_tests.get(id) %}
        {% if node and 'airlock' in node.config.meta %}
            {{ return(true) }}
        {% endif %}
        {# A test ties the tables that it reads together. #}
        {% set tied = node.depends_on_nodes if node and node.resource_type in ('test', 'unit_test') else [] %}
        {% for next in manifest.child_map.get(id, []) + tied if next not in seen %}
            {% do seen.update({next: none}) %}
            {% do waiting.append(next) %}
        {% endfor %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}

{# Whether any of these nodes is built in one of these schemas. #}
{% macro _builds_in(ids, schemas) %}
    {% set nodes = builtins.ref.manifest.nodes %}
    {% for id in ids if id in nodes and nodes[id].schema | lower in schemas | map('lower') %}
        {{ return(true) }}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}

{# The datasets that a table with these settings is published in. #}
{% macro _datasets_of(settings) %}
    {{ return(airlock._as_list(settings.get('publish') or none) | map('string') | unique(case_sensitive=true) | list) }}
{% endmacro %}
