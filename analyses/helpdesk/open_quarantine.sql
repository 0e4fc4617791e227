-- What is still in quarantine, and why.
select
    row_key,
    reason,
    action,
    file,
    line,
    value
from {{ airlock.audit_table('quarantine_open') }}
where dataset = 'helpdesk'
order by file, line, rule
