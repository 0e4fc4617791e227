select * from {{ ref('tickets_model') }}
where {{ helpdesk_split() }} = 'train'
