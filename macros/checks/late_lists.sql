{# Which batches are waived, dismissed or superseded depends on the rows. So SQL that is compiled for `airlock check`
   has a marker in each such list, and the check puts the batches that a query gives beside it. #}

{% macro _late_list(what, node) %}
    {{ return('airlock-%s-%s' % (what, local_md5(node.unique_id))) }}
{% endmacro %}

{# {marker: query}. #}
{% macro _late_lists(whole) %}
    {% set lists = {} %}
    {% for node in whole.nodes | selectattr('was_built') if '_batch' in node.stored %}
        {% for rule in node.guards if rule.waivers %}
            {% do lists.update({airlock._late_list('waived', rule): airlock._batches_as_decided(node, rule.waivers)}) %}
        {% endfor %}
        {% set dismissals = airlock._dismissals_on(node) %}
        {% if dismissals %}
            {% do lists.update({airlock._late_list('dismissed', node): airlock._batches_as_decided(node, dismissals)}) %}
        {% endif %}
        {% for marker in node.superseded %}
            {% do lists.update({marker: airlock._superseded_query(node)}) %}
        {% endfor %}
    {% endfor %}
    {{ return(lists) }}
{% endmacro %}

{# The batches that still have the content that these decisions name: a hash of their rows, or their files' checksums. #}
{% macro _batches_as_decided(node, decisions) %}
    {% set decided = zip(decisions | map(attribute='batch'), decisions | map(attribute='content')) | list %}
    select name
    from (
        {{ airlock._duckdb_hashing(airlock._rows_of_batches(node, decisions | map(attribute='batch'))) }}
        union all
        select file, string_agg(sha256, '' order by nth)
        from (
            {{ airlock._text_rows(['file', 'sha256', 'nth'], []) }}
            {% for seed in airlock._loaded_seeds_of(node) if not seed.settings.get('batch') %}
            union all select file, sha256, '{{ '%04d' % loop.index }}' from {{ airlock._beside(seed, 'files') }}
            {% endfor %}
        )
        group by file
    ) as contents
    inner join ({{ airlock._text_rows(['name', 'content'], decided) }}) as decided using (name, content)
{% endmacro %}
