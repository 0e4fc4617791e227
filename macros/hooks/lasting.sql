{# An incremental model or a snapshot keeps what it is given, and a later build would publish that. So it gets a
   loaded seed's rows only if they are the real ones, and have passed. An external model's file may have readers. #}
{% macro _refuse_unjudged_rows_in_lasting_models(ledger, begun) %}
    {% for node in begun if airlock._keeps_history(node) or node.config.materialized == 'external' %}
        {% set upstream = airlock._lineage(node.parents) %}
        {% set tried = airlock._last_built_by_trial(ledger, upstream | reject('in', airlock._selection())) %}
        {% for id in upstream if id.startswith('seed.') and airlock._is_loaded_seed(airlock._node(id)) %}
            {% set seed = airlock._node(id) %}
            {% if id in airlock._selection() and (airlock._is_check_only() or airlock._has_stand_ins(seed)) %}
                {% do airlock._refuse('%s would keep the rows of this trial. To try the files, add `--exclude %s+`.'
                    % (node.name, node.name)) %}
            {% elif airlock._keeps_history(node) and (tried or not airlock._is_or_will_be_judged(ledger, seed)) %}
                {% do airlock._refuse('%s keeps its rows, and %s holds a trial or files that have not passed its rules. '
                    % (node.name, seed.name) ~ 'Use `dbt build --select +%s`.' % node.name) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
{% endmacro %}

{% macro _has_stand_ins(seed) %}
    {{ return(seed.name in airlock._other_files() and 'files' in seed.settings and not airlock._forgotten_files()) }}
{% endmacro %}

{% macro _is_or_will_be_judged(ledger, seed) %}
    {% set rules = airlock._rules_on(seed) | map(attribute='unique_id') | list %}
    {% set will_look = airlock._command() == 'build' and not rules | reject('in', airlock._selection()) | list %}
    {% if seed.unique_id in airlock._selection() and airlock._command() == 'build' %}
        {{ return(will_look) }}
    {% endif %}
    {% set node_run = airlock._last_node_runs(ledger, [seed.unique_id]).get(seed.unique_id) %}
    {% set query %}
        with last_load as (
            select max(recorded_at) as loaded_at from {{ ledger.starts }}
            where run_id = {{ airlock.literal(node_run.run_id if node_run else '') }}
        )

        select
            (
                select count(distinct rule_id) from {{ ledger.results }} as results, last_load
                where rule_id in ({{ airlock.literals([''] + rules) }}) and results.recorded_at >= loaded_at
                    and status in ('pass', 'warn', 'not_judged') and not is_trial
                    and {{ airlock._is_of_this_warehouse(ledger) }}
            ),
            (
                select count(*) from {{ ledger.files }} as files, last_load
                where seed = {{ airlock.literal(seed.name) }} and files.recorded_at = loaded_at
                    and origin = 'airlock_files' and run_id not in (select run_id from {{ ledger.inputs }})
            )
    {% endset %}
    {% set passed, unpublished_others = airlock._fetch(query)[0] %}
    {{ return((will_look or passed == rules | length) and not (unpublished_others and 'files' in seed.settings)) }}
{% endmacro %}

{# `passed` looks at its rules only when its own model is built. So below a guard, all that such a model reads must be
   built in this run too, or be up to date. #}
{% macro _refuse_stale_inputs_of_lasting_models(ledger, begun) %}
    {% set survey = airlock._survey() %}
    {% for lasting in begun if airlock._keeps_history(lasting) and airlock._records_row_states() %}
        {% set relied_on = airlock._relied_on_by(survey, lasting) %}
        {% set ids = airlock._lineage(relied_on | map(attribute='unique_id')) %}
        {% set node_runs = airlock._last_node_runs(ledger, ids) if ids else {} %}
        {% for node in relied_on %}
            {% set why = airlock._staleness(survey, node, node_runs) %}
            {% if why %}
                {% do airlock._refuse('%s keeps its rows, and %s %s. Use `dbt build --select +%s`.'
                    % (lasting.name, node.name, why, lasting.name)) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
{% endmacro %}

{# The nodes between a guarded table and the lasting model that this run leaves out, and then the guards that it leaves out. #}
{% macro _relied_on_by(survey, lasting) %}
    {% set ids, selection = airlock._lineage(lasting.parents), dict.fromkeys(airlock._selection()) %}
    {% set left_out = [] %}
    {% for id in ids if id not in selection and not id.startswith(('source.', 'seed.')) %}
        {% do left_out.extend([] if airlock._surveyed(survey, id).is_ephemeral else [id]) %}
    {% endfor %}
    {% set upstream = {} %}
    {% for id in ids if left_out %}
        {% do upstream.update({id: airlock._surveyed(survey, id)}) %}
    {% endfor %}
    {% set nodes = [] %}
    {% for node in airlock._parents_first(upstream) %}
        {% do node.update(guarded_above=airlock._guarded_above(node, upstream)) %}
        {% do nodes.extend([node] if node.guarded_above and node.unique_id in left_out else []) %}
    {% endfor %}
    {% for rule in upstream.values() | sum(attribute='guards', start=[]) if nodes %}
        {% do nodes.extend([] if airlock._looks_in_this_run(rule.unique_id) else [rule]) %}
        {% do survey.judged.update(airlock._inputs(survey, rule)) %}
    {% endfor %}
    {{ return(nodes) }}
{% endmacro %}
