{# How a band's level follows a feed. `as_usual` judges by this query, and `airlock learn` fits bands by it. It gives each
   of the `steps` the `centre` of its band. A step is the `nth` figure `x` of a `series`, which starts at `usual`,
   or else at its first figure. #}
{% macro _with_levels(steps) %}
    select step.*, case when {{ airlock._is_back('step') }} then former else level end as centre
    from ({{ airlock._carried(steps, airlock._usual_state()) }}) as step
{% endmacro %}

{# What a statistic carries from batch to batch. Its `level` follows the figures that are in the band, and no others.
   A figure that a person let in becomes the level, and for seven batches the `former` one may come back. #}
{% macro _usual_state() %}
    {% set is_back, fits = airlock._is_back(), airlock._is_near('was.level') %}
    {% set is_let_in = '(not %s and step.is_accepted + step.is_released > 0)' % fits %}
    {% set moved = 'was.level + ' ~ airlock._clamped('step.pace * (step.x - was.level)', '-step.up / 2', 'step.up / 2') %}
    {% set followed = airlock._clamped(moved,
        'case when was.level >= step.lowest then step.lowest end', 'case when was.level <= step.highest then step.highest end') %}
    {% set level %}
        case
            when {{ is_back }} then was.former
            when {{ fits }} then {{ followed }}
            when {{ is_let_in }} then step.x
            else was.level
        end
    {% endset %}
    {% set former %}
        case
            when {{ is_back }} then null
            when {{ is_let_in }} then coalesce(was.former, was.level)
            when was.since < 7 then was.former
        end
    {% endset %}
    {{ return({
        'level': {'first': 'coalesce(step.usual, step.x)', 'next': level},
        'former': {'first': 'null', 'next': former},
        'since': {'first': '0', 'next': 'case when %s then 1 else was.since + 1 end' % is_let_in}}) }}
{% endmacro %}

{% macro _is_near(level) -%}
    (step.x - {{ level }} <= step.up and (step.down is null or {{ level }} - step.x <= step.down))
{%- endmacro %}

{% macro _is_back(was='was') -%}
    ({{ airlock._is_near(was ~ '.former') }} and abs(step.x - {{ was }}.former) <= abs(step.x - {{ was }}.level))
{%- endmacro %}
