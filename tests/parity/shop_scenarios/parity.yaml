identities:
  admin: {bearer: "${env.SHOP_ADMIN}"}
  customer: {bearer: customer}
  ghost: {bearer: "${env.SHOP_NEVER_SET}"}
  member:
    values: {name: "m-${unique}"}
    steps:
      - when: {http: {method: POST, path: /probe/enter, query: {name: "${name}"}}}
        capture: {sid: cookie.sid}
