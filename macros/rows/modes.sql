{# Feeds in which a later file takes the place of earlier rows. #}

{# SQL for the current rule's action on a failure in `batch`. Only the newest snapshot can stop the dataset. #}
{% macro _action_in_feed(action, batch) %}
    {% if airlock._judged_mode() != 'snapshot' or 'hold_batch' not in airlock._this_node().actions %}
        {{ return(action) }}
    {% endif %}
    {% set files = airlock._beside(airlock._subject(), 'files') %}
    {% set in_play = '(select file as _batch, place from %s) as snapshots where not %s'
        % (files, airlock._is_dismissed(airlock._subject(), 'snapshots')) %}
    case
        when {{ action }} = 'stop'
            and {{ batch }} in (select file from {{ files }} where place < (select max(place) from {{ in_play }}))
            then 'hold_batch'
        else {{ action }}
    end
{%- endmacro %}

{# Whether the row `alias` of a seed has given way to a later one that passed; none where rows never do. #}
{% macro _is_superseded(seed, guards, alias, columns) %}
    {% set mode = airlock._mode_of(seed) if '_row_id' in columns or not columns else 'append' %}
    {% if mode == 'snapshot' %}
        {{ return(airlock._is_in_older_snapshot(seed, guards, alias, columns)) }}
    {% elif mode == 'upsert' %}
        {{ return(airlock._has_later_row(seed, guards, alias, columns)) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{% macro _is_in_older_snapshot(seed, guards, alias, columns) -%}
    {%- set files = airlock._beside(seed, 'files') -%}
    exists (
        select 1 from {{ files }} as older
        where older.file = {{ alias }}._batch and older.place < (
            select max(place) from (select file as _batch, place from {{ files }}) as snapshots
            where not {{ airlock._failure_tests(seed, guards, 'snapshots', columns).get('held', '(1 = 0)') }}
        )
    )
{%- endmacro %}

{# Later by `newest_by`, and then by file and line. Rows with no key at all never replace each other. A row whose
   `newest_by` could not be read counts as the latest, so that its failure stays open. #}
{% macro _has_later_row(seed, guards, alias, columns) -%}
    {%- set key = airlock._as_list(seed.settings.get('key')) -%}
    {%- set fails = airlock._failure_tests(seed, guards, '_airlock_candidate', columns).values() | join(' or ') -%}
    {%- set newest = [airlock.column(seed.settings.newest_by) ~ ' desc nulls first'] if seed.settings.get('newest_by') else [] -%}
    {%- set newest_first = newest + ['_airlock_place desc', '_row_id desc'] -%}
    exists (
        select 1 from (
            select
                _row_id,
                max(_airlock_passes) over {{ airlock._window([airlock._column_list(key)], newest_first, 'earlier') }}
                    as _airlock_is_replaced
            from (
                select
                    _airlock_candidate.*, _airlock_place,
                    case when {{ fails or '1 = 0' }} then 0 else 1 end as _airlock_passes
                from (select * from {{ seed.relation_name }}) as _airlock_candidate
                inner join (
                    select file as _airlock_file, place as _airlock_place from {{ airlock._beside(seed, 'files') }}
                ) as places on _batch = _airlock_file
                where {{ airlock._has_any_value(key) }}
            ) as candidates
        ) as replaced
        where replaced._row_id = {{ alias }}._row_id and replaced._airlock_is_replaced = 1
    )
{%- endmacro %}
