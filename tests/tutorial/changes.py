"""Ten changes of behaviour for the tutorial's rebuild, each with a scenario that catches it."""

from typing import NamedTuple

ORDERS, PRODUCTS = "app/routes/orders.py", "app/routes/products.py"


class Change(NamedTuple):
    """`old` is a regular expression that fits `file` once."""

    title: str
    file: str
    old: str
    new: str
    scenario: str


CHANGES = [
    Change(
        "A price is rounded down to whole units",
        PRODUCTS,
        r"body\.price_cents",
        "body.price_cents // 100 * 100",
        "post-api-products:happy-path",
    ),
    Change(
        "Reading an order loses its guard",
        ORDERS,
        r" +dependencies=.*\n(?=\)\ndef get_orders_by_id)",
        "",
        "get-api-orders-id:auth",
    ),
    Change(
        "A customer may add products",
        PRODUCTS,
        r'roles=\["admin"\]',
        'roles=["admin", "customer"]',
        "post-api-products:auth",
    ),
    Change(
        "A payment is answered, but not stored",
        ORDERS,
        r"(?=    if updated_order is None)",
        "    db.session.expunge_all()\n    db.session.rollback()\n",
        "post-api-orders-id-pay:happy-path",
    ),
    Change(
        "A price of 0 is taken, as the drifted OpenAPI file says",
        "app/schemas.py",
        "gt=0",
        "ge=0",
        "post-api-products:validation",
    ),
    Change(
        "An order can be paid twice",
        ORDERS,
        r' +if order.status != "pending":\n.*\n',
        "",
        "post-api-orders-id-pay:not-from-paid-to-paid",
    ),
    Change(
        "An order's product is no longer looked up, so only the database refuses",
        ORDERS,
        r" +if product is None:\n.*\n",
        "",
        "post-api-orders:not-found",
    ),
    Change(
        "Orders are listed newest first",
        ORDERS,
        r"db\.orders\.find_all\(\)",
        "db.orders.find_all(order_by=[models.Orders.id.desc()])",
        "orders:newest-last",
    ),
    Change(
        "A payment also marks the product's other orders as paid",
        ORDERS,
        r"(?=    if updated_order is None)",
        '    db.orders.update({"status": "paid"}, models.Orders.product_id == order.product_id)\n',
        "orders:paid-one-by-one",
    ),
    Change(
        "A quantity is silently capped at 99",
        ORDERS,
        r"body\.quantity",
        "min(body.quantity, 99)",
        "orders:wholesale",
    ),
]
