{# The rows of `relation` that this run's rules left in. #}
{% macro passed(relation) %}
    {%- if not execute or model.resource_type == 'unit_test' -%}
        {{ return('select * from ' ~ relation) }}
    {%- endif -%}
    {%- set node = airlock._parent_at(relation) -%}
    {%- set rules = airlock._rules_on(node, ['set_aside', 'hold_batch']) -%}
    {%- if flags.WHICH in ('build', 'run', 'snapshot') and model.resource_type != 'test' -%}
        {%- do airlock._refuse_stale_failures(node, rules) -%}
    {%- endif -%}
    {%- set conditions = airlock._kept_out(node, rules, 'candidate', airlock._columns(relation) if rules else {}) -%}
    /* airlock.passed { */
    select * from (select * from {{ relation }}) as candidate
    {%- for condition in conditions.held + conditions.set_aside %}
    {{ 'where' if loop.first else 'and' }} not {{ condition }}
    {%- endfor %}
    /* } airlock.passed */
{%- endmacro %}

{% macro _refuse_stale_failures(node, rules) %}
    {% set call = "airlock.passed(ref('" ~ node.name ~ "')) " %}
    {% set upstream = airlock._lineage(airlock._parents(model)) if rules else {} %}
    {% for rule in rules %}
        {% if flags.WHICH != 'build' or airlock._is_retry() or rule.unique_id not in selected_resources %}
            {{ exceptions.raise_compiler_error(
                call ~ "would read an earlier run's failures: the rule " ~ rule.name ~ ' is not part of this run. '
                ~ 'Use `dbt build --select +' ~ model.name ~ '`.') }}
        {% endif %}
        {% for id in airlock._parents(rule) if id not in upstream %}
            {% set other = airlock._node(id) %}
            {% set reference = "source('%s', '%s')" % (other.source_name, other.name)
                if other.resource_type == 'source' else "ref('%s')" % other.name %}
            {{ exceptions.raise_compiler_error(
                call ~ 'would race the rule ' ~ rule.name ~ ': that rule also reads ' ~ other.name
                ~ ', so dbt does not make this model wait for it. Add this line to the model: '
                ~ '-- depends_on: {{ ' ~ reference ~ ' }}') }}
        {% endfor %}
    {% endfor %}
{% endmacro %}

{# Conditions (none or one each) under which the row `alias` of `node` is `held` or `set_aside` by these rules. #}
{% macro _kept_out(node, rules, alias, columns) %}
    {% set conditions = {'held': [], 'set_aside': []} %}
    {% for fate, action in {'held': 'hold_batch', 'set_aside': 'set_aside'}.items() %}
        {% set failures = [] %}
        {% for rule in rules if action in airlock._settings(rule).actions %}
            {% set key = ['_batch'] if fate == 'held' else airlock._required_key(node, columns) %}
            {% do failures.append("select %s from %s as stored where %s = '%s'" % (
                airlock._batch_name('stored._batch') ~ ' as _batch' if fate == 'held' else airlock._column_list(key, 'stored'),
                rule.relation_name, airlock._action_of(rule, 'stored'), action)) %}
            {% if loop.last %}
                {% set match = airlock._same_batch('failure', alias) if fate == 'held' else airlock._same_key('failure', alias, key) %}
                {% do conditions[fate].append('exists (\nselect 1 from (\n%s\n) as failure where %s\n)' % (failures | join('\nunion all '), match)) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(conditions) }}
{% endmacro %}

{% macro _has_failure(rule, action, match) -%}
    exists (
        select 1 from {{ rule.relation_name }} as failure
        where {{ airlock._action_of(rule, 'failure') }} = '{{ action }}' and {{ match }}
    )
{%- endmacro %}

{% macro _same_batch(left, right) -%}
    {{ airlock._batch_name(left ~ '._batch') }} = {{ airlock._batch_name(right ~ '._batch') }}
{%- endmacro %}

{% macro _batch_name(batch) -%}
    coalesce({{ airlock._text(batch) }}, '(no batch)')
{%- endmacro %}

{# What happens to a stored failure. Generic rules say so row by row; other tests have one action.
   A waiver turns a hold into `waived`. #}
{% macro _action_of(test, alias) %}
    {% set action = alias ~ '._airlock_action' if airlock._rule_type(test) else airlock.literal(airlock._on_fail(test)) %}
    {% set waived = airlock._waivers_in_force(test) | map(attribute='batch') | list %}
    {{ return("case when %s = 'hold_batch' and %s in (%s) then 'waived' else %s end"
        % (action, airlock._batch_name(alias ~ '._batch'), airlock.literals(waived), action) if waived else action) }}
{% endmacro %}

{% macro _on_fail(test) %}
    {{ return(airlock._settings(test).get('on_fail') or ('warn' if test.config.severity | lower == 'warn' else 'stop')) }}
{% endmacro %}

{% macro _required_key(node, columns) %}
    {% set key = airlock._key_of(node, columns) %}
    {% if not key %}
        {{ exceptions.raise_compiler_error(
            node.name ~ ' has no _row_id, so its rows cannot be told apart. Select _row_id, or name its key in '
            ~ node.name ~ "'s config: meta: {airlock: {key: [id]}}") }}
    {% endif %}
    {{ return(key) }}
{% endmacro %}
