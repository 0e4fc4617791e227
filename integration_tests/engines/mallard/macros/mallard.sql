{% macro mallard__is_supported() %}{{ return(true) }}{% endmacro %}
