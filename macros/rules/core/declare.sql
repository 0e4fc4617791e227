{# Makes a singular test a rule. To set rows aside it must return their `_row_id` or key; to hold, `_batch`. #}
{% macro rule(on_fail='stop', reason=none, rows_of=none) %}
    {%- set action = airlock._action(on_fail, ['stop', 'hold_batch', 'set_aside', 'warn']) -%}
    {%- do airlock._configure({'on_fail': action, 'actions': [action], 'claim': reason, 'rows_of': rows_of},
        {'fail_calc': 'count(*)', 'error_if': '!= 0'}) -%}
    {%- if execute and rows_of and airlock._subject().name != rows_of -%}
        {%- do airlock._refuse('rows_of names %r, which this test does not read.' % rows_of) -%}
    {%- endif -%}
    {{- airlock._heading('A row fails for this reason: ' ~ reason if reason else 'Each row that is returned fails', action) -}}
{% endmacro %}

{# A generic rule. The caller gets its declaration, and gives its query. While dbt parses, a rule only declares itself. #}
{% macro _rule(claim, on_fail) %}
    {% set rule = airlock._declare(claim, on_fail, **kwargs) %}
    {{ return(airlock._heading(rule.claim, rule.on_fail) ~ airlock._laid_out(caller(rule)) if execute else '') }}
{% endmacro %}

{# All that Airlock knows of a generic rule, which the gate, prove, review, calibrate and the page read.
   docs/reference/own-rules.md describes `claim`, `kind`, `reads`, `looser`, `damage`, `dial`, `remedy`, `remembers`,
   `scope` and `takes`.
   The others:
     returns   rows (of its table), other_rows, measurements, columns or files
     by_kind   the action for each kind of finding on a file, where that is not always `on_fail`
     implied   the values of arguments whose default depends on another argument
     needs     what its baseline must have frozen
     key       the columns that it makes a key
     splits    the tables that it takes as splits
     is_releasable  `airlock release` can accept its failures, which it tells apart by `_airlock_value`
     taught_until  the last batch of the history that it was learnt from
     recorded  a condition on the measurements that the ledger keeps, if that is not all of them
     unknown   the arguments that the rule has no name for #}
{% macro _declare(claim, on_fail, returns='rows', mostly=1, kind='consistency', reads=none, looser={}, damage=none,
                  dial=none, remedy=none, takes={}, by_kind={}, implied={}, needs=none, key=none, splits=none,
                  is_releasable=false, remembers=false, scope='files', taught_until=none, recorded=none, unknown=none) %}
    {% if unknown is not none %}
        {% do airlock._check_argument_names(unknown) %}
    {% endif %}
    {% do airlock._check_arguments(takes) %}
    {% set choices = {
        'rows': ['stop', 'hold_batch', 'set_aside', 'warn'],
        'measurements': ['stop', 'hold_batch', 'warn'],
        'files': ['stop', 'hold_batch', 'warn']}.get(returns, ['stop', 'warn']) %}
    {% set action = airlock._action(on_fail, choices) %}
    {% set is_share = mostly is number and mostly is not boolean and 0 < mostly <= 1 %}
    {% set spare = modules.re.findall('^all but (\\d+)$', mostly | string) | first | default(0) | int %}
    {% if not is_share and not spare %}
        {% do airlock._refuse('mostly is a share above 0 and up to 1, or such as "all but 1", not %r.' % (mostly,)) %}
    {% endif %}
    {% set declaration = airlock._plain({
        'on_fail': action, 'actions': (by_kind.values() | list or [action]) | reject('eq', 'pass') | unique | sort,
        'mostly': mostly if is_share else 1, 'spare': spare,
        'claim': claim ~ ', in all but %s of each batch' % airlock._plural(spare, 'row') if spare else claim, 'returns': returns, 'kind': kind,
        'reads': none if reads is none else airlock._as_list(reads) | map('string') | list,
        'looser': looser, 'damage': damage, 'dial': dial, 'remedy': remedy, 'by_kind': by_kind, 'implied': implied,
        'needs': needs, 'key': key, 'splits': splits, 'is_releasable': is_releasable, 'remembers': remembers,
        'scope': scope, 'taught_until': taught_until, 'recorded': recorded}) %}
    {% do airlock._configure(declaration, {
        'fail_calc': "count(case when _airlock_action <> 'tolerated' then 1 end)",
        'error_if': "> 0 and count(case when _airlock_action = 'stop' then 1 end) > 0"}) %}
    {% if execute and airlock._experiment() is not none %}
        {# For the `airlock` command, which needs the values of this run and not those that dbt parsed. #}
        {% do airlock._python_module().declarations.update({model.unique_id: {
            'settings': declaration, 'arguments': airlock._plain(airlock._given_arguments())}}) %}
    {% endif %}
    {{ return(declaration) }}
{% endmacro %}

{# A wrong action fails the rule when it runs. Until then it counts as the strictest. #}
{% macro _action(on_fail, choices, name='on_fail') %}
    {% do airlock._check_choice(name, on_fail, choices) %}
    {{ return(on_fail if on_fail in choices else 'stop') }}
{% endmacro %}

{% macro _configure(declaration, counting) %}
    {% set can_stop = 'stop' in declaration.actions and not airlock._compiles_checks() %}
    {% set needed = dict(counting, severity='error' if can_stop else 'warn', warn_if='!= 0',
                         store_failures_as='table', limit=none) %}
    {% do config(dict(needed, meta={'airlock': declaration}, store_failures=true)) %}
    {% if execute %}
        {% do airlock._require_engine() %}
        {% for key, value in needed.items() if config.get(key) | string | lower != value | string | lower %}
            {% do airlock._refuse(
                'A rule sets its own `%s`, so that no failing row goes unrecorded. ' % key
                ~ 'Remove it from the config, and use on_fail or mostly instead.') %}
        {% endfor %}
        {% if 'actions' not in airlock._settings(model) %}
            {% do airlock._refuse('A rule sets its own meta.airlock. Put other keys beside it, not under it.') %}
        {% endif %}
        {% do airlock._check_subject(declaration) %}
        {# dbt drops stored failures before it writes new ones. In a transaction, `reconciles` never sees the gap. #}
        {% if airlock._command() == 'test' %}
            {% do airlock._begin() %}
        {% endif %}
    {% endif %}
{% endmacro %}

{% macro _check_subject(declaration) %}
    {% set subject, actions = airlock._subject(), declaration.actions %}
    {% if not subject %}
        {% do airlock._refuse('A rule must read a ref() or source().') %}
    {% elif subject.is_ephemeral %}
        {% do airlock._refuse_ephemeral(subject.name) %}
    {% endif %}
    {% set most_columns = airlock._most_columns() if declaration.returns == 'rows' else none %}
    {% if not airlock._runs_rules() or not (most_columns or airlock._keeps_rows_out(declaration) or airlock._batch_expression(subject)) %}
        {{ return(none) }}
    {% endif %}
    {% set columns = airlock._column_names(subject.relation_name) %}
    {% if airlock._batch_expression(subject) and '_batch' in airlock._driver_columns(subject.relation_name) | map('first') %}
        {% do airlock._refuse('%s has a column _batch already. Leave that out of it, or remove its setting `batch`.' % subject.name) %}
    {% elif most_columns and columns | length + 5 > most_columns %}
        {% do airlock._refuse('%s has %s columns, and a rule adds up to 5 to the rows that it stores. %s allows %s.'
            % (subject.name, columns | length, target.type, most_columns)) %}
    {% elif airlock._keeps_rows_out(declaration) and '_row_id' not in columns and airlock._is_loaded_seed(subject) %}
        {% do airlock._refuse(subject.name ~ ' ' ~ airlock._shim_message()) %}
    {% elif 'hold_batch' in actions and '_batch' not in columns %}
        {% do airlock._refuse(airlock._no_batches(subject, 'so there is no batch to hold')) %}
    {% elif 'set_aside' in actions %}
        {% do airlock._required_key(subject, columns) %}
    {% endif %}
{% endmacro %}
