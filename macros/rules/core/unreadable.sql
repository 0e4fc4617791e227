{# Whether a row's cell in any of `names` is empty only because its file could not give a value, which `parses` or
   `matches_header` reports and keeps out. Where they only warn or are waived, the cell is plainly missing. #}
{% macro _is_unreadable(names) %}
    {% set faults = airlock._reading_faults() %}
    {% if not faults %}
        {{ return('1 = 0') }}
    {% endif %}
    ({{ faults.is_unreleased }} and (
        _row_id in (select row_id {{ faults.of_rows }} and {{ airlock._is_fault_of(names) }})
        or {{ airlock._file_of('_row_id') }} in (select file {{ faults.of_files }} and {{ airlock._is_fault_of(names) }})
    ))
{% endmacro %}

{# The same for each of `names` apart: a condition by name, and the joins that they read. Subqueries for each
   column would be more than an engine can plan. #}
{% macro _each_is_unreadable(names) %}
    {% set faults, conditions, flags = airlock._reading_faults(), {}, [] %}
    {% for name in names %}
        {% set flag = '_airlock_fault_' ~ loop.index %}
        {% do flags.append('max(case when %s then 1 end) as %s' % (airlock._is_fault_of([name]), flag)) %}
        {% do conditions.update({name: '(%s and coalesce(row_faults.%s, file_faults.%s) is not null)'
            % (faults.is_unreleased, flag, flag) if faults else '1 = 0'}) %}
    {% endfor %}
    {% set joins %}
        {% if faults %}
            -- A cell that could not be read is the fault of another rule.
            left join (
                select
                    row_id as _airlock_row,
                    {{ flags | join(',\n') }}
                {{ faults.of_rows }}
                group by row_id
            ) as row_faults on row_faults._airlock_row = _row_id
            left join (
                select
                    file as _airlock_file,
                    {{ flags | join(',\n') }}
                {{ faults.of_files }}
                group by file
            ) as file_faults on file_faults._airlock_file = {{ airlock._file_of('_row_id') }}
        {% endif %}
    {% endset %}
    {{ return((conditions, joins)) }}
{% endmacro %}

{% macro _is_fault_of(names) -%}
    (column_name is null or lower(column_name) in ({{ airlock.literals(names | map('lower') | list or ['']) }}))
{%- endmacro %}

{# A query for how many cells `n` of each `batch` and `lower_name` are empty only because they did not parse, where
   that keeps the whole batch out. A ragged row counts under the name ''. None if there can be no such cells. #}
{% macro _unparsed_counts(relation, seed) %}
    {% set kinds = [] %}
    {% for rule in airlock._rules_on(seed) | selectattr('settings.by_kind') if airlock._is_loaded_seed(seed) %}
        {% for kind in ('unreadable', 'fraction', 'ragged') if rule.settings.by_kind.get(kind) in ('stop', 'hold_batch') %}
            {% do kinds.append(kind) %}
        {% endfor %}
    {% endfor %}
    {% set query %}
        select {{ airlock._text('_batch') }} as batch, lower_name, count(*) as n
        from (select _row_id, _batch from {{ relation }}) as judged
        inner join (
            select row_id, lower(coalesce(column_name, '')) as lower_name from {{ airlock._beside(seed, 'cells') if kinds }}
            where kind in ({{ airlock.literals([''] + kinds) }})
        ) as faults on _row_id = row_id
        group by 1, 2
    {% endset %}
    {{ return(query if kinds else none) }}
{% endmacro %}

{# Where to find the faults of reading that the subject's rules act on, if it is a loaded seed. #}
{% macro _reading_faults() %}
    {% set seed = airlock._subject() if execute else none %}
    {% if not seed or not airlock._is_loaded_seed(seed) %}
        {{ return(none) }}
    {% endif %}
    {% set kinds, released = [''], [''] %}
    {% for rule in airlock._rules_on(seed) | selectattr('settings.by_kind') %}
        {% for kind, action in rule.settings.by_kind.items() if action not in ('warn', 'pass') %}
            {% do kinds.append(kind) %}
        {% endfor %}
        {% do released.extend(airlock._waivers_for(rule, seed) | map(attribute='batch')) %}
    {% endfor %}
    {{ return({
        'is_unreleased': '_batch not in (%s)' % airlock.literals(released | unique(case_sensitive=true)),
        'of_rows': 'from %s\nwhere kind in (%s)' % (airlock._beside(seed, 'cells'), airlock.literals(kinds | sort)),
        'of_files': 'from %s\nwhere kind in (%s) and row_id is null and column_name is not null'
            % (airlock._beside(seed, 'findings'), airlock.literals(kinds | sort)),
    }) }}
{% endmacro %}
