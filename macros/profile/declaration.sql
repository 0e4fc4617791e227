{# A baseline seed's `meta.airlock.baseline`, with what the rules that read it need to have frozen. #}
{% macro _baseline_declaration(seed) %}
    {% set declared = airlock._settings(seed).get('baseline') %}
    {% if declared is not mapping or not declared.get('of') %}
        {{ exceptions.raise_compiler_error(
            '%s is not a baseline. Give it meta: {airlock: {baseline: {of: MODEL, where: CONDITION}}}.' % seed.name) }}
    {% endif %}
    {% for key in declared if key not in ('of', 'where', 'season', 'time', 'exclude') %}
        {{ exceptions.raise_compiler_error('%s: a baseline has no setting %r (it has of, where, season, time, exclude).' % (seed.name, key)) }}
    {% endfor %}
    {% set needs = {'columns': [], 'bins': {}, 'special': [], 'differences': [], 'judged': []} %}
    {% for test in graph.nodes.values() | sort(attribute='unique_id')
           if test.resource_type == 'test' and seed.unique_id in test.depends_on.nodes %}
        {% set own = airlock._settings(test).get('needs') or {} %}
        {% do needs.judged.append(airlock._subject(test)) %}
        {% do needs.bins.update(own.get('bins', {})) %}
        {% for part in ('columns', 'special', 'differences') %}
            {% do needs[part].extend(own.get(part, [])) %}
        {% endfor %}
    {% endfor %}
    {{ return(dict(declared, trusted=airlock._node_named(declared.of), **needs)) }}
{% endmacro %}

{# The trusted rows: those that meet the filter, less what rules that need no baseline have kept out. #}
{% macro _trusted_rows(node, where) %}
    {% set rules = [] %}
    {% for rule in airlock._rules_on(node, ['set_aside', 'hold_batch']) if not airlock._baselines_of([rule]) %}
        {% do rules.append(rule) %}
    {% endfor %}
    {% set out = airlock._kept_out(node, rules, 'trusted', airlock._columns(node.relation_name)) %}
    (
        select * from {{ node.relation_name }} as trusted
        where ({{ where or '1 = 1' }}
        ){% for condition in out.held + out.set_aside %} and not {{ condition }}{% endfor %}
    ) as trusted_rows
{% endmacro %}

{% macro _baselines_of(rules) %}
    {% set seeds = {} %}
    {% for rule in rules %}
        {% for id in airlock._parents(rule) if airlock._node(id).resource_type == 'seed' and 'baseline' in airlock._settings(airlock._node(id)) %}
            {% do seeds.update({id: airlock._node(id)}) %}
        {% endfor %}
    {% endfor %}
    {{ return(seeds.values() | list) }}
{% endmacro %}

{# What each column is to a baseline: measure, category, key, time, free_text or excluded. #}
{% macro _roles(declared, rows, types) %}
    {% set stated = airlock._stated_roles(declared, types) %}
    {% set roles = {} %}
    {% for name in airlock._data_columns(types) %}
        {% set reading = airlock._reading(types[name]) %}
        {% set own = 'category' if reading == 'category' else 'measure' if reading else 'excluded' %}
        {% set role = stated.get(name | lower) %}
        {% if role == 'wanted' %}
            {% set role = own %}
        {% elif not role and types[name] == 'text' and airlock._is_free_text(rows, name) %}
            {% set role = 'free_text' %}
        {% elif not role and reading == 'time' and '_batch' in types and airlock._orders_batches(rows, name) %}
            {% set role = 'time' %}
        {% endif %}
        {% do roles.update({name: role or own}) %}
    {% endfor %}
    {{ return(roles) }}
{% endmacro %}

{% macro _stated_roles(declared, types) %}
    {% set keys, expressions = [], [declared.get('season') or ''] %}
    {% for node in declared.judged + [declared.trusted] %}
        {% do keys.extend(airlock._as_list(airlock._settings(node).get('key'))) %}
        {% for rule in airlock._rules_on(node) if airlock._rule_type(rule) == 'unique_key' %}
            {% do keys.extend(airlock._named_columns(rule.column_name, rule.test_metadata.kwargs.get('columns'))) %}
        {% endfor %}
    {% endfor %}
    {% for id in airlock._lineage([declared.trusted.unique_id]) %}
        {% do expressions.append(airlock._settings(airlock._node(id)).get('batch') or '') %}
    {% endfor %}
    {% set times = airlock._columns_in(expressions | join(' '), types) + airlock._as_list(declared.get('time')) %}
    {% set stated = {} %}
    {% for role, names in [('key', keys), ('time', times), ('wanted', declared.columns),
                           ('excluded', airlock._as_list(declared.get('exclude')))] %}
        {% for name in names if role == 'excluded' and name | lower not in types | map('lower') %}
            {{ exceptions.raise_compiler_error('The baseline excludes %s, which is not a column of %s.' % (name, declared.of)) }}
        {% endfor %}
        {% do stated.update(dict.fromkeys(names | map('lower'), role)) %}
    {% endfor %}
    {{ return(stated) }}
{% endmacro %}

{% macro _reading(type) %}
    {{ return('category' if type in ('text', 'boolean') else 'time' if type in ('date', 'timestamp', 'timestamptz')
              else 'number' if type in ('integer', 'double') or type.startswith('decimal') else none) }}
{% endmacro %}

{# Many, long or mostly one-off values. Such text may be personal, and is never written to a baseline. #}
{% macro _is_free_text(rows, name) %}
    {% set value = airlock._text(airlock.column(name)) %}
    {% set distinct, present, longest, once = airlock._fetch(
        'select count(*), sum(n), max(length(written)), count(case when n = 1 then 1 end) from '
        ~ '(select %s as written, count(*) as n from %s where %s is not null group by 1) as counted' % (value, rows, value))[0] %}
    {{ return(distinct > 0 and (distinct > 200 or distinct > present / 5 or longest > 60 or once > [3, distinct / 2] | max)) }}
{% endmacro %}

{# Whether each batch covers a stretch of this column that is its own, as it does of its own time. #}
{% macro _orders_batches(rows, name) %}
    {% set query %}
        select count(*), count(case when low < earlier_high then 1 end) from (
            select low, lag(high) over (order by low, high) as earlier_high
            from (
                select min({{ airlock.column(name) }}) as low, max({{ airlock.column(name) }}) as high from {{ rows }} group by _batch
            ) as stretches
        ) as in_order
    {% endset %}
    {% set batches, overlaps = airlock._fetch(query)[0] %}
    {{ return(batches > 1 and overlaps < (batches - 1) / 2) }}
{% endmacro %}
