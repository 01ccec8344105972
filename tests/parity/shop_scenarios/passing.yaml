- id: scenario:health
  when: {http: {path: /health}}
  then: {status: 200, json: {status: ok}, exact: true, headers: {Content-Type: application/json}}
- id: scenario:stranger
  when: {http: {path: /api/orders}}
  then: {status: 401, json: {error: Sign in as customer}}
- id: scenario:pay
  given: {auth: customer}
  steps:
    - as: admin
      when: {http: {method: POST, path: /api/products, json: {name: "tea-${unique}", priceCents: 450}}}
      capture: {product: $.id}
    - when: {http: {method: POST, path: /api/orders, json: {productId: "${product}"}}}
      capture: {order: $.id}
    - when: {http: {method: POST, path: "/api/orders/${order}/pay", json: {method: card}}}
      then: {status: 200, json: {id: "${order}", status: paid}}
    - when: {http: {method: POST, path: "/api/orders/${order}/pay", json: {method: cash}}}
      then: {status: 400}
- id: scenario:rows
  given:
    auth: customer
    db:
      products:
        - {id: 500, name: first, priceCents: 1}
        - {$as: cup, name: 100, priceCents: 3}
        - {id: 500, name: "Tea'); --", priceCents: 2}
  steps:
    - when: {http: {method: POST, path: /api/orders, json: {productId: "${cup.id}"}}}
      capture: {id: $.id}
      then:
        json: {productId: 501}
        db:
          Orders: [{count: +1}, {where: {id: "${id}"}, count: +1, rows: [{productId: "${cup.id}"}]}]
          products: {count: +0}
    - then: {db: {products: {rows: [{name: "Tea'); --", price_cents: 2}, {name: "100"}]}}}
- id: scenario:cookies
  given: {auth: member}
  steps:
    - when: {http: {path: /probe/echo, headers: {cookie: "own=${unique}"}}}
      then: {json: {cookie: "sid=${member.sid}; own=${unique}"}}
    - as: anonymous
      when: {http: {path: /probe/echo}}
      then: {json: {cookie: null}}
    - when: {http: {method: POST, path: /probe/enter, query: {name: other}, follow: true}}
      then: {status: 200, json: {cookie: sid=other}}
    - when: {http: {method: POST, path: "/probe/enter?name="}}
      then: {status: 303, headers: {location: /probe/echo}}
      capture: {next: header.Location}
    - when: {http: {path: "${next}"}}
      then: {json: {cookie: null}}
- id: scenario:bodies
  given: {values: {list: [1, {a: b}]}}
  steps:
    - when: {http: {method: POST, path: "/probe/echo?a=1", query: {b: [true, x y]}, form: {c: [1, é]}}}
      then: {json: {query: a=1&b=true&b=x+y, body: c=1&c=%C3%A9}}
      capture: {whole: $}
    - when: {http: {method: POST, path: /probe/echo, text: "${list}.", basic: {user: "${unique}", password: "${$}x${unique}"}}}
      then: {json: {body: '[1, {"a": "b"}].', authorization: "Basic ${any.token}"}}
    - when: {http: {method: POST, path: /probe/echo, files: {up: {text: leaves}}}}
      then: {text: '${any}filename=${any}text/plain${any}leaves${any}'}
