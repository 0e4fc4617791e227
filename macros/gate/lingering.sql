{# Rows that the rules keep out now, and that an incremental model or a snapshot took in earlier. #}
{% macro _lingering_problems(dataset) %}
    {% set problems = [] %}
    {% for keeper in dataset.nodes if dataset.name and keeper.was_built and keeper.guarded_above
           and airlock._keeps_history(keeper) and airlock._watches_passages() %}
        {% set since = airlock._earlier_rows_since(dataset.ledger, dataset).get(keeper.unique_id, {}) %}
        {% if keeper.unwatched %}
            {% do problems.append(airlock._problem('uncounted_tables', keeper.name,
                'the rows that went into %s could not be counted: %s' % (keeper.name, keeper.unwatched),
                summary='%s could not be counted.' % keeper.name)) %}
        {% endif %}
        {% for id in keeper.guarded_above if not keeper.unwatched %}
            {% set table = dataset.by_id[id] %}
            {% set found = airlock._lingering_rows(dataset.ledger, keeper, table, since.get(id, 0)) %}
            {% if found.rows %}
                {% set hold = {'table_name': table.name, 'batch': keeper.name, 'rule': 'kept_history',
                    'content': found.content} %}
                {% do problems.append(airlock._problem('kept_history', '%s of %s' % (keeper.name, table.name),
                    airlock._lingering_sentence(dataset, keeper, table, found), [keeper.name], hold)) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(problems) }}
{% endmacro %}

{# How many `rows` of `table` passed in or after the run `since`, and are kept out now; and a hash of their `content`.
   If the keeper has the table's `key`, only those count that it still has. It `is_sure` if all were seen to pass. #}
{% macro _lingering_rows(ledger, keeper, table, since) %}
    {% set terms = airlock._passage_terms(table) %}
    {% if not terms %}
        {{ return({'rows': 0}) }}
    {% endif %}
    {% set passages %}
        select row_hash from {{ ledger.passages }}
        where layout = {{ airlock.literal(terms.layout) }}
        group by row_hash
        having max(case when is_out then tick end) > {{ since }}
    {% endset %}
    {% set may_have_passed = '%s in (%s and count(*) > count(case when is_out then 1 end))' % (terms.hash, passages) %}
    {% set has_passed = '%s in (%s and count(case when not is_out then 1 end) > 0)' % (terms.hash, passages) %}
    {% set suspects = 'from %s as judged where (%s) and %s'
        % (table.relation_name, terms.is_out, '1 = 1' if since < 0 else may_have_passed) %}
    {% if not airlock._fetch('select 1 %s limit 1' % suspects) %}
        {{ return({'rows': 0}) }}
    {% endif %}
    {% set key = airlock._key_shared_with(keeper, table, terms.columns) %}
    {% set lingering = '%s and %s' % (suspects, airlock._has_key_in(keeper, key)) if key else suspects %}
    {% set rows = airlock._fetch('select count(*) ' ~ lingering)[0][0] %}
    {{ return({'rows': rows, 'key': key,
               'is_sure': key and airlock._fetch('select count(*) %s and %s' % (lingering, has_passed))[0][0] == rows,
               'content': airlock._hashes("select '' as name, %s as content %s" % (terms.hash, lingering)).get('')}) }}
{% endmacro %}

{# The columns by which the keeper knows a row of the table. Another table's `id` has the same name, so a key
   counts only beside all the other columns, and some row must be found by it. #}
{% macro _key_shared_with(keeper, table, columns) %}
    {% set own = airlock._column_names(keeper.relation_name) | map('lower') | list %}
    {% set is_a_copy = not airlock._data_columns(columns) | map('lower') | reject('in', own) | list %}
    {% for key in (['_row_id'], airlock._as_list(table.settings.get('key')) if is_a_copy else [])
           if key and not key | reject('in', columns) | list and not key | map('lower') | reject('in', own) | list %}
        {% if airlock._fetch('select 1 from %s as judged where %s limit 1'
               % (table.relation_name, airlock._has_key_in(keeper, key))) %}
            {{ return(key) }}
        {% endif %}
    {% endfor %}
    {{ return([]) }}
{% endmacro %}

{% macro _has_key_in(keeper, key) -%}
    {{ airlock._key_text(key, 'judged') }}
        in (select {{ airlock._key_text(key, 'kept') }} from {{ keeper.relation_name }} as kept)
{%- endmacro %}

{% macro _lingering_sentence(dataset, keeper, table, found) %}
    {% set release = '`airlock release %s %s --reason TEXT`' % (dataset.name, keeper.name) %}
    {% set can_be_rebuilt = keeper.resource_type != 'snapshot' and keeper.config.get('full_refresh') is not false %}
    {% set sentences = ['%s keeps rows from earlier runs, and %s %s of %s that its rules now keep out.'
        % (keeper.name, 'took in' if found.is_sure else 'may have taken in', airlock._plural(found.rows, 'row'), table.name)] %}
    {% do sentences.append('They are in %s.' % airlock._as_typed(dataset.ledger.quarantine_open)) %}
    {% if can_be_rebuilt %}
        {% do sentences.append('To get them out, run `dbt build --select %s --full-refresh`, and build again.'
            % keeper.name) %}
    {% else %}
        {% do sentences.append('If %s has them with those values, delete just these versions, and keep the rest of its history.'
            % airlock._as_typed(airlock._relation_of(keeper))) %}
    {% endif %}
    {% do sentences.append('If they are not in it, or may stay: %s.' % release) %}
    {{ return(sentences | join(' ')) }}
{% endmacro %}
