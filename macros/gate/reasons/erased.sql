{# A file that `airlock erase` took rows from must not bring them back. #}
{% macro _stop_for_erased_files(gate) %}
    {% set reply = airlock._ask_python('erased_files') if gate.dataset.files else {'result': []} %}
    {% call airlock._reason(gate, airlock._erased_file_sentence() if 'result' in reply
        else 'The list of files whose rows were erased cannot be read: %(detail)s') %}
        {% if 'result' in reply %}
        select seed as subject, file as item, sha256 as detail
        from files
        where sha256 in ({{ airlock.literals([''] + reply.result) }})
        {% else %}
        select null as subject, null as item, {{ airlock.literal(reply.error) }} as detail
        {% endif %}
    {% endcall %}
{% endmacro %}

{% macro _erased_file_sentence() %}
    {{ return('%(subject)s: %(items)s is known by its checksum as a file whose rows were erased. Take those rows out '
        ~ 'of it, and if a build has read it, run `airlock erase` again. If they may come back, delete the line '
        ~ '%(detail)s from deliveries/.erased.') }}
{% endmacro %}
