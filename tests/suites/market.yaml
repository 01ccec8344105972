# What the examples lack: fractions, times, sets, cascades, a count, rows that nothing makes, and open bodies.
entities:
  - name: Wallet
    table: wallets
    fields:
      - {name: id, type: uuid, pk: true, generated: uuid}
      - {name: money, type: number}
      - {name: rank, type: "enum(plain, gold)"}
      - {name: extra, type: json, nullable: true}
      - {name: updatedAt, type: datetime, generated: updated}
    invariants: ["money >= 10.5"]
  - name: Offer
    table: offers
    fields:
      - {name: id, type: int, pk: true}
      - {name: walletId, type: ref(wallets)}
      - {name: followsId, type: ref(offers), nullable: true}
      - {name: price, type: int}
      - {name: tags, type: "string[]"}
      - {name: endsAt, type: datetime}
      - {name: day, type: date, nullable: true}
    relationships:
      - {kind: belongsTo, name: follows, target: Offer, columns: [followsId], onDelete: set null}
    invariants: ["price > 0", "price % 5 == 0"]
    always: ["price <= old(price)"]

operations:
  - name: pay
    entity: Wallet
    input: {to: Wallet, sum: number}
    requires: ["to != self", "sum > 0", "sum * 1.1 <= money - 10.5"]
    ensures: ["money == old(money) - sum * 1.1", "to.money == old(to.money) + sum"]
  - name: createOffer
    entity: Offer
    input: {walletId: Wallet, price: int, tags: "set[string]", day: "date?"}
    requires:
      - price > 0 and price % 5 == 0
      - '"\"*/ `${x}` \"\"\" # unwind-hole: {{ 1 }}" not in tags'
      - {rule: len(o for o in Offer if o.walletId == walletId) < 4, status: 429}
    ensures: ["endsAt == now + days(7)"]
  - name: follow
    entity: Offer
    input: {other: Offer}
    requires: ["other != self", "endsAt > now", "other.wallet.rank == 'gold'"]
    ensures: ["followsId == other"]
  - name: deleteOffer
    entity: Offer
  - name: discount
    entity: Offer
    output: {saved: int}
    requires: ["price >= 100"]
    ensures: ["old(price) // 2 <= price < old(price)", "price % 5 == 0", "saved == old(price) - price"]
