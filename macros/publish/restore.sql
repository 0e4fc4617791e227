{# Making the published tables from a delivered version. #}

{# Put the tables at the version that LATEST names, before anything is compared with them: the warehouse may be new or
   an older copy, or a table may have been dropped. Returns the problems that kept it from doing so. #}
{% macro _restore_tables(dataset, readers) %}
    {% set grants = {} %}
    {% for table in dataset.tables %}
        {% do grants.update({table.place: table.config.get('grants') or {}}) %}
    {% endfor %}
    {# Recorded as just before this run, so that what the run publishes counts as later. #}
    {% set earlier = airlock.timestamp(run_started_at - modules.datetime.timedelta(milliseconds=1)) %}
    {% set page = dict(dataset.ledger, stamp=dataset.ledger.stamp | replace(airlock.timestamp(run_started_at), earlier)) %}
    {% set restoring = airlock._restoring(page, dataset.name, readers.version, grants) %}
    {% set restored = airlock._attempt(restoring.result) if 'result' in restoring else restoring %}
    {% if 'error' in restored %}
        {{ return([airlock._publishing_problem(dataset,
            'the published tables could not be made again from the delivery: ' ~ restored.error)]) }}
    {% endif %}
    {% do print('The published tables of %s were made again from version %s.' % (dataset.name, readers.version)) %}
    {% do readers.update(airlock._what_readers_have(dataset)) %}
    {{ return([]) }}
{% endmacro %}

{# A rule that reads a published table needs it before the end of the run. So does the loader, for what the version was
   made from, if LATEST names other `versions` than the tables have. If a table cannot be had, the end says why. #}
{% macro _restore_at_the_start(ledger, begun, memberships, versions) %}
    {% set comparing = begun | selectattr('settings.is_releasable') | map(attribute='unique_id') | list %}
    {% set names = airlock._memberships_of(comparing, memberships) | select | list %}
    {% if versions.values() | select | list and airlock._command() == 'build' and not airlock._trial_reason() %}
        {% set standing = dict(airlock._fetch('select dataset, version from (%s) as standing'
            % airlock._standing_publications(ledger))) %}
        {% for name, version in versions.items() if version and version != standing.get(name) %}
            {% do names.append(name) %}
        {% endfor %}
    {% endif %}
    {% for name, ids in memberships.items() if name in names %}
        {% set dataset = dict(airlock._dataset(name, ids), ledger=airlock._page_of_ledger(ledger, name)) %}
        {% do airlock._give_places(dataset) %}
        {% set readers = airlock._what_readers_have(dataset) %}
        {% do airlock._restore_tables(dataset, readers) if airlock._tables_lack_delivery(dataset, readers) %}
    {% endfor %}
{% endmacro %}

{# A folder that cannot be used, and a rollback that did not finish, are for a person to put right first. #}
{% macro _tables_lack_delivery(dataset, readers) %}
    {% set is_blocked = readers.error or (readers.rollback and not readers.rollback.is_complete) %}
    {% if is_blocked or not readers.version or not airlock._delivers_files() %}
        {{ return(false) }}
    {% endif %}
    {% set standing = airlock._fetch('select lower(table_name), version from (%s) as standing where dataset = %s'
        % (airlock._standing_publications(dataset.ledger), airlock.literal(dataset.name))) %}
    {% set present = airlock._published_relations() %}
    {% for name, version in standing if name not in present or version != readers.version %}
        {{ return(true) }}
    {% endfor %}
    {{ return(not standing) }}
{% endmacro %}

{# Copy a version's tables aside. The result is the statements that swap them in and record that. #}
{% macro _restoring(ledger, dataset_name, version, grants={}) %}
    {% set read = airlock._ask_python('read_version', {'dataset': dataset_name, 'version': version}) %}
    {% if 'error' in read %}
        {{ return(read) }}
    {% endif %}
    {% set tables, places = read.result, airlock._places(ledger) %}
    {% for table in tables %}
        {% set place = airlock._published(places.get((dataset_name, table.name | lower), table.name)) %}
        {% do table.update(place=place.identifier, staged=airlock._staged(place.identifier), has_constraints=false,
            grants=grants.get(place.identifier, {}),
            like={'database': place.database, 'schema': place.schema, 'alias': place.identifier}) %}
    {% endfor %}
    {% set names = tables | map(attribute='place') | list %}
    {% set retired, others = [], [] %}
    {% for name, owner, schema in airlock._fetch('select table_name, dataset, target_schema from (%s) as standing'
           % airlock._standing_publications(ledger)) %}
        {% if owner != dataset_name or (schema and schema != target.schema) %}
            {% do others.append(name | lower) %}
        {% elif name | lower not in names | map('lower') %}
            {% do retired.append(name) %}
        {% endif %}
    {% endfor %}
    {% for name, is_own in airlock._fetch('select name, is_own from (%s) as occupants' % airlock._occupants(ledger, names))
           if not is_own or name | lower in others %}
        {{ return({'error': '%s is no longer a table of %s, so it is left alone, and no table was changed.'
            % (airlock._as_typed(airlock._published(name)), dataset_name)}) }}
    {% endfor %}

    {% set to_drop = airlock._fetch('select name from (%s) as occupants where is_own' % airlock._occupants(ledger, retired)) %}
    {% set swap = airlock._stage_version(dataset_name, version, tables) %}
    {% if 'result' in swap %}
        {% set swap = airlock._swap({'name': dataset_name}, tables, to_drop | map('first') | list) %}
    {% endif %}
    {% if 'error' in swap %}
        {% do airlock._attempt(airlock._dropping_staged(tables)) %}
        {{ return(swap) }}
    {% endif %}
    {% set as_of_its_run = airlock._page_of_version(ledger, dataset_name, version) %}
    {{ return({'result': swap.result + airlock._recording_publications(as_of_its_run, version, tables, retired)}) }}
{% endmacro %}

{# Copy a version's tables from its files to their `staged` names. #}
{% macro _stage_version(dataset_name, version, tables) %}
    {% if not airlock._published_relations() %}
        {% do airlock._transact(airlock._new_schema(airlock._published('any'))) %}
    {% endif %}
    {% for table in tables %}
        {% set copied = airlock._ask_python('stage_table', {
            'dataset': dataset_name, 'version': version, 'table': table.name,
            'database': table.staged.database, 'schema_name': table.staged.schema, 'name': table.staged.identifier}) %}
        {% set retyped = airlock._attempt(airlock._retyping(table)) if 'result' in copied else copied %}
        {% if 'error' in retyped %}
            {{ return(retyped) }}
        {% endif %}
    {% endfor %}
    {{ return({'result': none}) }}
{% endmacro %}

{# Its rows name the run that made the version, so that its files count as delivered again. If the ledger knows no such
   run, as after an erasure, the files that counted before still do. #}
{% macro _page_of_version(ledger, dataset_name, version) %}
    {% set of_dataset = 'dataset = ' ~ airlock.literal(dataset_name) %}
    {% set runs = airlock._fetch("select run_id from %s where %s and status = 'published' and version = %s "
            % (ledger.runs, of_dataset, airlock.literal(version)) ~ 'order by recorded_at desc limit 1')
        or airlock._fetch('select run_id from (%s) as standing where %s' % (airlock._standing_publications(ledger), of_dataset)) %}
    {{ return(dict(ledger, stamp=ledger.stamp | replace(invocation_id, runs[0][0] if runs else invocation_id))) }}
{% endmacro %}
