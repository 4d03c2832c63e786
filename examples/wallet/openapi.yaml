openapi: 3.1.0
info: {title: Wallet, version: "1"}
paths:
  /customers:
    post:
      operationId: signUp
      summary: Opens an account with 100 euros, and mails a link that confirms the address.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Credentials"}
      responses:
        "201":
          description: The new customer.
          content:
            application/json:
              schema:
                type: object
                required: [id, email]
                properties: {id: {type: integer}, email: {type: string}}
        default: {$ref: "#/components/responses/Refusal"}
  /customers/{id}:
    delete:
      operationId: removeCustomer
      security: [{staff: []}]
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      responses:
        "204": {description: "The customer is gone, with their sessions and payments."}
        default: {$ref: "#/components/responses/Refusal"}
  /confirm:
    get:
      operationId: confirm
      parameters: [{name: token, in: query, required: true, schema: {type: string}}]
      responses:
        "204": {description: The address is confirmed. A link works once.}
        default: {$ref: "#/components/responses/Refusal"}
  /sign-in:
    post:
      operationId: signIn
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {$ref: "#/components/schemas/Credentials"}
      responses:
        "303":
          description: Signed in.
          headers:
            Set-Cookie: {required: true, schema: {type: string}}
        default: {$ref: "#/components/responses/Refusal"}
  /account:
    get:
      operationId: getAccount
      security: [{customer: []}]
      responses:
        "200":
          description: The account of the customer who is signed in.
          content:
            application/json:
              schema:
                type: object
                required: [id, email, balance]
                properties: {id: {type: integer}, email: {type: string}, balance: {type: number, minimum: 0}}
        default: {$ref: "#/components/responses/Refusal"}
  /payments:
    post:
      operationId: pay
      security: [{customer: []}]
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Order"}
      responses:
        "202":
          description: The payment, which the next batch settles. It is also published on payments.accepted.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Order"
                  - required: [id, payer]
                    properties: {id: {type: integer}, payer: {type: integer}}
        default: {$ref: "#/components/responses/Refusal"}
components:
  schemas:
    Credentials:
      type: object
      required: [email, password]
      properties: {email: {type: string}, password: {type: string}}
    Order:
      type: object
      required: [payee, amount]
      properties: {payee: {type: string}, amount: {type: number, exclusiveMinimum: 0}}
  responses:
    Refusal:
      description: Why the request was refused.
      content:
        application/json:
          schema:
            type: object
            required: [reason]
            properties: {reason: {type: string}}
  securitySchemes:
    customer: {type: apiKey, in: cookie, name: session}
    staff: {type: http, scheme: bearer}
