# Conventions fill every handler but those with a `rule`.
services: [{name: library}]
entities:
  - table: users
    fields: [{name: id, type: uuid, primary: true}, {name: email, type: string, unique: true}]
  - table: shelves
    fields: [{name: id, type: integer, primary: true}, {name: label, type: string, maxLength: 8}]
  - table: books
    fields:
      - {name: id, type: integer, primary: true}
      - {name: shelfId, column: shelf_id, type: ref(shelves), keyType: integer}
      - {name: title, type: string, maxLength: 20, unique: true}
      - {name: pages, type: integer, default: 1}
      - {name: due, type: datetime, nullable: true}
      - {name: state, type: enum, values: [free, lent], default: free}
    lifecycles:
      - field: state
        states: [free, lent]
        transitions: [{action: lend, sources: [free], target: lent}]
  - table: notes
    fields: &plain [{name: id, type: integer, primary: true}, {name: text, type: text, default: none}]
  - {table: tags, fields: *plain}
  - {table: pins, fields: *plain}
  - table: tickets
    fields:
      - {name: id, type: integer, primary: true}
      - {name: state, type: enum, values: [open, closed], default: open}
    lifecycles:
      - field: state
        states: [open, closed]
        transitions: [{action: close, sources: [open], target: closed}]
schemas:
  NewBook:
    type: object
    required: [shelfId, title]
    properties:
      shelfId: {type: integer}
      title: {type: string, minLength: 1, maxLength: 20}
      pages: {type: integer, minimum: 1}
      due: {type: [string, "null"], format: date-time}
  Book:
    type: object
    required: [id, shelfId, title, pages, state]
    properties:
      id: {type: integer}
      shelfId: {type: integer}
      title: {type: string}
      pages: {type: integer}
      state: {enum: [free, lent]}
  Text: {type: object, required: [text], properties: {text: {type: string}}}
  Plain: {type: object, required: [id, text], properties: {id: {type: integer}, text: {type: string}}}
endpoints:
  - method: POST
    path: /books
    guards: [{name: signedIn, auth: required, roles: [librarian]}]
    request: {$ref: "#/schemas/NewBook"}
    responses: {201: {$ref: "#/schemas/Book"}}
  - method: GET
    path: /books
    parameters: [{name: page, in: query, schema: {type: integer, minimum: 1}}]
    responses: {200: {type: array, items: {$ref: "#/schemas/Book"}}}
  - {method: GET, path: "/books/{id}", responses: &book {200: {$ref: "#/schemas/Book"}}}
  - {method: PATCH, path: "/books/{id}", request: {$ref: "#/schemas/NewBook"}, responses: *book}
  - {method: POST, path: "/books/{id}/lend", responses: *book}
  - {method: DELETE, path: "/books/{id}", responses: {204: }}

  - {method: GET, path: "/notes/{id}", responses: &one {200: {$ref: "#/schemas/Plain"}}}
  - {method: PATCH, path: "/notes/{id}", request: {$ref: "#/schemas/Text"}, responses: {204: }}
  - {method: GET, path: "/tags/{id}", responses: *one}
  - {method: DELETE, path: "/tags/{id}", responses: {204: }}
  - {method: POST, path: /pins, request: {$ref: "#/schemas/Text"}, responses: *one}
  - {method: GET, path: /pins, responses: {200: {type: array, items: {$ref: "#/schemas/Plain"}}}}
  - {method: POST, path: "/tickets/{id}/close", responses: {204: }}

  - method: POST
    path: /loose
    request: {type: object, required: [size], properties: {size: {type: integer, maximum: 5}}}
    <<: &nothing {responses: {204: }, handling: {kind: sequence, steps: [{kind: respond, status: 204}]}}
  - {method: POST, path: /strict, request: {$ref: "#/schemas/Text"}, <<: *nothing}
  - {method: GET, path: /lost, <<: *nothing}
  - {method: GET, path: /status, <<: *nothing}
  - {method: GET, path: /ping, responses: {200: {type: object, required: [status], properties: {status: {type: string}}}}}
  - {method: POST, path: /brittle, rule: Take any text., request: {$ref: "#/schemas/Text"}, responses: {204: }}
  - {method: GET, path: /filled, rule: Do nothing., responses: {204: }}
  - {method: GET, path: /open, rule: Do nothing., responses: {204: }}
