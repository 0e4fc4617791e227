{# Whether what an earlier run did to a node still stands. #}

{# Why it does not, as words that follow the node's name; none if it does. `node_runs` has the last run of the node and
   of its inputs. #}
{% macro _staleness(survey, node, node_runs) %}
    {% set node_run = node_runs.get(node.unique_id) %}
    {% set doubt = airlock._doubt_about(survey, node, node_runs) %}
    {% if doubt %}
        {{ return(doubt) }}
    {% elif node_run.code_hash != airlock._code_hash(survey, node) %}
        {{ return('last ran with other code, settings or vars') }}
    {% elif node_run.status not in airlock._done_statuses() %}
        {{ return(none) }}
    {% elif node.resource_type != 'test' and not airlock._is_there(survey, node) %}
        {{ return('is missing from the warehouse') }}
    {% endif %}
    {% set node = dict(node, failures=node_run.failures) %}
    {% set tables = airlock._tables_read(survey, node) %}
    {% for relation, content in airlock._contents_read(survey, node, tables).items() %}
        {% set table = tables[relation] %}
        {% if content != node_run.contents.get(relation, 'unread') or (content is none and table.resource_type == 'source') %}
            {% set lead = {'test': 'the failures of ', 'source': 'the source %s.' % table.source_name} %}
            {{ return('has changed since it ran' if relation == node.relation_name
                else 'last ran before %s%s changed' % (lead.get(table.resource_type, ''), table.name)) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{# The part of that which the order of runs tells. Within one run, dbt takes parents first. #}
{% macro _doubt_about(survey, node, node_runs) %}
    {% set node_run = node_runs.get(node.unique_id) %}
    {% set words = {'unfinished': 'is in doubt, since its last run was killed or has not ended',
                    'overlapped': 'is in doubt, since two runs were at it at once',
                    'skipped': 'was skipped in its last run'} %}
    {% if not node_run %}
        {{ return('has not run yet') }}
    {% elif node_run.status in words %}
        {{ return(words[node_run.status]) }}
    {% elif node_run.is_trial %}
        {{ return('last ran in a trial, or on part of the data') }}
    {% endif %}
    {% for id, input in airlock._inputs(survey, node).items() if id in node_runs %}
        {% if node_runs[id].run_id != node_run.run_id and node_runs[id].touched >= node_run.began %}
            {{ return('has not run since %s was built' % input.name) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}
