{# Which rows a rule sees is decided here, for every rule. No rule sees a dismissed batch. In a feed of updates, a
   rule whose `scope` is the table sees the live rows, and a rule on values sees no deletions, which may have only a key.
   `query` is what follows `with`. #}
{% macro _with_rows_in_play(query, rule) %}
    {% set ctes, scoped = [], namespace(query=query) %}
    {% for id in airlock._this_node().parents | unique %}
        {% set node = airlock._node(id) %}
        {% set condition = none if node.is_ephemeral else airlock._in_play(node, rule) %}
        {% if condition or airlock._batch_expression(node) %}
            {% set name, rows = '_airlock_in_play_%s' % loop.index, airlock._rows_of(node) %}
            {% do ctes.append('%s as (\nselect * from %s\n),'
                % (name, '%s\nwhere %s' % (airlock._as(rows, 'candidate'), condition) if condition else rows)) %}
            {% set scoped.query = airlock._in_place_of(node, name, scoped.query) %}
        {% endif %}
    {% endfor %}
    {{ return('with ' ~ (ctes + [scoped.query | trim]) | join('\n')) }}
{% endmacro %}

{# The condition on the row `candidate`; none if the rule sees all rows. #}
{% macro _in_play(node, rule) %}
    {% if airlock._mode_of(node) == 'upsert' and rule.scope in ('table', 'feed') %}
        {{ return(airlock._kept_out(node, [], 'candidate', {}).neither) }}
    {% endif %}
    {% set conditions = ['not ' ~ airlock._is_dismissed(node, 'candidate')] if airlock._dismissed_batches(node) else [] %}
    {% if airlock._has_deletions(node) and rule.reads != [] and rule.kind != 'uniqueness' and not rule.remembers %}
        {% do conditions.append('(_airlock_is_deletion = 0 or not %s)'
            % airlock._has_any_value(airlock._as_list(node.settings.get('key')))) %}
    {% endif %}
    {{ return(conditions | join(' and ')) }}
{% endmacro %}
