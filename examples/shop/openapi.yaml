openapi: 3.1.0
info:
  title: Shop
  version: 1.0.0
servers:
  - url: http://127.0.0.1:3000/api
paths:
  /products:
    get:
      summary: List the products
      responses:
        "200":
          description: All products
    post:
      summary: Add a product
      responses:
        "201":
          description: The new product
  /products/{productId}:
    parameters:
      - $ref: "#/components/parameters/ProductId"
    get:
      summary: Show a product
      responses:
        "200":
          description: The product
        "404":
          description: No such product
  /orders:
    get:
      summary: List the orders
      responses:
        "200":
          description: All orders
    post:
      summary: Place an order
      responses:
        "201":
          description: The new order
  /orders/{id}:
    parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
    get:
      summary: Show an order
      responses:
        "200":
          description: The order
        "404":
          description: No such order
    delete:
      summary: Cancel an order that is still pending
      responses:
        "204":
          description: The order is gone

components:
  parameters:
    ProductId:
      name: productId
      in: path
      required: true
      schema:
        type: integer
