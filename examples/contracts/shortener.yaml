schemaVersion: "1.0"
services: [shortener]

predicates:
  "isWebAddress(url: string)": url.startswith("http://") or url.startswith("https://")

entities:
  - name: Link
    table: links
    fields:
      - {name: id, type: int, pk: true}
      - {name: code, type: string, unique: true, maxLength: 16}
      - {name: url, type: string, maxLength: 2000}
      - {name: visits, type: int, default: 0}
      - {name: visitLimit, type: int, nullable: true}
      - {name: enabled, type: bool, default: true}
      - {name: createdAt, type: datetime, generated: now}
    predicates:
      isUsedUp: visitLimit is not None and visits >= visitLimit
    invariants:
      - len(code) >= 3
      - isWebAddress(url)
      - visits >= 0
      - visitLimit is None or visits <= visitLimit
    always:
      - visits >= old(visits)
      - code == old(code)

operations:
  - name: shorten
    entity: Link
    action: create
    input: [code, url, visitLimit]
    requires:
      - len(code) >= 3
      - '"/" not in code'
      - isWebAddress(url)
      - visitLimit is None or visitLimit > 0
      - rule: not any(link.code == code for link in Link)
        message: This code is taken

  - name: getLink
    entity: Link
    by: code

  - name: listLinks
    entity: Link
    input: {enabled: "bool?"}

  - name: visit
    entity: Link
    by: code
    output: {location: string}
    requires:
      - {rule: enabled and not isUsedUp, status: 410, message: This link has expired}
    ensures:
      - visits == old(visits) + 1
      - location == url

  - name: updateLink
    entity: Link
    by: code
    input: {url: "string?", enabled: "bool?"}
    requires:
      - url is None or isWebAddress(url)

  - name: raiseLimit
    entity: Link
    by: code
    input: {extra: int}
    requires:
      - 0 < extra <= 1000
      - visitLimit is not None
    ensures:
      - visitLimit == old(visitLimit) + extra

  - name: deleteLink
    entity: Link
    by: code
