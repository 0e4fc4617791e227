{# The split that a ticket belongs to. The split models and the rate rule share it. #}
{% macro helpdesk_split() -%}
    case
        when created_at < {{ airlock.timestamp(var('helpdesk_valid_from')) }} then 'train'
        when created_at < {{ airlock.timestamp(var('helpdesk_test_from')) }} then 'valid'
        else 'test'
    end
{%- endmacro %}

{% macro helpdesk_in_period() -%}
    (
        created_at >= {{ airlock.timestamp(var('helpdesk_from')) }}
        and created_at < {{ airlock.timestamp(var('helpdesk_until')) }}
    )
{%- endmacro %}
