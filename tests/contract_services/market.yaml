# It has a use for each part of the language. Some operations are there only to be awkward.
schemaVersion: "1.0"
services: [market]
entities:
  - name: Account
    fields:
      - {name: id, type: int, pk: true}
      - {name: name, type: string, maxLength: 3}
      - {name: balance, type: int, default: 0}
      - {name: limit, type: "int?"}
      - {name: frozen, type: bool, default: false}
      - {name: sponsorId, type: "ref(Account)", nullable: true}
      - {name: updatedAt, type: datetime, generated: updated}
    relationships: [{name: sponsor, kind: belongsTo, target: Account, columns: [sponsorId], onDelete: set null}]
  - name: Product
    fields:
      - {name: sku, type: string, pk: true}
      - {name: price, type: decimal}
      - {name: weight, type: "number?"}
      - {name: stock, type: int, default: 3}
      - {name: tags, type: "set[string]", default: []}
      - {name: sellBy, type: "date?"}
  - name: Order
    table: orders
    fields:
      - {name: id, type: uuid, pk: true}
      - {name: accountId, type: "ref(Account)"}
      - {name: position, type: int}
      - {name: total, type: decimal, default: 0}
      - {name: state, type: "enum(open, paid, void)"}
      - {name: due, type: "datetime?"}
    relationships: [{name: account, kind: belongsTo, target: Account, columns: [accountId], onDelete: cascade}]
    lifecycles:
      - field: state
        states: [open, paid, void]
        initial: open
        transitions:
          - {action: pay, sources: [open], target: paid}
          - {action: cancel, sources: [open, paid], target: void}
  - name: Line
    fields:
      - {name: id, type: int, pk: true}
      - {name: orderId, type: "ref(orders)"}
      - {name: productId, type: "ref(Product)"}
      - {name: quantity, type: int}
    uniques: [[orderId, productId]]
    relationships: [{name: order, kind: belongsTo, target: Order, columns: [orderId], onDelete: cascade}]

operations:
  - {name: createAccount, entity: Account, input: {name: string, balance: "int?", limit: "int?", sponsorId: "Account?"}}
  - {name: listAccounts, entity: Account, input: {frozen: "bool?", limit: "int?"}}
  - {name: deleteAccount, entity: Account, requires: [balance <= 0, sponsor is None or not sponsor.frozen]}
  - name: withdraw
    entity: Account
    input: {amount: int}
    requires: [amount > 0, not frozen, {rule: amount <= balance, status: 402, message: "Not enough \"money\"\n${x}"}]
    ensures: balance == old(balance) - amount
  - name: transfer
    entity: Account
    input: {to: Account, amount: int}
    requires: [to != self, "amount <= coalesce(limit, 100)", not to.frozen]
    ensures: [balance == old(balance) - amount, to.balance == old(to.balance) + amount]
  - name: lend
    input: {from_: Account, to: Account, amount: int}
    output: {left: int}
    ensures:
      - from_.balance == old(from_.balance) - amount
      - to.balance == old(to.balance) + amount
      - left == from_.balance
      - to.balance >= -5
  - name: split
    entity: Account
    input: {parts: int}
    output: {rest: int, share: number, all: "int?"}
    requires: ["limit // parts != 1 or frozen"]
    ensures:
      - balance == old(balance) // parts
      - rest == old(balance) % parts
      - share == old(balance) / parts
      - all == (None if rest == 0 else abs(rest) * -2)
  - name: reward
    entity: Account
    ensures:
      - implies(old(sponsor) is not None, sponsor.balance == old(sponsor.balance) + 1)
      - implies(old(balance) < 0, frozen)
      - >-
        limit == max(balance, sum(a.balance for a in Account if a.limit != 2 and a.balance not in (-7, 1, 3, 5, 8)))
  - name: chargeAll
    entity: Account
    input: {fee: int}
    where: balance > fee and name < "😀"
    ensures: [balance == old(balance) - fee, frozen == (balance < 2)]
  - {name: thawAll, entity: Account, where: frozen, ensures: not frozen}
  - name: getRisk
    entity: Account
    input: {prefix: string, floor: "int?"}
    output: {alike: int, over: bool, safe: bool, richest: bool, names: "set[string]", spent: number, peers: int}
    requires: ["any(a.limit > 0 for a in Account)"]
    ensures:
      - alike == len(a for a in Account if a.name.startswith(prefix) or a.name.endswith(prefix + "b"))
      - over == any(floor is not None and a.balance > floor and prefix not in a.name for a in Account)
      - safe == all(a.limit is None or 6 // a.limit > 1 for a in Account if a.sponsor != sponsor)
      - richest == all(any(b.balance >= a.balance and b != a for b in Account) or a == self for a in Account)
      - names == {a.sponsor.name for a in Account if a.sponsor is not None and len(a.name) < 3}
      - spent == sum(l.quantity * l.product.price for l in Line if l.order.account == self)
      - peers == len(o for o in Order if o.account.balance >= balance and o.state != "void")

  - name: createProduct
    entity: Product
    input: {sku: string, price: decimal, weight: "number?", tags: "set[string]?", sellBy: "date?"}
    requires: ["sku in ('a', 'b', 'ab', 'Ab', 'abc')", "price + 0.2 != 0.3", "weight is None or weight > 0"]
  - {name: listProducts, entity: Product}
  - name: searchProducts
    entity: Product
    input: {tag: "string?", most: number, before: "date?"}
    where: (tag is None or tag in tags) and price <= most and (before is None or sellBy is None or sellBy < before)
  - {name: updateProduct, entity: Product, input: {price: "decimal?", weight: "number?", sellBy: "date?"}}
  - {name: deleteProduct, entity: Product}
  - name: retag
    entity: Product
    input: {more: "set[string]", less: "set[string]"}
    requires: [less <= tags | more, "len(more & less) < 2", more != tags]
    ensures: [tags == (old(tags) | more) - less, price == old(price) * 1.1, stock == old(stock) + len(tags)]

  - name: createOrder
    entity: Order
    input: {accountId: Account, due: "datetime?"}
    output: {wait: "number?"}
    requires: ["due is None or due > now - days(1)"]
    ensures:
      - position == len(o for o in Order if o.account == account)
      - wait == (None if due is None else (due - now) // days(10000))
  - {name: listOrders, entity: Order, input: {state: {optional: true}}}
  - name: pay
    entity: Order
    requires: ['state != "void"', "not account.frozen"]
    ensures:
      - account.balance == old(account.balance) - total // 1
      - due == now + days(2)
  - {name: deleteOrders, entity: Order, input: {ids: "set[Order]"}, requires: ['state != "paid"']}
  - {name: purgeOrders, entity: Order, where: 'state == "void" or len(account.name) == 2'}

  - name: addLine
    entity: Line
    input: {orderId: Order, productId: Product, quantity: int}
    requires: [0 < quantity <= productId.stock, orderId.state == "open"]
    ensures:
      - product.stock == old(productId.stock) - quantity
      - order.total == sum(l.quantity * l.product.price for l in Line if l.order == order)
  - {name: listLines, entity: Line}
  - name: deleteLine
    entity: Line
    ensures:
      - product.stock == old(product.stock) + quantity
      - order.total == sum(l.quantity * l.product.price for l in Line if l.order == order)
