openapi: 3.0.3
paths:
  /users:
    get:
      operationId: listUsers
      parameters:
        - {name: state, in: query, required: true, schema: {type: string}}
        - {name: ids, in: query, explode: false, schema: {type: array}}
      responses:
        200: {description: all, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/User"}}}}}
    post:
      operationId: createUser
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}
      responses:
        201: {description: made}
  /users/{id}:
    get:
      operationId: getUser
      responses:
        200: {description: one, content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}
  /broken:
    get:
      responses:
        200: {description: flawed, content: {application/json: {schema: {$ref: "#/components/schemas/Gone"}}}}
components:
  schemas:
    User:
      type: object
      required: [id]
      properties:
        id: {type: integer}
        zip: {type: string}
        tags: {type: array, items: {type: string}}
