{# Which batches are waived, dismissed or superseded depends on the rows. So SQL that is compiled for `airlock check`
   has a marker in each such list, and the check puts the batches that a query gives beside it. #}

{# {marker: query}. #}
{% macro _late_lists(whole) %}
    {% set lists = {} %}
    {% for node in whole.nodes | selectattr('was_built') if '_batch' in node.stored %}
        {% for rule in node.guards if rule.waivers %}
            {% do lists.update({airlock._late_list('waived', rule): airlock._batches_as_decided(node, rule.waivers)}) %}
        {% endfor %}
        {% if node.dismissals %}
            {% do lists.update({airlock._late_list('dismissed', node): '(%s) except (%s)' % (
                airlock._batches_as_decided(node, node.dismissals),
                airlock._batches_as_decided(node, airlock._waivers_on(node)))}) %}
        {% endif %}
        {% for marker in node.superseded %}
            {% do lists.update({marker: airlock._superseded_query(node)}) %}
        {% endfor %}
    {% endfor %}
    {{ return(lists) }}
{% endmacro %}

{# The batches that still have the content that these decisions name: a hash of their rows or files, or a checksum. #}
{% macro _batches_as_decided(node, decisions) %}
    {% set decided, names = [], [''] + decisions | map(attribute='batch') | list %}
    {% for decision in decisions %}
        {% do decided.extend(zip([decision.batch] * 2, decision.content.split())) %}
    {% endfor %}
    select name
    from (
        {{ airlock._duckdb_hashing(airlock._rows_of_batches(node, names)) }}
        {% if '_row_id' in node.stored %}
        union all
        {{ airlock._duckdb_hashing(airlock._files_of_batches(node, names)) }}
        {% endif %}
        union all
        select file, string_agg(sha256, '' order by nth)
        from (
            {{ airlock._text_rows(['file', 'sha256', 'nth'], []) }}
            {% for seed in airlock._loaded_seeds_of(node) if not seed.settings.get('batch') %}
            union all select file, sha256, '{{ '%04d' % loop.index }}' from {{ airlock._beside(seed, 'files') }}
            where place is not null
            {% endfor %}
        )
        group by file
    ) as contents
    inner join ({{ airlock._text_rows(['name', 'content'], decided) }}) as decided using (name, content)
{% endmacro %}
