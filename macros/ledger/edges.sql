{# Who reads whom. Below a table whose rules keep rows out there is also an edge to each node further down that keeps
   earlier runs' rows, names the table in its SQL, or has rows that were kept out. #}
{% macro _recording_edges(dataset, steps) %}
    {% set lost_rows = steps | selectattr('held') | map(attribute='id') | list
        + steps | selectattr('set_aside') | map(attribute='id') | list %}
    {% set counted = steps | rejectattr('error') | map(attribute='id') | list %}
    {% set guarded_above = {} %}
    {% set rows = [] %}
    {% for node in dataset.nodes %}
        {% set parents = node.parents | select('in', dataset.by_id) | list %}
        {% set above = [] %}
        {% for id in parents %}
            {% do above.extend(guarded_above[id] + ([id] if dataset.by_id[id].guards else [])) %}
        {% endfor %}
        {% do guarded_above.update({node.unique_id: above | unique(case_sensitive=true) | list}) %}

        {% for id in (parents + above) | unique(case_sensitive=true) %}
            {% set parent = dataset.by_id[id] %}
            {% set is_watched = dataset.name is not none and node.was_built and id in above %}
            {% set reads_unfiltered = is_watched and airlock._reads_unfiltered(node, parent) %}
            {% set leaked = airlock._leaked_rows(dataset, node, parent)
                if is_watched and id in lost_rows and node.unique_id in counted else none %}
            {% if id in parents or reads_unfiltered or leaked or airlock._keeps_history(node) %}
                {% do rows.append([node.unique_id, id, id in parents, reads_unfiltered, leaked]) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% for rule in dataset.rules %}
        {% for id in rule.parents %}
            {% do rows.append([rule.unique_id, id, true, false, none]) %}
        {% endfor %}
    {% endfor %}
    {{ return(airlock._appending(dataset.ledger, 'edges', rows)) }}
{% endmacro %}

{% macro _keeps_history(node) %}
    {{ return(node.config.get('materialized') in ('incremental', 'snapshot')) }}
{% endmacro %}

{# Whether a node's SQL names a table anywhere but in `airlock.passed`. Compiled SQL includes that of ephemeral
   parents, and shows every read however it was spelled in Jinja. #}
{% macro _reads_unfiltered(reader, table) %}
    {% set re, code = modules.re, reader.sql or '' %}
    {% set is_parent = table.unique_id in reader.parents %}
    {% if table.alias | lower not in code | lower %}
        {{ return(is_parent) }}
    {% endif %}
    {% set part = '["`]?%s["`]?' %}
    {% set name = part % re.escape(table.alias) ~ '(?![\\w"`])' %}
    {% set qualified = '(?i)(?<![\\w."`])(%s\\s*\\.\\s*)?%s\\s*\\.\\s*%s'
        % (part % re.escape(table.database or ''), part % re.escape(table.schema), name) %}
    {% set uncommented = re.sub('(?s)(\'[^\']*\'|"[^"]*")|--[^\\n]*|/\\*.*?\\*/', '\\1', code) %}
    {# Text counts only if it is what ref() writes, as in query_table(). #}
    {% set sql = re.sub("'[^']*'", "''", uncommented | replace("'%s'" % table.relation_name, table.relation_name)) %}
    {# Under --empty and --sample, dbt wraps the name in a filter. #}
    {% set rest_of_passed = '( where [^()]*\\)[ \\w]*)?\\) as _airlock_candidate' %}
    {% set outside_passed = re.search('%s(?!%s)' % (qualified, rest_of_passed), sql) %}

    {% set has_such_cte = re.search('(?i)(?<![\\w."`])%s\\s*(\\([^()]*\\))?\\s*as[\\sa-z]*\\(' % name, sql) %}
    {% set from_before_a_value = '(?i)\\b(distinct\\s+|(extract|substring|trim|overlay)\\s*\\([^()]*?\\b)from\\b' %}
    {% set by_bare_name = table.schema == target.schema and not has_such_cte
        and re.search('(?i)\\b(from|join)\\s+%s(?!\\s*[.(])' % name, re.sub(from_before_a_value, '', sql)) %}
    {% set never_named = is_parent and not re.search(qualified, code) %}
    {{ return(true if outside_passed or by_bare_name or never_named else false) }}
{% endmacro %}

{# How many of the rows that were kept out of `table` are in `reader` all the same; none if its rows cannot be told.
   A row that it may have from another parent does not count: two feeds can have files of one name. #}
{% macro _leaked_rows(dataset, reader, table) %}
    {% set only_passed = '\\s*\\{\\{\\s*airlock\\.passed\\((ref|source)\\([^()]*\\)\\)\\s*\\}\\}\\s*' %}
    {% if modules.re.fullmatch(only_passed, reader.raw_code) and not airlock._keeps_history(reader) %}
        {{ return(none) }}
    {% endif %}
    {% set own, theirs = airlock._column_names(reader.relation_name), airlock._column_names(table.relation_name) %}
    {% set identity = ['_row_id'] if '_row_id' in own and '_row_id' in theirs else airlock._data_columns(theirs) %}
    {% if identity | reject('in', own) | list %}
        {{ return(none) }}
    {% endif %}
    {% set texts = [] %}
    {% for name in identity %}
        {% do texts.append(airlock._text(airlock.column(name))) %}
    {% endfor %}
    {% set values = texts | join(', ') %}
    {% set out = airlock._kept_out_in_this_run(table, 'judged') %}
    {% set query %}
        select count(*) from (
            select {{ values }} from {{ table.relation_name }} as judged where {{ out.either }}
            intersect
            select {{ values }} from {{ reader.relation_name }}
            {% if identity != ['_row_id'] %}
            except
            select {{ values }} from {{ table.relation_name }} as judged where not {{ out.either }}
            {% endif %}
            {% for other in airlock._stored_parents(dataset, reader) if other.unique_id != table.unique_id
                   and not identity | reject('in', airlock._column_names(other.relation_name)) | list %}
            except
            select {{ values }} from {{ other.relation_name }}
            {% endfor %}
        ) as leaked
    {% endset %}
    {{ return(airlock._first_row(query, airlock._may_fail_to_read(reader)).get('result', [none])[0]) }}
{% endmacro %}

{# A node's parents that were built or are sources, with those of each ephemeral one in its place. #}
{% macro _stored_parents(dataset, node) %}
    {% set parents = [] %}
    {% for id in node.parents %}
        {% set parent = dataset.by_id[id] %}
        {% if parent.is_ephemeral %}
            {% do parents.extend(airlock._stored_parents(dataset, parent)) %}
        {% elif parent.was_built or parent.resource_type == 'source' %}
            {% do parents.append(parent) %}
        {% endif %}
    {% endfor %}
    {{ return(parents) }}
{% endmacro %}
