models:
  - name: orders
    description: One row for each order of the weeks that passed.
    config:
      meta:
        airlock: {publish: orders, order_by: [order_id]}
    columns:
      - {name: order_id, description: "The order's number, with its leading zeros."}
      - {name: customer_id, description: Who ordered.}
      - {name: ordered_on, description: The day of the order.}
      - {name: country, description: "Where it was sent, as a two-letter code."}
      - {name: quantity, description: Items in the order.}
      - {name: amount, description: The order's total.}
      - {name: coupon, description: "The coupon used, if any."}
