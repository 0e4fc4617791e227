models:
  - name: stock
    description: One row for each product, as last counted.
    config:
      meta:
        airlock:
          publish: stock
          order_by: [sku]
          source: A shop's weekly stock counts. The shipped sample is made up.
          licence: MIT for the shipped sample. Any other files keep their own.
    columns:
      - {name: sku, description: The product's code.}
      - {name: on_hand, description: Items in the warehouse.}
