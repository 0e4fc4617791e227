{# SQL laid out for people: no blank lines, indented by its brackets, and wrapped. Only white space changes, and none
   inside quotes or comments. SQL whose quoting depends on the engine is left as it is. #}
{% macro _laid_out(sql) %}
    {% if modules.re.search('\\\\[\'"]|\\$\\w*\\$|/\\*|[\ufdd0-\ufdda]', sql) %}
        {{ return(sql | trim) }}
    {% endif %}
    {# Within quotes and comments, code points that no text has stand in for what the layout looks at. #}
    {% set plain, end_of_comment = ' \n\t\r()[],e', '\ufdda' %}
    {% set hidden = '\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4\ufdd5\ufdd6\ufdd7\ufdd8\ufdd9' %}
    {% set hiding, pieces = ''.maketrans(plain, hidden), [] %}
    {% for code, quoted in modules.re.split('(\'[^\']*\'|"[^"]*"|`[^`]*`|--[^\\n]*)', sql) | batch(2, '') %}
        {% do pieces.append(code ~ quoted.translate(hiding) ~ (end_of_comment if quoted[:2] == '--' else '')) %}
    {% endfor %}
    {% set code = modules.re.sub('(?<=[^\\s\ufdda])\\s+(?=,)|(?<=[^\\s\ufdda] ) +', '', pieces | join) %}
    {% set lines = airlock._indented(code.split('\n') | map('trim') | select) %}
    {{ return((lines | join('\n')).translate(''.maketrans(hidden, plain, end_of_comment))) }}
{% endmacro %}

{# A line stands one step inside the bracket or `case` that it is in, and one more if it goes on from a clause. #}
{% macro _indented(lines) %}
    {% set clause = modules.re.compile('(with|select|from|where|group by|order by|partition by|having|union|except'
        ~ '|intersect|(left|inner|cross) join|when|else)\\b|\\w+ as \\(|--') %}
    {% set opening, closing = modules.re.compile('[(\\[]|\\bcase\\b'), modules.re.compile('[)\\]]|\\bend\\b') %}
    {% set around, indented = [{'depth': -1, 'hang': 0}], [] %}
    {% for line in lines %}
        {% set inside, is_clause = around[-1], clause.match(line) %}
        {% set depth = inside.depth + (0 if closing.match(line) else 1 if is_clause else 1 + inside.hang) %}
        {% do inside.update(hang=1) if is_clause %}
        {% do indented.append('    ' * depth ~ line if 4 * depth + line | length <= 120 else airlock._wrapped(line, depth)) %}
        {% set opened = opening.findall(line) | length - closing.findall(line) | length %}
        {% do around.extend([{'depth': depth, 'hang': 0}] * opened) %}
        {% for _ in range(-opened) if around[1:] %}
            {% do around.pop() %}
        {% endfor %}
    {% endfor %}
    {{ return(indented) }}
{% endmacro %}

{# After a comma or before a joining word if it can be, and else at any space. #}
{% macro _wrapped(line, depth) %}
    {% set room = [114 - 4 * depth, 40] | max %}
    {% set piece = '\\S.{0,%s}(?:$|,(?= )|(?= (?:and|or|(?<!case )when|then|else|\\|\\|) ))|\\S.{0,%s}(?= )|[^ ]+' % (room, room) %}
    {{ return('    ' * depth ~ modules.re.findall(piece, line) | join('\n' ~ '    ' * (depth + 1))) }}
{% endmacro %}

{# Expressions with commas between, each on a line of its own unless they are short. #}
{% macro _in_a_list(expressions) %}
    {% set each = expressions | list %}
    {{ return(each | join(', ') if each | join | length < 70 else '\n%s\n' % each | join(',\n')) }}
{% endmacro %}

{# Text as lines of a comment. #}
{% macro _comment(text) %}
    {% set words = (text | string).split() | join(' ') %}
    {{ return('-- ' ~ words | wordwrap(117, break_long_words=false, break_on_hyphens=false, wrapstring='\n-- ')) }}
{% endmacro %}

{# What follows `from` for a relation under an alias. What dbt has put a filter around may have an alias already. #}
{% macro _as(relation, alias) %}
    {{ return(('(select * from %s) as %s' if (relation | string)[:1] == '(' else '%s as %s') % (relation, alias)) }}
{% endmacro %}
