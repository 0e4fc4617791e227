{# All the SQL that `airlock check` runs. `dbt_airlock.checking.plan` has the same shape as types. The check keeps each
   failure in `_airlock_check.failures`, where `is_own` marks those that concern the files which it was given. #}
{% macro _describe_checks(outcomes) %}
    {% set whole, memberships = airlock._checked_nodes(outcomes), airlock._memberships() %}
    {% set own = {'quarantine': '_airlock_check.failures', 'here': 'is_own'} %}
    {% do whole.update(ledger=dict(own, here='true')) %}
    {% do airlock._read_notes(whole) %}
    {% for rule in whole.rules %}
        {# The SQL must allow for failures of any rule. #}
        {% do rule.update(failures=1) %}
    {% endfor %}
    {% set nodes, rules = {}, {} %}
    {% for node in whole.nodes %}
        {% set key = airlock._as_list(node.settings.get('key')) | map('string') | list %}
        {% set is_replaced = node.is_loaded and airlock._mode_of(node) != 'append' %}
        {% do node.update(stored=airlock._column_names(node.relation_name) if node.was_built else [],
                          superseded=[airlock._late_list('superseded', node)] if is_replaced else []) %}
        {% do nodes.update({node.unique_id: dict(airlock._describe_checked(node),
            schema_name=node.schema, alias=node.alias, materialized=node.config.get('materialized'),
            load=airlock._load_request(node) if node.is_loaded else none,
            key=key, key_text=airlock._key_text(key) if key else none, only_passes=airlock._only_passes(node),
            has_row_id='_row_id' in node.stored, has_batch='_batch' in node.stored,
            step=airlock._checked_step(node) if node.guards and node.was_built else none,
            loss=airlock._loss_of(node, '_airlock_check.published', airlock._columns(node.relation_name))
                if node.was_built and node.settings.get('publish') else none,
            dismissed=airlock._late_list('dismissed', node) if node.dismissals and '_batch' in node.stored else none,
            files=airlock._files_seen(whole, node) if node.was_loaded else none,
            overwritten=airlock._overwritten_files([node]) if node.was_loaded else none,
            batches=airlock._batches_seen(whole.ledger, node) if node.guards and '_batch' in node.stored else none)}) %}
    {% endfor %}
    {% for rule in whole.rules %}
        {% do rules.update({rule.unique_id: airlock._describe_checked_rule(rule, whole.by_id[rule.subject_id], own)}) %}
    {% endfor %}
    {% set datasets = {} %}
    {% for name, ids in memberships.items() if name %}
        {% do datasets.update({name: {'members': ids | list, 'limits': airlock._checked_limits(airlock._dataset(name, ids, outcomes))}}) %}
    {% endfor %}
    {{ return({'database': target.database, 'nodes': nodes, 'rules': rules, 'datasets': datasets,
               'late_lists': airlock._late_lists(whole), 'groups': airlock._failure_groups(own, whole.rules),
               'unguarded': airlock._unguarded_in_words(whole), 'erased_file': airlock._erased_file_sentence()}) }}
{% endmacro %}

{# Whether a model is nothing but a call of `passed`, which cannot fail on any value. #}
{% macro _only_passes(node) %}
    {% set call = '\\s*{{ *airlock\\.passed\\(ref\\(.\\w+.\\)\\) *}}\\s*' %}
    {{ return(modules.re.fullmatch(call, node.get('raw_code', '')) is not none) }}
{% endmacro %}

{% macro _describe_checked(node) %}
    {{ return(dict(airlock._describe_node(node), obstacle=node.obstacle, reads_clock=node.reads_clock)) }}
{% endmacro %}

{% macro _describe_checked_rule(rule, subject, own) %}
    {% set described = dict(airlock._describe_checked(rule), **airlock._declared_facts(rule)) %}
    {% set is_stored = rule.config.store_failures and rule.relation_name %}
    {% set relation = rule.relation_name if is_stored else '_airlock_check.test_' ~ local_md5(rule.unique_id) %}
    {% do described.update(relation=relation, schema_name=rule.schema, subject=rule.subject_id,
        is_guard=airlock._keeps_rows_out(rule), scope=rule.settings.get('scope', 'files'),
        remedy=airlock._remedy(rule, 'warn'), remedy_at_stop=airlock._remedy(rule, 'stop')) %}
    {% if not rule.config.enabled %}
        {% do described.update(status='error', message='it refers to a model or seed that is missing or disabled') %}
    {% elif rule.has_looked %}
        {% set rule = dict(rule, relation_name=relation) %}
        {% set stored = airlock._columns(relation if is_stored else '(%s\n) as returned' % rule.sql.rstrip('; \n')) %}
        {% do described.update(
            failing=airlock._failing_rows(rule, subject, stored, airlock._action_of(rule, 'failure'),
                with_row='_row_id' not in stored and not described.is_measured),
            gravity=none if rule.is_rule else airlock._gravity_of(rule),
            unjudged=airlock._unjudged_batches(rule, subject, stored),
            file_findings=airlock._file_findings(own, rule, subject, 'file in (select file from _airlock_check.given)')
                if described.is_on_files else none) %}
    {% endif %}
    {{ return(described) }}
{% endmacro %}

{# What dbt makes of the rows that a test of another kind returns. Null if it passes. #}
{% macro _gravity_of(test) %}
    select
        case
            when {{ test.on_fail == 'stop' }} and {{ test.config.fail_calc }} {{ test.config.error_if }} then 'stop'
            when {{ test.config.fail_calc }} {{ test.config.warn_if }} then 'warn'
        end
    from (select * from {{ test.relation_name }} {{ 'limit %s' % test.config.limit if test.config.limit is number }})
{% endmacro %}

{# Each `batch` that a rule could not judge, with the `reason`. A test of another kind does not say so by itself. #}
{% macro _unjudged_batches(rule, subject, stored) %}
    {% if rule.rule_type %}
    select {{ airlock._text('_batch' if '_batch' in stored else 'null') }} as batch, _airlock_reason as reason
    from {{ rule.relation_name }}
    where _airlock_action = 'not_judged'
    {% else %}
    select {{ airlock._text('null') }} as batch, 'it had no rows to judge' as reason
    where {{ 'not exists (select 1 from %s where %s\n)' % (subject.relation_name, rule.where)
        if rule.where and not subject.is_ephemeral else 'false' }}
    {% endif %}
{% endmacro %}
