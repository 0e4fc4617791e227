{# Spark reads backslashes as escapes, and would fill in ${...} from its settings. #}
{% macro spark__text_escapes() %}
    {{ return({92: '\\\\', 39: "\\'", 36: '\\u0024'}) }}
{% endmacro %}

{% macro spark__quote_name(name) %}{{ return('`' ~ name | replace('`', '``') ~ '`') }}{% endmacro %}
{% macro spark__steady_sum(number) %}{{ return('sum(%s)' % number) }}{% endmacro %}

{% macro spark__day_text(days) %}
    {{ return('cast(date_from_unix_date(cast(%s as integer)) as string)' % days) }}
{% endmacro %}

{% macro spark__seconds_between(earlier, later) %}
    {% set micros = 'unix_micros(cast(%s as timestamp))' %}
    {{ return('((%s - %s) / 1e6)' % (micros % later, micros % earlier)) }}
{% endmacro %}

{% macro spark__add_hours(timestamp, hours) %}
    {{ return('timestampadd(hour, %s, cast(%s as timestamp))' % (hours, timestamp)) }}
{% endmacro %}

{% macro spark__in_utc(local_time, zone) %}
    {{ return('to_utc_timestamp(%s, %s)' % (local_time, airlock.literal(zone))) }}
{% endmacro %}

{% macro spark__full_match(text, pattern) %}
    {{ return('(%s rlike %s)' % (text, airlock.literal('\\A(?:%s)\\z' % pattern))) }}
{% endmacro %}

{# Spark's round takes only a constant for its places. #}
{% macro spark__round_to(number, places) %}
    {{ return('(round((%s) * power(10, %s)) / power(10, %s))' % (number, places, places)) }}
{% endmacro %}

{% macro spark__listed(text, separator) %}
    {{ return("nullif(array_join(array_sort(collect_set(%s)), %s), '')" % (text, airlock.literal(separator))) }}
{% endmacro %}

{# Raw text cannot take a typed value's place in a struct, so it follows under `_raw`. #}
{% macro spark__row_json(alias, columns, cells) -%}
    to_json(
        named_struct(
            {%- for name in columns %}
            {{ airlock.literal(name) }}, {{ alias }}.{{ airlock._quote(name) }}{{ ',' if not loop.last }}
            {%- endfor %}
            {%- if cells %},
            '_raw', (
                select map_from_entries(collect_list(struct(coalesce(cell.column_name, '_raw_text'), cell.value)))
                {{ airlock._raw_cells(alias, cells) }}
            )
            {%- endif %}
        ),
        map('ignoreNullFields', 'false', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS'))
{%- endmacro %}

{% macro spark__unpivoted(relation, kept, names, cells) %}
    select
        {{ airlock._aliased(kept) }},
        stack({{ cells | length }}, {{ cells | map('join', ', ') | join(', ') }}) as ({{ names | join(', ') }})
    from {{ relation }}
{% endmacro %}

{% macro spark__in_thousands(number) %}{{ return('format_number(%s, 0)' % number) }}{% endmacro %}

{% macro spark__replaced(text, pattern, replacement) %}
    {{ return('regexp_replace(%s, %s)' % (text, airlock.literals([pattern, replacement]))) }}
{% endmacro %}

{# Spark resolves a query one layer at a time, and by default gives up after 100. #}
{% macro spark__prepare_connection() %}
    {% do airlock._transact(['set spark.sql.analyzer.maxIterations = 1000'] if airlock._may_read_tables() else []) %}
{% endmacro %}

{# A fold over each series. A recursive query would start a job for every step. #}
{% macro spark__carried(steps, state) %}
    {% do airlock.spark__prepare_connection() %}
    {% set first, next = ["'nth', 1"], ["'nth', was.nth + 1"] %}
    {% for name, value in state.items() %}
        {% do first.append("'%s', cast(%s as double)" % (name, value.first)) %}
        {% do next.append("'%s', cast(%s as double)" % (name, value.next)) %}
    {% endfor %}
    select pair.in_order.*{% for name in state %}, pair.states.{{ name }}{% endfor %}
    from (
        select
            in_order,
            aggregate(
                slice(in_order, 1, size(in_order) - 1),
                transform(slice(in_order, 1, 1), step -> named_struct({{ first | join(', ') }})),
                (states, step) -> concat(states, transform(slice(states, -1, 1), was -> named_struct({{ next | join(', ') }})))
            ) as states
        from (
            select sort_array(collect_list(struct(nth as sort_key, *))) as in_order from {{ steps }} group by series
        ) as gathered
    ) as folded
    lateral view explode(arrays_zip(in_order, states)) pairs as pair
{% endmacro %}
