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
  /teams:
    post:
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/Team"}}
          application/x-www-form-urlencoded: {schema: {properties: {title: {}}}}
          multipart/form-data: {schema: {properties: {logo: {}}}}
      responses:
        201: {description: made, content: {application/json: {schema: {$ref: "#/components/schemas/Team"}}}}
        4XX: {description: declined, content: {application/json: {schema: {properties: {reason: {}}}}}}
  /broken:
    get:
      responses:
        200: {description: flawed, content: {application/json: {schema: {$ref: "#/components/schemas/Gone"}}}}
components:
  schemas:
    Team:
      allOf:
        - properties: {private: {type: boolean}, email: {type: string}}
        - properties:
            members: {type: array, items: {$ref: "#/components/schemas/User"}}
            labels: {properties: {colour: {}}, additionalProperties: true}
    User:
      type: object
      required: [id]
      properties:
        id: {type: integer}
        zip: {type: string}
        tags: {type: array, items: {type: string}}
