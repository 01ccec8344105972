openapi: 3.1.0
info:
  title: Shop
  version: 1.0.0
servers:
  - url: http://127.0.0.1:3000/api
security:
  - bearer: []
paths:
  /products:
    get:
      summary: List the products
      security: []
      responses:
        "200":
          description: All products
    post:
      summary: Add a product
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewProduct"
      responses:
        "201":
          description: The new product
        "400":
          description: The body is invalid
  /products/{productId}:
    parameters:
      - $ref: "#/components/parameters/ProductId"
    get:
      summary: Show a product
      security: []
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
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewOrder"
      responses:
        "201":
          description: The new order
        "400":
          description: The body is invalid
        "422":
          description: No such product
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
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
  schemas:
    NewProduct:
      type: object
      required: [name, priceCents]
      properties:
        name:
          type: string
          minLength: 1
        priceCents:
          description: Free samples cost nothing
          type: integer
          minimum: 0
    NewOrder:
      type: object
      required: [productId]
      properties:
        productId:
          type: integer
        quantity:
          type: integer
          minimum: 1
          default: 1
