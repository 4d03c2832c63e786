# yaml-language-server: $schema=../../editors/schemas/stepmesh-messaging.json
team: wallet

connections:
  api: {url: "http://127.0.0.1:${STEPMESH_PORT_APP}", openapi: openapi.yaml}
  mail: {url: "http://127.0.0.1:${STEPMESH_PORT_MAIL}/api/v1"}
  db: {sql: "postgres://wallet@127.0.0.1:${STEPMESH_PORT_DATABASE}/postgres"}
  bus: {nats: "nats://127.0.0.1:${STEPMESH_PORT_EVENTS}"}

steps:
  "{who:word} signs up":
    - call: api signUp
      json: {email: "${new.word.<who>}@example.com", password: "${new.uuid.<who>}"}
      expect: {status: 201}
      keep: {customer.<who>: $.id, email.<who>: $.email}
      undo:
        - call: api DELETE /customers/${session.customer.<who>}
          auth: {bearer: "${STAFF_TOKEN}"}
        - call: mail DELETE /search?query=to:${session.email.<who>}

  "{who:word} has the mail {subject:string}":
    - call: mail GET /search?query=to:${session.email.<who>}
      expect: {json: {messages: [{Subject: <subject>}]}}
      keep: {mail.<who>: "$.messages[0].ID"}

  "{who:word} follows the link in it":
    # The link works once, though it is a GET.
    repeatable: false
    actions:
      - call: mail GET /message/${session.mail.<who>}
        keep: {link.<who>: {from: $.Text, regex: 'http://\S+', secret: true}}
      - call: api GET ${session.link.<who>}

  "{who:word} signs in":
    - call: api signIn
      as: <who>
      form: {email: "${session.email.<who>}", password: "${new.uuid.<who>}"}
      expect: {status: 303, headers: {Location: /account}}

  "{who:word} pays {amount:float} euros to the shop":
    - call: api pay
      as: <who>
      json: {payee: shop@example.com, amount: <amount>}
      keep: {payment: $.id}

  "{who:word} sends {amount:float} euros to {friend:word}":
    - call: api pay
      as: <who>
      json: {payee: "${session.email.<friend>}", amount: <amount>}
      keep: {payment: $.id}

  "one payment of {amount:float} euros is announced":
    - receive: bus payments.accepted
      where: {json: {id: "${session.payment}"}}
      count: 1
      during: 500ms
      expect: {json: {amount: <amount>}}

  "the books have {amount:float} euros from {who:word}":
    - query: db SELECT amount FROM payments WHERE payer = ${session.customer.<who>}
      expect: {rows: [{amount: <amount>}]}

  "the payment is {state:word}":
    - query: db SELECT state FROM payments WHERE id = ${session.payment}
      expect: {rows: [{state: <state>}]}

  "{who:word} sees a balance of {amount:float} euros":
    - call: api getAccount
      as: <who>
      expect: {json: {email: "${session.email.<who>}", balance: <amount>}}

  "the wallet has no customer, session, payment or mail":
    - query: db SELECT (SELECT count(*) FROM customers) AS customers, (SELECT count(*) FROM sessions) AS sessions, (SELECT count(*) FROM payments) AS payments
      expect: {rows: [{customers: 0, sessions: 0, payments: 0}]}
    - call: mail GET /messages
      expect: {json: {total: 0}}
