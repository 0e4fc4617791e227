{# Too few rows, or too many kept out. #}

{% macro _stop_for_uncounted_tables(gate) %}
    {% call airlock._reason(gate, '%(subject)s could not be counted: %(detail)s',
        summary='%(subject)s could not be counted.') %}
        select table_name as subject, null as item, message as detail
        from steps
        where message is not null
    {% endcall %}
{% endmacro %}

{% macro _stop_for_empty_tables(gate) %}
    {% call airlock._reason(gate, '%(subject)s has no rows. If that can be right, set `allow_empty: [%(subject)s]` beside `publish`.',
        when='all_rows') %}
        {% set allowed = airlock._dataset_setting(gate.dataset, 'allow_empty') %}
        select table_name as subject, null as item, null as detail
        from steps
        where row_count = 0
            and node_id in (select node_id from nodes where is_published union all select subject_id from nodes)
            and table_name not in (select table_name from results where rule_type = 'matches_header' and status = 'fail')
            and not exists ({{ airlock._seeds_without_a_snapshot() }})
            {% if allowed is true %}
            and 1 = 0
            {% elif allowed %}
            and table_name not in ({{ airlock.literals(airlock._as_list(allowed) | map('string')) }})
            {% endif %}
    {% endcall %}
{% endmacro %}

{% macro _stop_for_too_many_set_aside(gate) %}
    {% set limit = airlock._dataset_setting(gate.dataset, 'max_set_aside') %}
    {% call airlock._reason(gate, '%(subject)s: ' ~ airlock._too_many('set_aside', limit), when='all_rows', in_check=true) %}
        select table_name as subject, null as item, {{ airlock._sentence(['', 'set_aside', ' of ', 'row_count - superseded']) }} as detail
        {{ airlock._thinned_tables(limit) }}
    {% endcall %}
{% endmacro %}

{% macro _thinned_tables(limit) %}
    from steps
    where {{ airlock._is_over('set_aside', 'row_count - superseded', limit) }}
        and table_name not in (select name from nodes where mode = 'snapshot')
{% endmacro %}

{# By file too, since a row that cannot be read may have no batch. #}
{% macro _stop_for_thinned_batches(gate) %}
    {% set limit = airlock._dataset_setting(gate.dataset, 'max_set_aside') %}
    {% set row = "coalesce(file || ':' || %s, row_key, row_json)" % airlock._text('line') %}
    {% call airlock._reason(gate, '%(subject)s: in %(items)s, ' ~ airlock._too_many('set_aside', limit),
        when='all_rows', in_check=true, limit='max_set_aside') %}
        select distinct
            sizes.table_name as subject, sizes.batch as item,
            {{ airlock._sentence(['', 'set_aside', ' of ', 'sizes.row_count']) }} as detail
        from (
            select table_name, batch, count(distinct {{ row }}) as set_aside from quarantine
            where action = 'set_aside' and batch <> '(no batch)'
            group by table_name, batch
            union
            select table_name, file, count(distinct line) from quarantine
            where action = 'set_aside'
            group by table_name, file
        ) as losses
        inner join (
            select table_name, batch, row_count from batches where not is_held
            union
            select seed, file, row_count from files where fate = 'used'
        ) as sizes on losses.table_name = sizes.table_name and losses.batch = sizes.batch
        where {{ airlock._is_over('set_aside', 'sizes.row_count', limit) }}
            and sizes.table_name not in (select table_name {{ airlock._thinned_tables(limit) }})
    {% endcall %}
{% endmacro %}

{# What is dismissed does not count. Nor do snapshots, of which one is enough. #}
{% macro _stop_for_too_many_held(gate) %}
    {% set limit = airlock._dataset_setting(gate.dataset, 'max_held') %}
    {% call airlock._reason(gate, '%(subject)s: ' ~ airlock._too_many('held', limit), when='all_rows') %}
        select table_name as subject, null as item, {{ airlock._sentence(['', 'held', ' of ', 'row_count']) }} as detail
        from (
            select
                steps.table_name,
                held - coalesce(dismissed.row_count, 0) as held,
                steps.row_count - superseded - coalesce(dismissed.row_count, 0) as row_count
            from steps
            left join (
                select batches.table_name, sum(row_count) as row_count
                from batches
                inner join (select distinct table_name, batch from quarantine where action = 'dismissed') as closed
                    on batches.table_name = closed.table_name and batches.batch = closed.batch
                group by batches.table_name
            ) as dismissed on steps.table_name = dismissed.table_name
        ) as undecided
        where held > 0 and {{ airlock._is_over('held', 'row_count', limit) }}
            and table_name not in (select name from nodes where mode = 'snapshot')
    {% endcall %}
{% endmacro %}

{% macro _stop_for_no_snapshot(gate) %}
    {% call airlock._reason(gate, '%(subject)s: no snapshot in the inbox passes. Have one sent again.',
        when='all_rows') %}
        select name as subject, null as item, null as detail from ({{ airlock._seeds_without_a_snapshot() }}) as seeds
    {% endcall %}
{% endmacro %}

{% macro _seeds_without_a_snapshot() %}
    select name from nodes
    where mode = 'snapshot' and name in (select seed from files) and name not in (select seed from files where fate = 'used')
{% endmacro %}

{% macro _is_over(part, whole, limit) -%}
    {% set double = airlock._type('double') -%}
    cast({{ part }} as {{ double }}) / nullif({{ whole }}, 0) > cast('{{ limit }}' as {{ double }})
{%- endmacro %}

{% macro _too_many(fate, limit) %}
    {{ return('%(detail)s rows were ' ~ fate | replace('_', ' ') ~ ', more than %g' % (100 * limit) ~ '%%. '
        ~ 'Mend the data, or raise `max_' ~ fate ~ '` beside `publish`.') }}
{% endmacro %}

{% macro _stop_for_rows_with_no_batch(gate) %}
    {% call airlock._reason(gate,
        'rows whose batch cannot be told would be held, so some batch that is not held may lack them. '
        ~ 'Have them mended, or set such rows aside.', in_check=true) %}
        select distinct null as subject, null as item, null as detail
        from quarantine
        where action = 'hold_batch' and batch = '(no batch)'
    {% endcall %}
{% endmacro %}
