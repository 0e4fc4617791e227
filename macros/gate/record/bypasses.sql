{# Two ways to tell that a model got round a table's rules: by its SQL, and by its rows. #}

{# The ids of the guarded tables that a node's SQL gets round. #}
{% macro _read_unfiltered_by(dataset, node) %}
    {% if 'unfiltered' not in node %}
        {% do node.update(unfiltered=[]) %}
        {% for id in node.guarded_above if airlock._reads_unfiltered(node, dataset.by_id[id]) %}
            {% do node.unfiltered.append(id) %}
        {% endfor %}
    {% endif %}
    {{ return(node.unfiltered) }}
{% endmacro %}

{# Whether a node's SQL names a table anywhere but in `airlock.passed`. Compiled SQL includes that of ephemeral
   parents, and shows every read however it was spelled in Jinja. #}
{% macro _reads_unfiltered(reader, table) %}
    {% set re, part = modules.re, '["`]?%s["`]?' %}
    {% set name = part % re.escape(table.alias) ~ '(?![\\w"`])' %}
    {% set qualified = '(?i)(?<![\\w."`])(%s\\s*\\.\\s*)?%s\\s*\\.\\s*%s'
        % (part % re.escape(table.database or ''), part % re.escape(table.schema), name) %}
    {# A source may stand for a call such as read_csv(...). #}
    {% set is_call = table.resource_type == 'source' and not re.fullmatch(qualified, table.relation_name) %}
    {% set plain = '"%s"."%s"' % (table.schema, table.alias) %}
    {% set code = (reader.sql or '') | replace(table.relation_name, plain if is_call else table.relation_name) %}
    {% set is_parent = table.unique_id in reader.parents %}
    {% if table.alias | lower not in code | lower %}
        {{ return(is_parent) }}
    {% endif %}
    {% set uncommented = re.sub('(?s)(\'[^\']*\'|"[^"]*")|--[^\\n]*|/\\*.*?\\*/', '\\1', code) %}
    {# Text counts only if it is what ref() writes, as in query_table(). #}
    {% set sql = re.sub("'[^']*'", "''", uncommented | replace("'%s'" % table.relation_name, table.relation_name)) %}
    {# Under --empty and --sample, dbt wraps the name in a filter. #}
    {% set rest_of_passed = '( where [^()]*\\)[ \\w]*)?\\) as _airlock_candidate' %}
    {% set outside_passed = re.search('%s(?!%s)' % (qualified, rest_of_passed), sql) %}

    {% set has_such_cte = re.search('(?i)(?<![\\w."`])%s\\s*(\\([^()]*\\))?\\s*as[\\sa-z]*\\(' % name, sql) %}
    {% set from_before_a_value = '(?i)\\b(distinct\\s+|(extract|substring|trim|overlay)\\s*\\([^()]*?\\b)from\\b' %}
    {% set earlier_tables = '([\\w."`]+(\\s+as)?(\\s+\\w+)?\\s*,\\s*)*' %}
    {% set by_bare_name = table.schema == target.schema and not has_such_cte
        and re.search('(?i)\\b(from|join)\\s+%s%s(?!\\s*[.(])' % (earlier_tables, name),
                      re.sub(from_before_a_value, '', sql)) %}
    {% set never_named = is_parent and not re.search(qualified, code) %}
    {{ return(true if outside_passed or by_bare_name or never_named else false) }}
{% endmacro %}

{# How many of the rows that were kept out of `table` are in `reader` all the same; none if its rows cannot be told.
   A row that it may have from another parent does not count: two feeds can have files of one name. #}
{% macro _leaked_rows(dataset, reader, table) %}
    {% set only_passed = '\\s*\\{\\{\\s*airlock\\.passed\\((ref|source)\\([^()]*\\)\\)\\s*\\}\\}\\s*' %}
    {% if modules.re.fullmatch(only_passed, reader.raw_code) %}
        {{ return(none) }}
    {% endif %}
    {% set others = airlock._stored_parents(dataset, reader) | rejectattr('unique_id', 'eq', table.unique_id) | list %}
    {% set identity = airlock._telling_columns(reader, table, others) %}
    {% if not identity %}
        {{ return(none) }}
    {% endif %}
    {% set texts = [] %}
    {% for name in identity %}
        {% do texts.append(airlock._text(airlock.column(name))) %}
    {% endfor %}
    {% set values = texts | join(', ') %}
    {% set out = airlock._kept_out_in_this_run(table, 'judged') %}
    {% set may_fail = airlock._may_fail_to_read(reader) or airlock._may_fail_to_read(table) or others %}
    {% set query %}
        select count(*) from (
            select {{ values }} from {{ airlock._as(airlock._rows_of(table), 'judged') }} where {{ out.either }}
            intersect
            select {{ values }} from {{ reader.relation_name }}
            {% if identity != ['_row_id'] %}
            except
            select {{ values }} from {{ airlock._as(airlock._rows_of(table), 'judged') }} where not {{ out.either }}
            {% endif %}
            {% for other in others if not identity | reject('in', airlock._column_names(other.relation_name)) | list %}
            except
            select {{ values }} from {{ other.relation_name }}
            {% endfor %}
        ) as leaked
    {% endset %}
    {{ return(airlock._first_row(query, may_fail).get('result', [none])[0]) }}
{% endmacro %}

{# The columns by which a row of `table` is known in `reader`: its id, or else all its values, or its key and some.
   Values tell nothing if another parent could have given them under other names. #}
{% macro _telling_columns(reader, table, others) %}
    {% set own, theirs = airlock._column_names(reader.relation_name), airlock._column_names(table.relation_name) %}
    {% if '_row_id' in own and '_row_id' in theirs %}
        {{ return(['_row_id']) }}
    {% endif %}
    {% set every = airlock._data_columns(theirs) %}
    {% set shared, key = every | select('in', own) | list, airlock._as_list(table.settings.get('key')) %}
    {% for other in others if shared | reject('in', airlock._column_names(other.relation_name)) | list %}
        {{ return([]) }}
    {% endfor %}
    {% set has_key_and_more = key and shared | length > key | length and not key | reject('in', shared) | list %}
    {{ return(shared if shared == every or has_key_and_more else []) }}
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
