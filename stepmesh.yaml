# The example shop. Every key is described in docs/reference.md.
paths: [features]
tags: not @overnight and not @faulty and not @traced
# The components send their spans every 100 ms.
trace-quiet: 2s
first-project: shop

# A real calendar lists its holidays too.
calendar:
  working-days: monday-friday
  moments: {end-of-day: "18:00 Europe/Amsterdam"}

# Each finance service that a run starts opens these accounts in its own memory.
test-data:
  accounts: {file: teams/finance/accounts.csv, secret: [pin], per-copy: true}

services:
  orders:
    command: go run ./teams/orders
    manifest: teams/orders/manifest.json
  returns:
    command: go run ./teams/returns
    manifest: teams/returns/manifest.json
    ways:
      faulty: {env: {RETURNS_FAULT: "yes"}}
  inventory:
    command: go run ./teams/inventory
    manifest: teams/inventory/manifest.json
    ways:
      slow: {env: {SHOP_DELAY: 100ms}}
  finance:
    command: go run ./teams/finance
    manifest: teams/finance/manifest.json

environments:
  preview:
    up: examples/preview up
    down: examples/preview down
