{# A seed is Airlock's to load once anything says so: a seed loaded by dbt has already lost values. #}
{% macro _is_loaded_seed(node) %}
    {% if node.resource_type != 'seed' or airlock._is_own_seed(node) %}
        {{ return(false) }}
    {% endif %}
    {{ return('airlock' in node.config.meta or node.name in airlock._other_files()
        or airlock._rules_on(node) | selectattr('settings.by_kind') | list | length > 0) }}
{% endmacro %}

{# A baseline, learnt bands, the waivers or the dismissals, which Airlock wrote itself. #}
{% macro _is_own_seed(node) %}
    {{ return('baseline' in node.settings or 'learnt_from' in node.settings
        or node.name in ('airlock_waivers', 'airlock_dismissals')) }}
{% endmacro %}

{# One of the tables beside a loaded seed: `files`, `findings`, `cells` or `rows`. #}
{% macro _beside(seed, what) %}
    {{ return(api.Relation.create(seed.database, seed.schema, seed.alias ~ '__' ~ what)) }}
{% endmacro %}

{# What follows the name of a seed that should have been Airlock's to load. #}
{% macro _shim_message() %}
    {{ return("was loaded by dbt's own seed loader, which changes values. dbt ignores a package's loader "
        ~ 'until the project hands over to it. Put this in macros/airlock.sql: {% materialization seed, default %}'
        ~ '{{ return(airlock.materialization_seed_default()) }}{% endmaterialization %}') }}
{% endmacro %}

{% macro _mode_of(node) %}
    {{ return((node.settings.get('mode') if node.resource_type == 'seed' else none) or 'append') }}
{% endmacro %}

{# Whether the loader has marked the rows that delete their key, in `_airlock_is_deletion`. #}
{% macro _has_deletions(node) %}
    {{ return(airlock._mode_of(node) == 'upsert' and node.settings.get('deleted_when')) }}
{% endmacro %}

{# The mode of the table that the current rule judges. #}
{% macro _judged_mode() %}
    {% set subject = airlock._subject() if execute else none %}
    {{ return(airlock._mode_of(subject) if subject else 'append') }}
{% endmacro %}

{# The actions that a rule on such a seed has beyond those that it declares. The seed's own rules count as keeping rows
   out, so that it must be read through `airlock.passed`. #}
{% macro _actions_under_mode(declared, mode) %}
    {% set actions = declared.get('actions', []) %}
    {% set holds_old_snapshots = mode == 'snapshot' and 'stop' in actions
        and declared.get('returns') in ('rows', 'measurements', 'files') %}
    {% if holds_old_snapshots or (mode in ('snapshot', 'upsert') and declared.get('returns') == 'files') %}
        {{ return((actions + ['hold_batch']) | unique | list) }}
    {% endif %}
    {{ return(actions) }}
{% endmacro %}

{# The loaded seeds that a node is, or is built from. #}
{% macro _loaded_seeds_of(node) %}
    {% set seeds = [] %}
    {% for id in airlock._lineage([node.unique_id]) | sort if id.startswith('seed.') %}
        {% do seeds.extend([airlock._node(id)] if airlock._is_loaded_seed(airlock._node(id)) else []) %}
    {% endfor %}
    {{ return(seeds) }}
{% endmacro %}

{# The columns that identify a published table's rows: its `key`, or else that of a seed above it. #}
{% macro _declared_key(table) %}
    {{ return(airlock._as_list(table.settings.get('key')
        or airlock._loaded_seeds_of(table) | map(attribute='settings.key') | select | first) | map('string') | list) }}
{% endmacro %}
