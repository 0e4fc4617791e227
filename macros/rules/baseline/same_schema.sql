{# One row for each column that is gone, new or of another type than in the baseline. #}
{% test same_schema(model, baseline, on_fail='stop') %}
    {% do airlock._declare("the table must have the baseline's columns and types", on_fail, ['stop', 'warn'],
        remedy='If the change is meant, run `airlock freeze`.') %}
    {{ airlock._column_faults(airlock._schema_faults(airlock._columns(model), airlock._against(model, baseline).types), on_fail) }}
{% endtest %}
