{# Written by `python -m generate` from scripts/dbt_airlock/settings/schema.py. #}

{% macro _known_settings() %}
    {{ return({
        'publish': {'takes': 'anything', 'default': None},
        'order_by': {'takes': 'anything', 'default': None},
        'partition_by': {'takes': 'text', 'default': None},
        'batch': {'takes': 'text', 'default': None},
        'delta': {'takes': 'flag', 'default': False},
        'key': {'takes': 'anything', 'default': None},
        'max_shrink': {'takes': 'share', 'default': 0.1},
        'known_at': {'takes': 'text', 'default': None},
        'known_later': {'takes': 'mapping', 'default': None},
        'features': {'takes': 'mapping', 'default': None},
        'counts': {'takes': 'mapping', 'default': None},
        'faults': {'takes': 'mapping', 'default': None},
        'model': {'takes': 'mapping', 'default': None},
        'allow_empty': {'takes': 'anything', 'default': False, 'of_dataset': True},
        'max_set_aside': {'takes': 'share', 'default': 0.1, 'of_dataset': True},
        'held': {'takes': 'fail_or_warn', 'default': 'fail', 'of_dataset': True},
        'max_held': {'takes': 'share', 'default': 0.5, 'of_dataset': True},
        'source': {'takes': 'anything', 'default': None, 'of_dataset': True},
        'licence': {'takes': 'anything', 'default': None, 'of_dataset': True},
        'limitations': {'takes': 'anything', 'default': None, 'of_dataset': True},
        'deliver_kept_out': {'takes': 'flag', 'default': False, 'of_dataset': True},
    }) }}
{% endmacro %}

{% macro _known_baseline_settings() %}
    {{ return({
        'of': {'takes': 'text', 'default': None},
        'where': {'takes': 'text', 'default': None},
        'season': {'takes': 'text', 'default': None},
        'time': {'takes': 'texts', 'default': []},
        'exclude': {'takes': 'texts', 'default': []},
    }) }}
{% endmacro %}

{% macro _known_vars() %}
    {{ return({
        'airlock_files': {'takes': 'mapping', 'default': None},
        'airlock_check_only': {'takes': 'flag', 'default': False},
        'airlock_forget_files': {'takes': 'texts', 'default': []},
        'airlock_must_publish': {'takes': 'flag', 'default': False},
        'airlock_schemas': {'takes': 'mapping', 'default': None},
        'airlock_experiment': {'takes': 'mapping', 'default': None},
    }) }}
{% endmacro %}
