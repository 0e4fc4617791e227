{# The rows of a baseline: [season, column, statistic, label, value]. They are exact: `airlock freeze` takes out
   each row's own value before it writes them. `overrides` replace parts of the declaration. #}
{% macro _baseline_rows(seed_name, overrides={}) %}
    {% set declared = dict(airlock._baseline_declaration(airlock._node_named(seed_name)), **overrides) %}
    {% set trusted = airlock._trusted_rows(declared.trusted, declared.get('where')) %}
    {% set types = airlock._columns(airlock._rows_of(declared.trusted)) %}
    {% if 'null' in types | map('lower') %}
        {% do airlock._refuse('%s has a column called null, which dbt would lose from a seed. Rename it.'
            % declared.of) %}
    {% endif %}
    {% set batch = airlock._batch_name('_batch') if '_batch' in types else "''" %}
    {% set count, batches = airlock._fetch('select count(*), count(distinct %s) from %s' % (batch, trusted))[0] %}
    {% if not count %}
        {% do airlock._refuse('%s: no row of %s meets its `where`, so there is nothing to freeze.'
            % (seed_name, declared.of)) %}
    {% endif %}

    {% set rows, readings, schema = [], {}, [] %}
    {% for name, role in (declared.get('roles') or airlock._roles(declared, trusted, types)).items() %}
        {% do schema.append([name | lower, types[name]]) %}
        {% do rows.extend([['', name, 'type', '', types[name]], ['', name, 'role', '', role]]) %}
        {% do readings.update({name: airlock._reading_for(role, types[name], declared.special)}) %}
        {% if role == 'measure' %}
            {% do rows.append(['', name, 'bins', '', airlock._bins_for(name, declared.bins)]) %}
        {% elif role == 'category' and airlock._needs_of(declared, name, types[name]) | selectattr('every_value') | list %}
            {% do rows.append(['', name, 'listed', '', 1]) %}
        {% endif %}
    {% endfor %}
    {% set whole = {'format': 2, 'rows': count, 'batches': batches, 'digest': local_md5(tojson(schema | sort))[:16],
                    'season': declared.get('season') and '[%s]' % declared.season.split() | join(' ')} %}
    {% for statistic, value in whole.items() if value %}
        {% do rows.append(['', '', statistic, '', value]) %}
    {% endfor %}
    {% for season in [none] + airlock._as_list(declared.get('season')) %}
        {% set key = airlock._season_key(season) %}
        {% do rows.extend(airlock._fetch(airlock._pooled_statistics(trusted, readings, key, declared))) %}
        {% do rows.extend(airlock._fetch(airlock._batch_statistics(trusted, readings, key, batch))) %}
    {% endfor %}
    {% for wanted in declared.differences %}
        {% do rows.append(airlock._usual_difference(declared, wanted)) %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}

{% macro _reading_for(role, type, special) %}
    {{ return(airlock._reading(type) if role in ('measure', 'category') else special | list) }}
{% endmacro %}

{% macro _bins_for(name, bins) %}
    {{ return(bins.get(name | lower, bins.get('', 10))) }}
{% endmacro %}

{% macro _pooled_statistics(trusted, readings, season, declared) %}
    {% set share = 'cast(%s as ' ~ airlock._type('double') ~ ') / %s' %}
    {% set categories = readings | items | selectattr(1, 'eq', 'category') | map('first') | list %}
    {% set bins = [] %}
    {% for name in readings %}
        {% do bins.append([name, airlock._bins_for(name, declared.bins)]) %}
    {% endfor %}
    with {{ airlock.profile(trusted, readings, season=season) }},

    ranked as (
        select
            running.*, cast(wanted_bins as integer) as bins,
            coalesce(lead(number) over (partition by season, column_name order by number), number) as next_number
        from running
        inner join ({{ airlock._text_rows(['column_name', 'wanted_bins'], bins) }}) as wanted using (column_name)
    ),

    {# Edge k is the value at rank ceil(k * n / bins). A quotient of whole numbers is floored exactly. #}
    cuts as (
        select season, column_name, number as edge from ranked
        where floor({{ share % ('(up_to - n) * bins', 'present') }}) < floor({{ share % ('up_to * bins', 'present') }})
            and floor({{ share % ('(up_to - n) * bins', 'present') }}) < bins - 1
        union all
        select distinct season, column_name, cast(null as {{ airlock._type('double') }}) from running
    ),

    edges as (
        select season, column_name, edge,
            'bin ' || case when nth < 10 then '00' when nth < 100 then '0' else '' end || {{ airlock._text('nth') }} as label
        from (
            select cuts.*, row_number() over (partition by season, column_name order by edge nulls last) as nth from cuts
        ) as numbered
    ),

    filled as (
        select season, column_name, label, sum(n) as n, count(*) as kinds
        from ({{ airlock._binned_numbers() }}) as binned
        group by season, column_name, label
    ),

    deviations as (
        select season, column_name,
            sqrt({{ airlock._steady_sum('n * (number - mean) * (number - mean)') }} / nullif(max(present) - 1, 0))
                as spread
        from value_counts inner join summaries using (season, column_name)
        group by season, column_name
    )

    select * from (
        select season, column_name, 'median' as statistic, '' as label, median as value from medians
        union all select season, column_name, 'count', '', present from summaries
        {% for statistic in ('minimum', 'maximum', 'mean') %}
        union all select season, column_name, '{{ statistic }}', '', {{ statistic }} from summaries
        {% endfor %}
        union all select season, column_name, 'spread', '', spread from deviations
        union all select season, column_name, 'edge', label, edge from edges
        {# A figure that is a row's value can move up to the next value, and still part the rows as it did. #}
        union all
        select season, column_name, 'next', label, next_number
        from (
            select season, column_name, label, edge as number from edges
            union all
            select season, column_name, 'median', median from medians
        ) as movable
        inner join ranked using (season, column_name, number)
        union all
        select season, column_name, 'share', label, {{ share % ('coalesce(n, 0)', 'present') }}
        from edges inner join summaries using (season, column_name)
        left join filled using (season, column_name, label)
        union all
        select season, column_name, 'alone', label, {{ share % ('ranked.n', 'present') }}
        from edges
        inner join filled using (season, column_name, label)
        inner join ranked using (season, column_name)
        where number = edge
            and ((kinds = 1 and ranked.n > 1) or {{ airlock._spans_a_bin('up_to - filled.n', 'up_to', 'present', 'bins') }})
        union all
        select season, column_name, 'category', category, {{ share % ('n', 'present') }}
        from value_counts inner join summaries using (season, column_name)
        where category is not null
            and column_name in ({{ airlock.literals([''] + categories) }})
        {% for value in (['missing'] + declared.special) | unique(case_sensitive=true) %}
        union all
        select season, column_name, 'special', label, {{ share % ('hits', 'row_count') }}
        from ({{ airlock._special_counts(value) }}) as special
        {% endfor %}
    ) as statistics
    where value is not null
{% endmacro %}

{% macro _batch_statistics(trusted, readings, season, batch) %}
    with {{ airlock.profile(trusted, dict(readings | items | selectattr(1, 'eq', 'number')), batch, season) }},

    centres as (
        select season, column_name, {{ airlock._steady_sum('mean') }} / count(mean) as centre
        from summaries where mean is not null
        group by season, column_name
    )

    select season, column_name, 'batch_mean', '', centre from centres
    union all
    select season, column_name, 'batch_spread', '',
        sqrt({{ airlock._steady_sum('(mean - centre) * (mean - centre)') }} / (count(mean) - 1))
    from summaries inner join centres using (season, column_name)
    group by season, column_name
    having count(mean) > 1
{% endmacro %}

{% macro _usual_difference(declared, wanted) %}
    {% set trusted = airlock._trusted_rows(declared.trusted, wanted.where or declared.get('where')) %}
    {% set second = airlock._node_named(wanted.to).relation_name %}
    {% set daily = airlock._daily_differences(
        trusted, second, wanted.column, wanted.field, wanted.time, wanted.match_on) %}
    {% set usual = airlock._fetch('select %s / count(*) from (%s) as daily where pairs > 0'
        % (airlock._steady_sum('total / pairs'), daily))[0][0] %}
    {% if usual is none %}
        {% do airlock._refuse('%s and %s share no values in the trusted period, so their usual difference is unknown.'
            % (declared.of, wanted.to)) %}
    {% endif %}
    {{ return(['', wanted.column, 'usual_difference', wanted.label, usual]) }}
{% endmacro %}
