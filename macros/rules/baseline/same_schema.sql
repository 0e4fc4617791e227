{# One row for each column that is gone, new or of another type than in the baseline. #}
{% test same_schema(model, baseline, on_fail='stop') %}
    {%- call(rule) airlock._rule("the table has the baseline's columns and types", on_fail, returns='columns', kind='validity',
        reads=[], damage={'how': 'add_columns'}, remedy='If the change is meant, run `airlock freeze`.', unknown=kwargs) %}
        {% set frozen = airlock._against(model, baseline).types %}
        {{ airlock._column_faults(airlock._schema_faults(airlock._columns(model), frozen), on_fail) }}
    {% endcall %}
{% endtest %}
