{# A baseline seed's `meta.airlock.baseline`. #}
{% macro _baseline_settings(seed) %}
    {% set declared, known = seed.settings.get('baseline'), airlock._known_baseline_settings() | list %}
    {% if declared is not mapping %}
        {% do airlock._refuse('%s is not a baseline. Give it meta: {airlock: {baseline: {of: MODEL, where: CONDITION}}}.'
            % seed.name) %}
    {% endif %}
    {% for key in declared if key not in known %}
        {% do airlock._refuse('%s: a baseline has no setting %r (%s).'
            % (seed.name, key, airlock._nearest(key, known))) %}
    {% endfor %}
    {% if not declared.get('of') %}
        {% do airlock._refuse('%s: a baseline needs `of`, the table that it is frozen from.' % seed.name) %}
    {% endif %}
    {{ return(declared) }}
{% endmacro %}

{# The same, with the `trusted` table, and what the rules that read the baseline need to have frozen. #}
{% macro _baseline_declaration(seed) %}
    {% set declared = airlock._baseline_settings(seed) %}
    {% set needs = {'columns': [], 'bins': {}, 'special': [], 'differences': [], 'judged': [], 'by_rule': [],
                    'names_of_keys': ''} %}
    {% for rule in airlock._rules_reading(seed) if rule.subject_id %}
        {# A rule of the user's own may read any figure. #}
        {% set by_default = [] if rule.settings.get('returns') == 'columns' else ['number', 'time', 'category'] %}
        {% set own = rule.settings.get('needs') or {'by_default': by_default} %}
        {% do needs.by_rule.append(own) %}
        {% do needs.judged.append(airlock._node(rule.subject_id)) %}
        {% do needs.bins.update(own.get('bins', {})) %}
        {% for part in ('columns', 'special', 'differences') %}
            {% do needs[part].extend(own.get(part, [])) %}
        {% endfor %}
    {% endfor %}
    {{ return(dict(declared, trusted=airlock._node_named(declared.of), **needs)) }}
{% endmacro %}

{# What a rule needs that judges the columns `names`, or else all that have one of these readings. #}
{% macro _needing(names, readings) %}
    {{ return({'columns': names, 'by_default': [] if names else readings}) }}
{% endmacro %}

{# Whether a rule with these needs judges the values of a measure or a category. #}
{% macro _is_needed(needs, name, type) %}
    {{ return(name | lower in needs.get('columns', []) | map('lower') or (
        airlock._reading(type) in needs.get('by_default', []) and name | lower not in needs.get('excluded', []) | map('lower'))) }}
{% endmacro %}

{# The trusted rows: those that meet the filter, less what rules that need no baseline have kept out. #}
{% macro _trusted_rows(node, where) %}
    {% set guards = [] %}
    {% for rule in airlock._guards_of(node) if not airlock._baselines_of([rule]) %}
        {% do guards.append(rule) %}
    {% endfor %}
    (
        select * from {{ airlock._as(airlock._rows_of(node), 'trusted') }}
        where ({{ where or '1 = 1' }}
        ) and {{ airlock._kept_out(node, guards, 'trusted', airlock._columns(airlock._rows_of(node))).neither }}
    ) as trusted_rows
{% endmacro %}

{% macro _baselines_of(rules) %}
    {% set seeds = [] %}
    {% for id in rules | sum(attribute='parents', start=[]) | unique(case_sensitive=true) if id.startswith('seed.') %}
        {% do seeds.append(airlock._node(id)) %}
    {% endfor %}
    {{ return(seeds | selectattr('settings.baseline', 'defined') | list) }}
{% endmacro %}

{# What each column is to a baseline: measure, category, key, time, free_text, unused or excluded. #}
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
        {% elif not role and types[name] == 'integer' and airlock._is_part_of_date(rows, name) %}
            {% set role = 'time' %}
        {% endif %}
        {% do roles.update({name: role or own}) %}
        {% if roles[name] in ('measure', 'category') and not airlock._needs_of(declared, name, types[name]) %}
            {% do roles.update({name: 'unused'}) %}
        {% endif %}
    {% endfor %}
    {{ return(roles) }}
{% endmacro %}

{# The needs of each rule that judges a column. #}
{% macro _needs_of(declared, name, type) %}
    {% set found = [] %}
    {% for needs in declared.by_rule if airlock._is_needed(needs, name, type) %}
        {% do found.append(needs) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{# The columns that are declared as keys, or whose names fit the pattern `names_of_keys`. #}
{% macro _keys_among(types, declared) %}
    {% set stated, keys = [], [] %}
    {% for node in declared.judged + [declared.trusted] %}
        {% do stated.extend(airlock._as_list(node.settings.get('key'))) %}
        {% for rule in airlock._rules_on(node) %}
            {% do stated.extend(rule.settings.get('key') or []) %}
        {% endfor %}
    {% endfor %}
    {% for name in airlock._data_columns(types)
           if name | lower in stated | map('lower') or modules.re.fullmatch(declared.names_of_keys, name) %}
        {% do keys.append(name) %}
    {% endfor %}
    {{ return(keys) }}
{% endmacro %}

{% macro _stated_roles(declared, types) %}
    {% set keys, expressions = airlock._keys_among(types, declared), [declared.get('season') or ''] %}
    {% for id in airlock._lineage([declared.trusted.unique_id]) %}
        {% do expressions.append(airlock._node(id).settings.get('batch') or '') %}
    {% endfor %}
    {% set times = airlock._columns_in(expressions | join(' '), types) + airlock._as_list(declared.get('time')) %}
    {% set stated = {} %}
    {% for role, names in [('key', keys), ('time', times), ('wanted', declared.columns),
                           ('excluded', airlock._as_list(declared.get('exclude')))] %}
        {% for name in names if role == 'excluded' and name | lower not in types | map('lower') %}
            {% do airlock._refuse('The baseline excludes %s, which is not a column of %s.' % (name, declared.of)) %}
        {% endfor %}
        {% do stated.update(dict.fromkeys(names | map('lower'), role)) %}
    {% endfor %}
    {{ return(stated) }}
{% endmacro %}

{% macro _reading(type) %}
    {{ return('category' if type in ('text', 'boolean') else 'time' if type in ('date', 'timestamp', 'timestamptz')
              else 'number' if type in ('integer', 'double') or type.startswith('decimal') else none) }}
{% endmacro %}

{# Many, long or mostly one-off values. No rule judges such text unless it names the column. #}
{% macro _is_free_text(rows, name) %}
    {% set value = airlock._text(airlock.column(name)) %}
    {% set query %}
        select count(*), sum(n), max(length(written)), count(case when n = 1 then 1 end)
        from (
            select {{ value }} as written, count(*) as n from {{ rows }} where {{ value }} is not null group by 1
        ) as counted
    {% endset %}
    {% set distinct, present, longest, once = airlock._fetch(query)[0] %}
    {% set are_many = distinct > 200 or distinct > (present or 0) / 5 %}
    {{ return(distinct > 0 and (are_many or longest > 60 or once > [3, distinct / 2] | max)) }}
{% endmacro %}

{# Whether each batch covers a stretch of this column that is its own, as it does of its own time. #}
{% macro _orders_batches(rows, name) %}
    {% set query %}
        select count(*), count(case when low < earlier_high then 1 end) from (
            select low, lag(high) over (order by low, high) as earlier_high
            from (
                select min({{ airlock.column(name) }}) as low, max({{ airlock.column(name) }}) as high
                from {{ rows }}
                group by _batch
            ) as stretches
        ) as in_order
    {% endset %}
    {% set batches, overlaps = airlock._fetch(query)[0] %}
    {{ return(batches > 1 and overlaps < (batches - 1) / 2) }}
{% endmacro %}
