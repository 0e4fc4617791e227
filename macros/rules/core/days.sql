{# Days and months as whole numbers. Day 0 is Thursday 1970-01-01. #}

{% macro _day_number(moment) -%}
    cast(floor({{ airlock.seconds_between(airlock.timestamp('1970-01-01'), moment) }} / 86400.0) as {{ airlock._type('integer') }})
{%- endmacro %}

{% macro _month_number(moment) -%}
    {%- set text, integer = airlock._text(moment), airlock._type('integer') -%}
    (12 * cast(substr({{ text }}, 1, 4) as {{ integer }}) + cast(substr({{ text }}, 6, 2) as {{ integer }}) - 1)
{%- endmacro %}

{# From names of weekdays and dates: the number of one day for each of the `weekdays`, and of the other `days`. #}
{% macro _excused_days(given) %}
    {% set names = ['thursday', 'friday', 'saturday', 'sunday', 'monday', 'tuesday', 'wednesday'] %}
    {% set weekdays, days = [], [] %}
    {% for text in airlock._as_list(given) | map('lower') if text in names %}
        {% do weekdays.append(names.index(text)) %}
    {% endfor %}
    {% for text in airlock._as_list(given) | map('string') if text | lower not in names %}
        {% set day = airlock._moment_of(text).toordinal() - modules.datetime.date(1970, 1, 1).toordinal() %}
        {% do days.extend([] if day % 7 in weekdays else [day]) %}
    {% endfor %}
    {{ return({'weekdays': weekdays | unique | list, 'days': days | unique | list}) }}
{% endmacro %}

{# SQL for a count that goes up by one on each excused day. #}
{% macro _excused_up_to(day, excused) %}
    {% set counts = [] %}
    {% for weekday in excused.weekdays %}
        {% do counts.append('floor((%s - %s) / 7.0)' % (day, weekday)) %}
    {% endfor %}
    {% for excused_day in excused.days %}
        {% do counts.append('case when %s >= %s then 1 else 0 end' % (day, excused_day)) %}
    {% endfor %}
    {{ return('(%s)' % airlock._chain(counts, '+')) }}
{% endmacro %}
