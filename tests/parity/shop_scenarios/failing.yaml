# Each starts at a guarded route, so that it is pending in a fresh service.
- id: scenario:wrong-status
  given: {auth: customer}
  when: {http: {path: /api/orders}}
  then: {status: 4XX}
- id: scenario:further-key
  given: {auth: admin}
  when: {http: {method: POST, path: /api/products, json: {name: "${env.SHOP_ADMIN}", priceCents: 1}}}
  then: {json: {id: "${any.id}", priceCents: 1}, exact: true}
- id: scenario:nothing-to-capture
  given: {auth: customer}
  steps:
    - when: {http: {path: /api/orders}}
      then: {status: 200}
      capture: {id: $.length}
- id: scenario:wrong-count
  given: {auth: customer}
  when: {http: {path: /api/orders}}
  then: {db: {orders: {count: +1}}}
- id: scenario:unset
  given: {auth: ghost}
  when: {http: {path: /api/orders}}
  then: {status: 401}
