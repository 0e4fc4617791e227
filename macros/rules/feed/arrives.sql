{# Fails for each period whose file is overdue, since a file that never comes breaks no other rule. It goes on a seed
   with the setting `period`. The period is held as a batch such as `missing-2026-03`, until the file comes or you
   dismiss that batch.

   - `every`: `day`, `working day`, `week`, `month`, `quarter` or `year`.
   - `due`: How long after its period's end a file may come. Once a later file has come, it is overdue at once.
   - `counted_from`: With `start`, `due` counts from the period's start.
   - `as_of`: The time at which to judge, in UTC. The default is the start of the run.
   - `since`: A day of the first period that needs a file. The default is the first file's. Snapshots need only the
     periods after the newest.
   - `except_for`: Days whose periods need no file.

   Example: {every: week, due: 2 days} #}
{% test arrives(model, every, due='0 days', counted_from='end', as_of=none, since=none, except_for=[],
                on_fail='hold_batch') %}
    {%- set claim = 'a file arrives for every %s, at most %s after its %s' % (every, due, counted_from) %}
    {%- call airlock._measured_rule(claim, on_fail, kind='timeliness', reads=[], damage={'how': 'missing_file'},
        looser={'due': 'higher', 'since': 'later', 'except_for': 'longer', 'counted_from': ['start', 'end']},
        remedy='Ask the sender for the file. If there is none, dismiss the period or list it under `except_for`.',
        scope='build',
        takes={'every': airlock._period_lengths(), 'counted_from': ['end', 'start']}, unknown=kwargs) %}
        {% set seed = airlock._loaded_subject(model) %}
        {% if not seed.settings.get('period') %}
            {% do airlock._refuse('This rule needs the seed\'s `period`, such as `period: "%Y-%m"`.') %}
        {% endif %}
        {% set now = airlock._moment_of(as_of) if as_of else run_started_at %}
        {% set deadline = now - modules.datetime.timedelta(seconds=airlock._seconds_in('due', due)) %}
        {% set last_due = airlock._period_number(deadline, every) ~ (' - 1' if counted_from == 'end' else '') %}
        {% set current = airlock._period_number(now, every) %}
        {% set excused = ['-1'] %}
        {% for day in airlock._as_list(except_for) %}
            {% do excused.append(airlock._period_number(airlock._moment_of(day), every)) %}
        {% endfor %}

        with present as ({{ airlock._numbered_periods(airlock._beside(seed, 'files'), every) }}),

        arrived as (
            select number from present
            {% set ledger = airlock._ledger_if_any(needing='files') if airlock._mode_of(seed) == 'upsert' %}
            {% if ledger %}
            {# An update may leave the inbox once later ones have replaced its rows. #}
            union {{ airlock._numbered_periods('(select * from %s where seed = %s and run_id in (select run_id from %s))'
                % (ledger.files, airlock.literal(seed.name), ledger.inputs), every) }}
            {% endif %}
        ),

        span as (
            select
                {% if airlock._mode_of(seed) == 'snapshot' %} max(case when number <= {{ current }} then number end)
                {% elif since %} {{ airlock._period_number(airlock._moment_of(since), every) }}
                {% else %} min(number)
                {% endif %} as first_number,
                {# A period that a later file has overtaken is missing, whether or not it is due. #}
                coalesce(max(case when number between {{ last_due }} and {{ current }} then number end), {{ last_due }})
                    as last_number
            from present
        ),

        expected as (
            select number, {{ airlock._period_name('number', every) }} as name
            from (
                select first_number + steps.n as number
                from span cross join ({{ airlock._counting_to_99999() }}) as steps
                where first_number + steps.n <= last_number
                union
                select number from present
            ) as numbers
            where number not in ({{ excused | join(', ') }})
        )

        select {{ airlock.measurement('files', 'case when arrived.number is null then 0 else 1 end', min=1,
            batch="case when arrived.number is null then 'missing-' || name end", label='name',
            reason=airlock._sentence(['no file has arrived for ', 'name'])) }}
        from expected
        left join (select distinct number from arrived) as arrived on expected.number = arrived.number
    {% endcall %}
{% endtest %}
