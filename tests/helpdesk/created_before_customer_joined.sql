{{ airlock.rule(on_fail='set_aside', reason='created before its customer joined') }}

select * from {{ ref('tickets_corrected') }}
where created_at < joined_on
