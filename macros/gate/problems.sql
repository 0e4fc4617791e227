{# What keeps a dataset from publishing, other than a failed rule. Each is a sentence for the verdict. #}
{% macro _problems(dataset, outcomes, report, previous, everything) %}
    {% set problems = airlock._failed_nodes(dataset, outcomes) + airlock._size_problems(dataset, report) %}
    {% if '(no batch)' in report.held_batches %}
        {% do problems.append('rows whose batch cannot be told would be held, so some batch that is not held may lack them. '
            ~ 'Have them mended, or set such rows aside.') %}
    {% endif %}
    {% if dataset.name %}
        {% set problems = problems + airlock._setup_problems(dataset, everything, previous)
            + airlock._seed_problems(dataset, outcomes) + airlock._bypassed_rules(dataset, outcomes)
            + airlock._gone_files(report, previous) %}
    {% endif %}
    {% if not problems and not report.not_published_because and not report.rules | selectattr('blocks') | list %}
        {% set problems = airlock._unfinished(dataset, outcomes, report) %}
    {% endif %}
    {{ return(problems) }}
{% endmacro %}

{% macro _failed_nodes(dataset, outcomes) %}
    {% set problems = [] %}
    {% set ids = dataset.nodes | map(attribute='unique_id') | list %}
    {% for id, result in outcomes.items() if result.status | string in ('error', 'fail', 'partial success') %}
        {% if id in ids %}
            {% do problems.append(result.node.name ~ ' could not be built: ' ~ airlock._cause(result.message)) %}
        {% elif id.startswith('unit_test.') and result.node.depends_on.nodes[0] in ids %}
            {% do problems.append('the unit test ' ~ result.node.name ~ ' failed.') %}
        {% endif %}
    {% endfor %}
    {{ return(problems | sort) }}
{% endmacro %}

{# The last line of defence: with no failure to explain it, something was still skipped. #}
{% macro _unfinished(dataset, outcomes, report) %}
    {% set names = report.rules | selectattr('status', 'in', ['skipped', 'not_selected']) | map(attribute='name') | list %}
    {% for node in dataset.nodes if node.resource_type != 'source' and not airlock._is_ephemeral(node) %}
        {% if not airlock._was_built(node, outcomes) %}
            {% do names.insert(0, node.name) %}
        {% endif %}
    {% endfor %}
    {% if names %}
        {{ return(['dbt skipped ' ~ airlock._some(names) ~ '. See its messages above.']) }}
    {% elif not report.rules %}
        {{ return(['it has no rules, and nothing unchecked is published. Add a rule to one of its tables.']) }}
    {% endif %}
    {{ return([]) }}
{% endmacro %}

{% macro _size_problems(dataset, report) %}
    {% set problems = [] %}
    {% set allow_empty = airlock._dataset_setting(dataset, 'allow_empty', false) %}
    {% set watched = report.rules | map(attribute='table') | list + dataset.tables | map(attribute='name') | list %}
    {% set limits = {
        'set_aside': airlock._dataset_setting(dataset, 'max_set_aside', 0.1),
        'held': airlock._dataset_setting(dataset, 'max_held', 0.5)} %}
    {% for step in report.steps if not (flags.EMPTY or invocation_args_dict.get('sample')) %}
        {% if step.rows == 0 and step.name in watched
              and allow_empty is not true and step.name not in airlock._as_list(allow_empty or none) %}
            {% do problems.append(step.name ~ ' has no rows. If that can be right, set `allow_empty: ['
                ~ step.name ~ ']` beside `publish`.') %}
        {% endif %}
        {% for fate, limit in limits.items() if limit is number and step.rows and step[fate] / step.rows > limit %}
            {% do problems.append('%s: %s of %s rows were %s, more than %g%%. Mend the data, or raise `max_%s` beside `publish`.'
                % (step.name, step[fate], step.rows, fate | replace('_', ' '), 100 * limit, fate)) %}
        {% endfor %}
    {% endfor %}
    {{ return(problems) }}
{% endmacro %}

{% macro _seed_problems(dataset, outcomes) %}
    {% set problems = [] %}
    {% for seed in dataset.nodes if airlock._is_loaded_seed(seed) %}
        {% set present = [] %}
        {% for rule in airlock._rules_on(seed) %}
            {% do present.append(airlock._rule_type(rule)) %}
        {% endfor %}
        {% for name in ('matches_header', 'parses') if name not in present %}
            {% do problems.append('%s lacks airlock.%s, so a bad file could pass unseen. Add it to its data_tests.'
                % (seed.name, name)) %}
        {% endfor %}
        {% if airlock._was_built(seed, outcomes) and not airlock._was_loaded(seed, outcomes) %}
            {% do problems.append(airlock._shim_message(seed)) %}
        {% endif %}
    {% endfor %}
    {{ return(problems) }}
{% endmacro %}

{# Rules whose rows could still reach a published table. #}
{% macro _bypassed_rules(dataset, outcomes) %}
    {% set problems = [] %}
    {% for node in dataset.nodes %}
        {% set rules = airlock._rules_on(node, ['set_aside', 'hold_batch']) | map(attribute='name') | list %}
        {% if rules and node in dataset.tables %}
            {% do problems.append("%s is published as it stands, which bypasses %s. Publish a model that selects airlock.passed(ref('%s'))."
                % (node.name, airlock._some(rules), node.name)) %}
        {% endif %}
        {% for reader in dataset.nodes if rules and airlock._was_built(reader, outcomes) %}
            {% if reader is not sameas node and reader.config.materialized in ('incremental', 'snapshot')
                  and node.unique_id in airlock._lineage([reader.unique_id]) %}
                {% do problems.append('%s keeps rows from earlier runs, which bypasses %s on %s. Make it a table or a view.'
                    % (reader.name, airlock._some(rules), node.name)) %}
            {% endif %}
            {% if airlock._reads_unfiltered(outcomes[reader.unique_id].node, node) %}
                {% do problems.append("%s reads %s directly, which bypasses %s. Read it through airlock.passed()."
                    % (reader.name, node.name, airlock._some(rules))) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(problems) }}
{% endmacro %}

{# Compiled code includes that of ephemeral parents, and shows every read however it was spelled in Jinja. #}
{% macro _reads_unfiltered(reader, node) %}
    {% set code = reader.compiled_code | default('', true) %}
    {% set filtered = '(?s)/\\* airlock\\.passed \\{ \\*/.*?/\\* \\} airlock\\.passed \\*/' %}
    {% set bare = modules.re.sub(filtered, '', code) %}
    {% set uncommented = modules.re.sub('(?s)(\'[^\']*\'|"[^"]*")|--[^\\n]*|/\\*.*?\\*/', '\\1', bare) %}
    {% set mention = '(?<![\\w.])' ~ modules.re.escape(node.relation_name or node.name) ~ '(?!\\w)' %}
    {% set spelled_by_hand = node.unique_id in reader.depends_on.nodes | default([])
        and not modules.re.search(mention, code) %}
    {{ return(spelled_by_hand or modules.re.search(mention, uncommented) is not none) }}
{% endmacro %}

{# Tidying an inbox must not shrink production. #}
{% macro _gone_files(report, previous) %}
    {% set problems = [] %}
    {% set forgotten = airlock._as_list(var('airlock_forget_files', none)) %}
    {% for seed, files in report.files | rejectattr('origin', 'eq', 'airlock_files') | groupby('seed') %}
        {% set known = dict.fromkeys(files | map(attribute='file') | list + forgotten) %}
        {% set gone = previous.files.get(seed, []) | reject('in', known) | list %}
        {% if gone %}
            {% set consent = tojson({'airlock_forget_files': gone}) | replace("'", '\\u0027') %}
            {% do problems.append("%s: the last delivery took %s, now gone. Put that back, or if this is meant, build once with --vars '%s'."
                % (seed, airlock._some(gone), consent)) %}
        {% endif %}
    {% endfor %}
    {{ return(problems) }}
{% endmacro %}
