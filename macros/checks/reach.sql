{# What `airlock check` can apply. It has no warehouse, and runs SQL that was compiled once, on no rows. #}

{# What to build for that, and what the SQL was made from. #}
{% macro _check_selection() %}
    {% set ids = [] %}
    {% for id, node in airlock._checked_nodes().by_id.items() if not node.is_left_out %}
        {% do ids.append(id) %}
    {% endfor %}
    {{ return(dict(airlock._source_folders(), selectors=airlock._selectors(ids))) }}
{% endmacro %}

{# All datasets and rules as one. Each node has the `obstacle` that keeps a check from running it, if any, and says
   whether it `is_left_out` of the build and whether it `reads_clock`. #}
{% macro _checked_nodes(outcomes={}) %}
    {% set ids = airlock._lineage(airlock._memberships().values() | map('list') | sum(start=[])) %}
    {% set whole, code, obstacles = airlock._dataset(none, ids, outcomes), airlock._shared_code(), {} %}
    {% for node in whole.nodes + whole.rules %}
        {% set inherited = node.parents | select('in', obstacles) | first | default(none) %}
        {% set jinja = airlock._jinja_of(code, node) if node.resource_type != 'source' else '' %}
        {% set obstacle = obstacles[inherited] if inherited else airlock._obstacle_in(node, jinja, code) %}
        {% do obstacles.update({node.unique_id: obstacle} if obstacle else {}) %}
        {% set clock = 'run_started_at|modules\\.datetime\\.\\w+\\.(now|utcnow|today)' %}
        {# A guard is built all the same, since the models below it read its failures. #}
        {% do node.update(obstacle=obstacle, is_left_out=inherited or (obstacle and node.resource_type != 'test'),
            reads_clock=modules.re.search(clock, jinja ~ airlock._variables_in(jinja).values() | join) is not none) %}
    {% endfor %}
    {{ return(whole) }}
{% endmacro %}

{% macro _obstacle_in(node, jinja, code) %}
    {% set config = node.config %}
    {% set hooks = (config.get('pre-hook', []) + config.get('post-hook', [])) | map(attribute='sql') | join('\n') %}
    {% set changes_rows = '(?i)\\b(insert\\s+into|update\\s[\\s\\S]*\\sset|delete\\s+from|merge\\s+into|alter\\s+table)\\b' %}
    {% set asks = '\\b(run_query|statement|adapter\\.(execute|add_\\w+)|airlock\\.published|audit_table)\\s*\\(' %}
    {% set is_plain = config.get('materialized') in ('seed', 'test', 'view', 'table', 'ephemeral', 'incremental', 'external')
        and not config.get('location') and config.get('incremental_strategy') != 'microbatch' %}
    {% set subject = 'it' if node.resource_type == 'test' else node.name %}
    {% if node.resource_type == 'source' %}
        {{ return('it needs the source %s.%s, and a check does not open the warehouse' % (node.source_name, node.name)) }}
    {% elif node.settings.get('scope') == 'build' or not is_plain or node.get('language') == 'python'
            or node.database != target.database %}
        {{ return('only a build can %s' % ('apply it' if subject == 'it' else 'make ' ~ subject)) }}
    {% elif modules.re.search(asks, jinja) %}
        {{ return('%s asks the warehouse for values while dbt writes its SQL' % subject) }}
    {% elif modules.re.search(changes_rows, airlock._with_macros_called(hooks, code.texts)) %}
        {{ return('%s has a hook that may change its rows' % subject) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}
