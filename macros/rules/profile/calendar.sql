{# The parts of a date or time: for each, a pattern for the names of such columns, and its least and greatest value. #}
{% macro _calendar_parts() %}
    {% set parts = [] %}
    {% for words, low, high, is_of_date in [
        ('day_?of_?week|week_?day|wday|dow', 0, 7, true),
        ('day_?of_?year|yday|doy', 0, 366, true),
        ('year|yr', 1800, 2200, true),
        ('quarter|qtr', 1, 4, true),
        ('month|mnth|mon', 1, 12, true),
        ('week|wk', 0, 53, true),
        ('day|mday|day_?of_?month', 1, 31, true),
        ('hour|hr', 0, 24, false),
        ('minute', 0, 59, false)] %}
        {% do parts.append({'pattern': '(?i)(?!.*(?:^|[_ ])per[_ ])(.*[_ ])?(%s)' % words,
                            'low': low, 'high': high, 'is_of_date': is_of_date}) %}
    {% endfor %}
    {{ return(parts) }}
{% endmacro %}

{# Whether a column of whole numbers is a part of a date, by its name and its range. #}
{% macro _is_part_of_date(rows, name) %}
    {% for part in airlock._calendar_parts() if part.is_of_date and modules.re.fullmatch(part.pattern, name) %}
        {% set query = 'select count(*) from %s where %s not between %s and %s'
            % (rows, airlock.column(name), part.low, part.high) %}
        {{ return(airlock._fetch(query)[0][0] == 0) }}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}
