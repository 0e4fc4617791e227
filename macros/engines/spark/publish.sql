{# Spark has no transactions. Each run's tables get names of their own, and a published name is a view that shows the
   table of the run that one pointer names. Changing that pointer is the only step that changes what readers see. #}

{% macro spark__staged_name(name) %}
    {{ return('%s__run_%s' % (name, airlock._spark_run())) }}
{% endmacro %}

{% macro _spark_run() %}
    {{ return(invocation_id | replace('-', '') | truncate(12, true, '', 0)) }}
{% endmacro %}

{# {name: published name} for each table that a run made. #}
{% macro _spark_run_tables(existing) %}
    {% set tables = {} %}
    {% for name in existing if modules.re.fullmatch('.+__run_[0-9a-f]{12}', name) %}
        {% do tables.update({name: name.rpartition('__run_')[0]}) %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}

{# A kill may come between making a view and recording it, so a view is known by the run's table beside it. #}
{% macro spark__published_relations() %}
    {% set kinds = airlock._relations_beside(airlock._published('any')) %}
    {% for name in airlock._spark_run_tables(kinds).values() if kinds.get(name) == 'view' %}
        {% do kinds.update({name: 'own'}) %}
    {% endfor %}
    {{ return(kinds) }}
{% endmacro %}

{% macro spark__swap_tables(dataset, tables, retired) %}
    {% set pointer = airlock._published('%s__current_run' % dataset.name | replace('-', '_')) %}
    {% set existing = airlock._relations_beside(pointer) %}
    {% set has_pointer = pointer.identifier | lower in existing %}
    {% set old_run = airlock._fetch('select run from %s' % pointer)[0][0] if has_pointer else none %}
    {% set new_run = airlock._spark_run() %}

    {% set before = [] if has_pointer else ["create view %s as select '' as run" % pointer] %}
    {% set after = [] %}
    {% for table in tables %}
        {% set view = airlock._published(table.place) %}
        {% set versions = {new_run: table.staged} %}
        {% if ('%s__run_%s' % (table.place, old_run)) | lower in existing %}
            {% do versions.update({old_run: airlock._published('%s__run_%s' % (table.place, old_run))}) %}
        {% endif %}
        {% set verb = 'alter' if table.place | lower in existing else 'create' %}
        {% do before.append('%s view %s as %s' % (verb, view, airlock._spark_either(versions, pointer))) %}
        {% do after.append('alter view %s as select * from %s' % (view, table.staged)) %}
    {% endfor %}
    {% for name in retired %}
        {% do after.append('drop view if exists %s' % airlock._published(name)) %}
    {% endfor %}
    {# The run before stays, for queries that have already started on it. #}
    {% set own = (tables | map(attribute='place') | list + retired) | map('lower') | list %}
    {% for name, shown_as in airlock._spark_run_tables(existing).items()
           if shown_as in own and name[-12:] not in (old_run, new_run) %}
        {% do after.extend(airlock._dropping_published([name])) %}
    {% endfor %}
    {{ return({'result': before + ["alter view %s as select '%s' as run" % (pointer, new_run)] + after}) }}
{% endmacro %}

{# The rows of whichever version the pointer names, under the columns of both. A column that changed its type is text. #}
{% macro _spark_either(versions, pointer) %}
    {% set own, types = {}, {} %}
    {% for run, relation in versions.items() %}
        {% do own.update({run: airlock._columns(relation)}) %}
        {% for name, type in own[run].items() %}
            {% do types.update({name: type if types.get(name, type) == type else none}) %}
        {% endfor %}
    {% endfor %}
    {% for run, relation in versions.items() %}
        select {% for name, type in types.items() -%}
            {% set value = airlock._quote(name) if type else airlock._text(airlock._quote(name)) -%}
            {{ value if name in own[run] else 'null' }} as {{ airlock._quote(name) }}{{ ', ' if not loop.last }}
        {%- endfor %}
        from {{ relation }} where (select max(run) from {{ pointer }}) = '{{ run }}'
        {{ 'union all' if not loop.last }}
    {% endfor %}
{% endmacro %}
