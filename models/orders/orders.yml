models:
  - name: orders
    description: One row for each order of the weeks that passed.
    config:
      meta:
        airlock:
          publish: orders
          order_by: [order_id]
          source: A shop's weekly order files. The shipped sample is made up.
          licence: MIT for the shipped sample. Any other files keep their own.
          limitations: A week whose amounts change their unit only warns, and is published.
    columns:
      - {name: order_id, description: "The order's number, with its leading zeros."}
      - {name: customer_id, description: Who ordered.}
      - {name: ordered_on, description: The day of the order.}
      - {name: country, description: "Where it was sent, as a two-letter code."}
      - {name: quantity, description: Items in the order.}
      - {name: amount, description: The order's total.}
      - {name: coupon, description: "The coupon used, if any."}
