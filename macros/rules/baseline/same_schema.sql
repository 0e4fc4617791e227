{# Fails when a column is gone, is new, or has another type than in the baseline. Use it beside the other baseline
   rules, which leave such a column unjudged.

   Example: {baseline: ref('trusted')} #}
{% test same_schema(model, baseline, on_fail='stop') %}
    {%- call(rule) airlock._rule("the table has the baseline's columns and types", on_fail, returns='columns', kind='validity',
        reads=[], damage={'how': 'add_columns'}, remedy='If the change is meant, run `airlock freeze`.', unknown=kwargs) %}
        {% set frozen = airlock._against(model, baseline).types %}
        {{ airlock._column_faults(airlock._schema_faults(airlock._columns(model), frozen), on_fail) }}
    {% endcall %}
{% endtest %}
