{# Rows that the rules keep out now, and that an incremental model or a snapshot took in earlier. #}
{% macro _problems_of_rows_taken_in(dataset) %}
    {% set problems = [] %}
    {% for lasting in dataset.nodes if dataset.name and lasting.was_built and lasting.guarded_above
           and airlock._keeps_history(lasting) and airlock._records_row_states() %}
        {% set since = airlock._earlier_rows_since(dataset.ledger, dataset).get(lasting.unique_id, {}) %}
        {% if lasting.unwatched %}
            {% do problems.append(airlock._problem('uncounted_tables', lasting.name,
                'the rows that went into %s could not be counted: %s' % (lasting.name, lasting.unwatched),
                summary='%s could not be counted.' % lasting.name)) %}
        {% endif %}
        {% for id in lasting.guarded_above if not lasting.unwatched %}
            {% set table = dataset.by_id[id] %}
            {% set found = airlock._rows_taken_in(dataset.ledger, lasting, table, since.get(id, 0)) %}
            {% if found.rows %}
                {% set hold = {'table_name': table.name, 'batch': lasting.name, 'rule': 'kept_history',
                    'content': found.content} %}
                {% do problems.append(airlock._problem('kept_history', '%s of %s' % (lasting.name, table.name),
                    airlock._taken_in_sentence(dataset, lasting, table, found), [lasting.name], hold)) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(problems) }}
{% endmacro %}

{# How many `rows` of `table` passed in or after the run `since`, and are kept out now; and a hash of their `content`.
   If the lasting model has the table's `key`, only those count that it still has. It `is_sure` if all were seen to pass. #}
{% macro _rows_taken_in(ledger, lasting, table, since) %}
    {% set terms = airlock._row_state_terms(table) %}
    {% if not terms %}
        {{ return({'rows': 0}) }}
    {% endif %}
    {% set states %}
        select row_hash from {{ ledger.passages }}
        where layout = {{ airlock.literal(terms.layout) }}
        group by row_hash
        having max(case when is_out then tick end) > {{ since }}
    {% endset %}
    {% set may_have_passed = '%s in (%s and count(*) > count(case when is_out then 1 end))' % (terms.hash, states) %}
    {% set has_passed = '%s in (%s and count(case when not is_out then 1 end) > 0)' % (terms.hash, states) %}
    {% set suspects = 'from %s where (%s) and %s'
        % (airlock._as(airlock._rows_of(table), 'judged'), terms.is_out, '1 = 1' if since < 0 else may_have_passed) %}
    {% if not airlock._fetch('select 1 %s limit 1' % suspects) %}
        {{ return({'rows': 0}) }}
    {% endif %}
    {% set key = airlock._key_shared_with(lasting, table, terms.columns) %}
    {% set taken_in = '%s and %s' % (suspects, airlock._has_key_in(lasting, key)) if key else suspects %}
    {% set rows = airlock._fetch('select count(*) ' ~ taken_in)[0][0] %}
    {{ return({'rows': rows, 'key': key,
               'is_sure': key and airlock._fetch('select count(*) %s and %s' % (taken_in, has_passed))[0][0] == rows,
               'content': airlock._hashes("select '' as name, %s as content %s" % (terms.hash, taken_in)).get('')}) }}
{% endmacro %}

{# The columns by which the lasting model knows a row of the table. Another table's `id` has the same name, so a key
   counts only beside all the other columns, and some row must be found by it. #}
{% macro _key_shared_with(lasting, table, columns) %}
    {% set own = airlock._column_names(lasting.relation_name) | map('lower') | list %}
    {% set is_a_copy = not airlock._data_columns(columns) | map('lower') | reject('in', own) | list %}
    {% for key in (['_row_id'], airlock._as_list(table.settings.get('key')) if is_a_copy else [])
           if key and not key | reject('in', columns) | list and not key | map('lower') | reject('in', own) | list %}
        {% if airlock._fetch('select 1 from %s as judged where %s limit 1'
               % (table.relation_name, airlock._has_key_in(lasting, key))) %}
            {{ return(key) }}
        {% endif %}
    {% endfor %}
    {{ return([]) }}
{% endmacro %}

{% macro _has_key_in(lasting, key) -%}
    {{ airlock._key_text(key, 'judged') }}
        in (select {{ airlock._key_text(key, 'kept') }} from {{ lasting.relation_name }} as kept)
{%- endmacro %}

{% macro _taken_in_sentence(dataset, lasting, table, found) %}
    {% set release = '`airlock release %s %s --reason TEXT`' % (dataset.name, lasting.name) %}
    {% set can_be_rebuilt = lasting.resource_type != 'snapshot' and lasting.config.get('full_refresh') is not false %}
    {% set sentences = ['%s keeps rows from earlier runs, and %s %s of %s that its rules now keep out.'
        % (lasting.name, 'took in' if found.is_sure else 'may have taken in', airlock._plural(found.rows, 'row'), table.name)] %}
    {% do sentences.append('They are in %s.' % airlock._as_typed(dataset.ledger.quarantine_open)) %}
    {% if can_be_rebuilt %}
        {% do sentences.append('To get them out, run `dbt build --select %s --full-refresh`, and build again.'
            % lasting.name) %}
    {% else %}
        {% do sentences.append('If %s has them with those values, delete just these versions, and keep the rest of its history.'
            % airlock._as_typed(airlock._relation_of(lasting))) %}
    {% endif %}
    {% do sentences.append('If they are not in it, or may stay: %s.' % release) %}
    {{ return(sentences | join(' ')) }}
{% endmacro %}
