# yaml-language-server: $schema=../../editors/schemas/stepmesh.json
#
# A wallet, tested with no step code: all its steps are in steps.yaml.
# It needs PostgreSQL, nats-server and mailpit on the PATH. From the checkout's root:
#
#   source .ci/tools
#   go run ./coordinator/cmd/stepmesh run --config examples/wallet/stepmesh.yaml
#
# With "--use app=double-event", or another of its ways, the app misbehaves.
paths: [features/wallet.feature, features/clean.feature]
parallel: 20

services:
  wallet:
    command: go run ../../stepsdk/cmd/stepmesh-messaging steps.yaml
    needs: [app, database, events, mail]
    env: {STAFF_TOKEN: only-for-this-example}
  app:
    steps: false
    command: go run ./app
    needs: [database, events, mail]
    ready: http://127.0.0.1:$STEPMESH_PORT/ready
    env:
      WALLET_LISTEN: 127.0.0.1:$STEPMESH_PORT
      WALLET_DATABASE: postgres://wallet@127.0.0.1:$STEPMESH_PORT_DATABASE/postgres
      WALLET_NATS: nats://127.0.0.1:$STEPMESH_PORT_EVENTS
      WALLET_SMTP: 127.0.0.1:$STEPMESH_PORT_MAIL_SMTP
      WALLET_STAFF_TOKEN: only-for-this-example
    ways:
      wrong-link: {env: {WALLET_FAULT: wrong-link}}
      undescribed-reply: {env: {WALLET_FAULT: undescribed-reply}}
      double-event: {env: {WALLET_FAULT: double-event}}
      lost-cents: {env: {WALLET_FAULT: lost-cents}}
      no-batch: {env: {WALLET_FAULT: no-batch}}
      payments-stay: {env: {WALLET_FAULT: payments-stay}}
  database:
    steps: false
    command: ./database
    ready: pg_isready -h 127.0.0.1 -p "$STEPMESH_PORT"
  events:
    steps: false
    ports: [monitor]
    command: nats-server --addr 127.0.0.1 --port "$STEPMESH_PORT" --http_port "$STEPMESH_PORT_EVENTS_MONITOR"
    ready: http://127.0.0.1:$STEPMESH_PORT_EVENTS_MONITOR/healthz
  mail:
    steps: false
    ports: [smtp]
    command: mailpit --disable-version-check --smtp-disable-rdns
    ready: http://127.0.0.1:$STEPMESH_PORT/readyz
    env:
      MP_UI_BIND_ADDR: 127.0.0.1:$STEPMESH_PORT
      MP_SMTP_BIND_ADDR: 127.0.0.1:$STEPMESH_PORT_MAIL_SMTP
      MP_DATABASE: $STEPMESH_STATE/mail.db
