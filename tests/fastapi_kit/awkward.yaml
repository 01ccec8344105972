# What Python, Pydantic, SQLAlchemy or FastAPI would stumble on.
entities:
  - table: teams
    fields:
      - {name: id, type: uuid, primary: true}
      - {name: metadata, type: json, default: {a: [1]}}
      - {name: registry, type: string, maxLength: 20, unique: true}
      - {name: captainId, column: captain id, type: ref(players), keyType: bigint, nullable: true}
      - {name: str, type: "string[]", nullable: true}
      - {name: date, type: date, generated: now}
      - {name: updatedAt, type: datetime, generated: updated}
      - {name: budget, type: decimal, default: 1.5}
      - {name: open, type: boolean, default: true}
      - {name: state, type: enum, values: [new, "it's \"old\""], default: new}
      - {name: shape, type: unknown, nullable: true}
  - table: players
    fields:
      - {name: id, type: bigint, primary: true}
      - {name: teamId, type: ref(teams), keyType: uuid, nullable: true}
      - {name: coach, type: ref(players), keyType: bigint, nullable: true}
      - {name: class, type: enum, values: [1, 2], default: 1}
      - {name: moods, type: "enum[]", values: [calm, wild], nullable: true}
      - {name: rest, type: duration, nullable: true}
      - {name: photo, type: binary, nullable: true}
      - {name: starts, type: time, nullable: true}
      - {name: height, type: float, nullable: true}
  - table: session
    uniques: [[seat, "100%"]]
    fields:
      - {name: self, type: ref(teams), keyType: uuid, primary: true}
      - {name: seat, type: integer, primary: true}
      - {name: "100%", type: text, nullable: true}
  - table: base
    fields: [{name: id, type: objectid, primary: true, generated: objectid}]
  - table: a.b
    fields: [{name: id, type: integer, primary: true}, {name: parent, type: ref(a.b), keyType: integer}]
  - table: store
    fields: [{name: id, type: string, maxLength: 12, primary: true, generated: cuid}]
schemas:
  Field:
    type: object
    required: [schema, model_config, Field]
    additionalProperties: false
    properties:
      schema: {type: string, pattern: "^(?=.*\\d)(?<word>\\w+)$"}
      model_config: {type: integer, minimum: 0, maximum: 9.5}
      Field: {type: string, pattern: "^\\p{L}+$"}
      model_name: {type: string, default: "\"\"\"\n# @unwind-hole-end"}
      list: {type: array, items: {type: string, format: date}, default: []}
      date: {type: string, format: date}
      _id: {type: string, format: uuid}
      from: {type: [string, "null"], format: email}
      broken: {type: string, pattern: "(?<=a+)b["}
      level: {enum: [0.5, 1.5]}
      anything: {}
      twig: {$ref: "#/schemas/Twig"}
  Twig:
    type: object
    properties:
      fields: {type: array, items: {$ref: "#/schemas/Field"}}
      next: {$ref: "#/schemas/Twig"}
      kind: {enum: [leaf, bud]}
  Team:
    type: object
    required: [registry]
    properties:
      id: {type: string, format: uuid}
      registry: {type: string}
      budget: {type: number}
      open: {type: boolean}
endpoints:
  - {method: POST, path: /echo, request: {$ref: "#/schemas/Field"}, responses: {200: {$ref: "#/schemas/Field"}}}
  - {method: ANY, path: /any, responses: {200: {type: object}}}
  - {method: SEARCH, path: /any/search, responses: {200: {type: "null"}}}
  - method: GET
    path: /odd/{db}/{user-id}/{orderId}/{class}
    parameters:
      - {name: orderId, in: path, schema: {type: integer, minimum: 1}}
      - {name: request, in: query, schema: {type: array, items: {type: integer}}}
      - {name: size, in: query, schema: {enum: [1, 2], default: 1}}
      - {name: where, in: query, schema: {$ref: "#/schemas/Twig"}}
      - {name: code, in: query, schema: {type: string, pattern: "^(?!x)"}}
      - {name: X-Trace_Id, in: header, required: true}
      - {name: theme, in: cookie, schema: {type: string, default: dark}}
    responses: {200: {type: array}}
  - method: POST
    path: /upload
    request:
      type: object
      required: [file]
      properties:
        file: {type: string, format: binary}
        moreFiles: {type: array, items: {type: string, format: binary}}
        pageCount: {type: integer}
    requestDetails: {mediaType: multipart/form-data}
    responses: {200: {type: string}, 303: }
    responseDetails: {200: {mediaType: text/csv}}
  - method: POST
    path: /form
    request: {type: object}
    requestDetails: {mediaType: application/x-www-form-urlencoded}
    responses: {302: }
  - method: PUT
    path: /text/{wildcard}
    request: {type: string}
    requestDetails: {mediaType: text/plain}
    responses: {200: {type: string}}
    responseDetails: {200: {mediaType: text/html}}
  - method: PUT
    path: /xml
    request: {$ref: "#/schemas/Twig"}
    requestDetails: {mediaType: application/xml}
    responses: {204: }
  - method: POST
    path: /teams
    request: {$ref: "#/schemas/Team"}
    responses: {200: {$ref: "#/schemas/Team"}, 201: {type: object}}
  - method: PATCH
    path: /teams/{registry}
    request: {$ref: "#/schemas/Team"}
    requestDetails: {required: false}
    responses: {200: {type: object}}
  - method: GET
    path: /teams
    parameters: [{name: open, in: query, schema: {type: boolean}}]
    responses: {200: {type: array, items: {$ref: "#/schemas/Team"}}}
  - method: DELETE
    path: /teams
    guards: [{name: Guard, auth: required, roles: [boss], scopes: [write]}]
    responses: {200: {type: object}}
operations:
  - {id: "operation:convert.js:list", parameters: [db, len], rule: "type: ignore \"\"\" \\"}
