{# A file that `airlock erase` took rows from must not bring them back. #}
{% macro _stop_for_erased_files(dataset) %}
    {% set has_files = dataset.nodes | selectattr('was_loaded') | list %}
    {% set reply = airlock._ask_python('erased_files') if has_files else {'result': []} %}
    {% if 'error' in reply %}
        {{ return({'query': airlock._text_rows(['subject', 'item', 'detail'], [[none, none, reply.error]]),
                   'sentence': 'The list of files whose rows were erased cannot be read: %(detail)s'}) }}
    {% endif %}
    {% set query %}
        select seed as subject, file as item, sha256 as detail
        from files
        where sha256 in ({{ airlock.literals([''] + reply.result) }})
    {% endset %}
    {{ return({'query': query, 'sentence': airlock._erased_file_sentence()}) }}
{% endmacro %}

{% macro _erased_file_sentence() %}
    {{ return('%(subject)s: %(items)s is known by its checksum as a file whose rows were erased. Take those rows out '
        ~ 'of it, and if a build has read it, run `airlock erase` again. If they may come back, delete the line '
        ~ '%(detail)s from deliveries/.erased.') }}
{% endmacro %}
