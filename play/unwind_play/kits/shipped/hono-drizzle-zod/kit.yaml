name: hono-drizzle-zod
version: 1.0.0
description: TypeScript on Node 20, with Hono, Drizzle and Zod
spec: ">=1.0 <2"
stack: hono
blueprint: service

profile:
  language: typescript
  runtime: node
  framework: hono
  orm: drizzle
  validation: zod
  testing: vitest
  db: sqlite

conventions:
  naming:
    files: kebab # or snake, camel, pascal
  # Each is somewhere under src/.
  layout:
    routes: src/routes/{name}.ts
    schemas: src/schemas/{name}.ts
    repositories: src/repositories/{name}.ts
    services: src/services/{name}.ts
    guards: src/guards/{name}.ts
  port: 3000
  errors:
    validationStatus: 422
    conflictStatus: 409
    schema:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message, details]
          properties:
            code: { type: string }
            message: { type: string }
            details: {}
  # The packages of package.json. Those of one database are left out for the other.
  dependencies:
    "@hono/node-server": 2.1.13
    "@hono/zod-openapi": 1.6.3
    "@libsql/client": 0.18.0
    drizzle-orm: 0.45.4
    hono: 4.13.28
    tsx: 4.23.16
    zod: 4.6.7
  devDependencies:
    "@types/node": 20.19.43
    ajv: 8.21.0
    drizzle-kit: 0.31.11
    fast-check: 4.11.1
    prettier: 3.10.3
    typescript: 7.1.2
    vitest: 4.1.12

# drizzle    the column, with $name, $length and $values
# sql        its type, exactly as drizzle-kit spells it
# sized      both of these for a column with a greatest length
# counter    both of these for a key that counts up
# zod        the schema of such a value in a request or a response
# convert    the function of src/convert.ts that makes such a value
# rescansAs  the other types that a scan may report for the column
typeMap:
  string:
    drizzle: text($name)
    sql: text
    sized: &sized { drizzle: "text($name, { length: $length })", sql: text($length) }
    zod: z.string()
    convert: toText
    rescansAs: [text]
  text: { drizzle: text($name), sql: text, sized: *sized, convert: toText }
  integer: { drizzle: integer($name), sql: integer, zod: z.number().int(), convert: toInteger }
  bigint: { drizzle: integer($name), sql: integer, convert: toInteger, rescansAs: [integer] }
  float: { drizzle: real($name), sql: real, zod: z.number(), convert: toNumber }
  decimal: { drizzle: numeric($name), sql: numeric, convert: toText }
  boolean:
    drizzle: 'integer($name, { mode: "boolean" })'
    sql: integer
    zod: z.boolean()
    convert: toBoolean
  date: { drizzle: text($name), sql: text, zod: z.iso.date(), convert: toDay, rescansAs: [text] }
  time: { drizzle: text($name), sql: text, zod: z.iso.time(), convert: toText, rescansAs: [text] }
  datetime:
    drizzle: 'integer($name, { mode: "timestamp_ms" })'
    sql: integer
    zod: "z.iso.datetime({ offset: true, local: true })"
    convert: toDate
  duration: { drizzle: text($name), sql: text, zod: z.iso.duration(), convert: toText, rescansAs: [text] }
  uuid: { drizzle: text($name), sql: text, zod: z.guid(), convert: toText, rescansAs: [text] }
  objectid: { drizzle: text($name), sql: text, convert: toText, rescansAs: [text] }
  json: { drizzle: 'text($name, { mode: "json" }).$type<any>()', sql: text }
  binary: { drizzle: 'blob($name, { mode: "buffer" })', sql: blob, zod: z.file(), convert: toBytes }
  enum: { drizzle: "text($name, { enum: $values })", sql: text, rescansAs: [integer] }
  unknown: { drizzle: 'text($name, { mode: "json" }).$type<any>()', sql: text, rescansAs: [json] }
  # SQLite keeps a list of any type as JSON. Without this entry, a list is an array of its type.
  list: { drizzle: 'text($name, { mode: "json" }).$type<any[]>()', sql: text, rescansAs: [json] }

commands:
  setup: [npm, install]
  check: [npm, run, --silent, check]
  format: [npm, run, --silent, format]
  migrate: [npm, run, --silent, migrate]
  start: [npm, start, --silent]
  test: [npm, test, --silent]
  test-contracts: [npm, test, --silent, --, tests/suites/contracts]

profiles:
  postgres:
    db: postgres
    conventions:
      dependencies: { "@libsql/client": null, pg: 8.23.1 }
      devDependencies: { "@types/pg": 8.23.1 }
    typeMap:
      string:
        drizzle: varchar($name)
        sql: varchar
        sized: &varchar { drizzle: "varchar($name, { length: $length })", sql: varchar($length) }
        rescansAs: []
      text: { sized: *varchar, rescansAs: [string] }
      integer:
        counter: { drizzle: serial($name), sql: serial }
      bigint:
        drizzle: 'bigint($name, { mode: "number" })'
        sql: bigint
        counter: { drizzle: 'bigserial($name, { mode: "number" })', sql: bigserial }
        rescansAs: []
      float: { drizzle: doublePrecision($name), sql: double precision }
      boolean: { drizzle: boolean($name), sql: boolean }
      date: { drizzle: date($name), sql: date, rescansAs: [] }
      time: { drizzle: time($name), sql: time, rescansAs: [] }
      datetime: { drizzle: "timestamp($name, { withTimezone: true })", sql: timestamp with time zone }
      duration: { drizzle: interval($name), sql: interval, rescansAs: [] }
      uuid: { drizzle: uuid($name), sql: uuid, rescansAs: [] }
      json: { drizzle: jsonb($name).$type<any>(), sql: jsonb }
      binary: { drizzle: bytea($name), sql: bytea }
      unknown: { drizzle: jsonb($name).$type<any>(), sql: jsonb }
      list: null
