{# What `airlock check` needs before it builds: the plan, the folders that dbt reads, and what users wrote for each node. #}
{% macro _check_sources() %}
    {% set plan, shared, written = airlock._plan(), airlock._shared_code(), {} %}
    {% for id in plan.nodes | list + plan.rules | list if not id.startswith('source.') %}
        {% set node = airlock._node(id) %}
        {% set jinja = airlock._jinja_of(shared, node) %}
        {% set hooks = (node.config.get('pre-hook', []) + node.config.get('post-hook', [])) | map(attribute='sql') %}
        {% do written.update({id: {
            'jinja': jinja, 'variables': airlock._variables_in(jinja),
            'hooks': airlock._with_macros_called(hooks | join('\n'), shared.texts),
            'config': dict(node.config, language=node.get('language'), database=node.database)}}) %}
    {% endfor %}
    {{ return(dict(airlock._source_folders(), plan=plan, written=written)) }}
{% endmacro %}

{# Adds to a plan the queries by which a check does what the gate would do. The check keeps each failure in
   `_airlock_check.failures`, where `is_own` marks those that concern the files which it was given. #}
{% macro _add_check_queries(plan, datasets, by_id) %}
    {% set own = {'quarantine': '_airlock_check.failures', 'here': 'is_own'} %}
    {% set whole = {'by_id': by_id, 'tables': [], 'ledger': dict(own, here='true'),
                    'nodes': by_id.values() | selectattr('unique_id', 'in', plan.nodes) | list,
                    'rules': by_id.values() | selectattr('unique_id', 'in', plan.rules) | list} %}
    {% for rule in whole.rules %}
        {# The SQL must allow for failures of any rule. #}
        {% do rule.update(failures=1) %}
    {% endfor %}
    {% for node in whole.nodes %}
        {% set is_replaced = node.is_loaded and airlock._mode_of(node) != 'append' %}
        {% do node.update(stored=airlock._column_names(airlock._rows_of(node)) if node.was_built else [],
                          superseded=[airlock._late_list('superseded', node)] if is_replaced else []) %}
        {% do plan.nodes[node.unique_id].update(airlock._node_queries(whole, node)) %}
    {% endfor %}
    {% for rule in whole.rules %}
        {% set planned = plan.rules[rule.unique_id] %}
        {% do planned.update(airlock._rule_queries(rule, planned, by_id[rule.subject_id], own) if rule.has_looked else {}) %}
    {% endfor %}
    {% for dataset in datasets if dataset.name %}
        {% do plan.datasets[dataset.name].update(limits=airlock._checked_limits(dataset)) %}
    {% endfor %}
    {% do plan.update(late_lists=airlock._late_lists(whole), groups=airlock._failure_groups(own, whole.rules),
                      unguarded=airlock._unguarded_in_words(whole), erased_file=airlock._erased_file_sentence()) %}
{% endmacro %}

{% macro _node_queries(whole, node) %}
    {% set key = airlock._as_list(node.settings.get('key')) | map('string') | list %}
    {{ return({
        'columns': node.stored, 'key': key, 'key_text': airlock._key_text(key) if key else none,
        'step': airlock._checked_step(node) if node.guards and node.was_built else none,
        'loss': airlock._loss_of(node, '_airlock_check.published', airlock._columns(airlock._rows_of(node)))
            if node.was_built and node.settings.get('publish') else none,
        'dismissed': airlock._late_list('dismissed', node) if node.dismissals and '_batch' in node.stored else none,
        'files': airlock._files_seen(whole, node) if node.was_loaded else none,
        'overwritten': airlock._overwritten_files([node]) if node.was_loaded else none,
        'batches': airlock._batches_seen(whole.ledger, node) if node.guards and '_batch' in node.stored else none}) }}
{% endmacro %}

{% macro _rule_queries(rule, planned, subject, own) %}
    {% set rule = dict(rule, relation_name=planned.relation) %}
    {# `_columns` would refuse the name that dbt gives an ephemeral model, which the test's own SQL defines. #}
    {% set returned = '(%s\n) as returned' % rule.sql.rstrip('; \n') | replace('__dbt__cte__', '_inlined_') %}
    {% set stored = airlock._columns(planned.relation if rule.is_rule else returned) %}
    {{ return({
        'failing': airlock._failing_rows(rule, subject, stored, airlock._action_of(rule, 'failure'),
            with_row='_row_id' not in stored and not planned.is_measured),
        'file_findings': airlock._file_findings(own, rule, subject, 'file in (select file from _airlock_check.given)')
            if planned.is_on_files else none}) }}
{% endmacro %}
