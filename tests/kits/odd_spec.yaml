# What real Specs have only now and then, in one place.
services: [{name: odd, root: .}]
schemas:
  Tree:
    type: object
    required: [label]
    properties:
      label: {type: string, pattern: "^(?P<word>[a-z/]+)\\Z"}
      kind: {enum: [a-rather-long-kind-of-tree, another-rather-long-kind, a-third-long-kind, and-yet-a-fourth-kind]}
      children: {type: array, items: {$ref: "#/schemas/Tree"}, default: []}
      owner: {anyOf: [{$ref: "#/schemas/Keeper"}, {type: "null"}]}
      mystery: {}
  Keeper:
    type: object
    additionalProperties: false
    properties:
      "it's \"odd\" */": {type: [string, integer]}
      trees: {type: object, additionalProperties: {$ref: "#/schemas/Tree"}}
  Note:
    type: object
    required: [id, title]
    properties:
      id: {type: integer}
      title: {type: string}
      state: {enum: [draft, done]}
      price: {type: [number, "null"]}
      seen: {type: [string, "null"], format: date-time}
      tags: {type: [array, "null"], items: {type: string}}
entities:
  - table: notes
    fields:
      - {name: id, type: integer, pk: true}
      - {name: title, type: string, maxLength: 40, unique: true}
      - {name: state, type: "enum(draft, done)", default: draft}
      - {name: price, type: decimal, nullable: true, default: 1.5}
      - {name: seen, type: datetime, nullable: true}
      - {name: tags, type: "string[]", nullable: true}
      - {name: folderId, column: folder_id, type: ref(folders), keyType: uuid, nullable: true}
  - table: folders
    fields:
      - {name: id, type: uuid, pk: true}
      - {name: parent, type: ref(folders), keyType: uuid, nullable: true}
      - {name: cover, type: ref(notes), keyType: integer, nullable: true}
      - {name: class, column: "it's \"a\" class", type: text, default: "it's; --"}
      - {name: made, type: date, generated: now}
      - {name: changed, type: datetime, generated: updated}
      - {name: size, type: bigint, default: 0}
      - {name: share, type: float, default: 0.5}
      - {name: open, type: boolean, default: false}
      - {name: at, type: time, nullable: true}
      - {name: lasts, type: duration, nullable: true}
      - {name: icon, type: binary, nullable: true}
      - {name: settings, type: json, default: {it's: 1}}
      - {name: legacy, type: objectid, nullable: true}
      - {name: level, type: enum, values: [1, 2], default: 1}
      - {name: shape, type: unknown, nullable: true}
  - table: links
    uniques: [[target, label]]
    fields:
      - {name: source, type: ref(notes), keyType: integer, pk: true}
      - {name: target, type: ref(notes), keyType: integer, pk: true}
      - {name: label, type: string}
operations:
  - {id: "operation:rules.ts:weigh", parameters: [text, factor], rule: "Its length */ times the factor."}
  - {id: "operation:rules.ts:weighTwice", parameters: [text]}
endpoints:
  - {method: any, path: /hook, responses: {204: }}
  - {method: head, path: /hook/health, responses: {204: }}
  - {method: search, path: /trees/, request: {$ref: "#/schemas/Tree"}, responses: {200: {$ref: "#/schemas/Tree"}}}
  - method: get
    path: /pages/{name}.{format}
    responses: {200: {type: string}}
    responseDetails: {200: {mediaType: text/html}}
  - method: get
    path: /static/{wildcard}
    responses: {200: {type: string}}
    responseDetails: {200: {mediaType: text/plain}}
  - method: post
    path: /uploads
    requestDetails: {mediaType: multipart/form-data}
    request:
      type: object
      required: [file, copies]
      properties: {file: {type: string, format: binary}, copies: {type: integer}, public: {type: boolean}}
    responses: {201: {type: integer}}
  - method: get
    path: /notes
    parameters:
      - {name: state, in: query, schema: {type: string}}
      - {name: limit, in: query, schema: {type: integer, minimum: 1, default: 10}}
      - {name: ids, in: query, schema: {type: array, items: {type: integer}}}
      - {name: X-Verbose, in: header, schema: {type: boolean, default: false}}
      - {name: theme, in: cookie}
    responses: {200: {type: array, items: {$ref: "#/schemas/Note"}}}
  - method: put
    path: /notes/{title}
    guards: [{name: whoever, auth: optional, scopes: [write]}]
    request:
      type: object
      properties:
        state: {enum: [draft, done], default: draft}
        price: {type: number}
        seen: {type: string, format: date-time}
    responses: {200: {$ref: "#/schemas/Note"}, 409: }
