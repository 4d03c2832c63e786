# The example shop. Every key is described in docs/reference.md.
paths: [features]
tags: not @overnight and not @faulty
first-project: shop

services:
  orders:
    command: go run ./teams/orders
  returns:
    command: go run ./teams/returns
  inventory:
    command: go run ./teams/inventory
  finance:
    command: go run ./teams/finance
