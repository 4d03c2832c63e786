# The shop in a browser. It needs Node 20, and chromium on the PATH. From the checkout's root:
#
#   (cd stepsdk/javascript && npm ci && npm pack --pack-destination ../../teams/web)
#   (cd teams/web && npm install --no-save ./stepmesh-cucumber-js-*.tgz)
#   go run ./coordinator/cmd/stepmesh run --config examples/browser/stepmesh.yaml
#
# Add --use storefront=faulty for a failure with a screenshot and a Playwright trace.
paths: [features]

services:
  orders: {command: go run ./teams/orders, dir: ../..}
  inventory: {command: go run ./teams/inventory, dir: ../..}
  finance: {command: go run ./teams/finance, dir: ../..}
  storefront:
    command: go run ./teams/storefront
    dir: ../..
    needs: [orders]
    ways:
      faulty: {env: {STOREFRONT_FAULT: "yes"}}
  web:
    command: npx --no stepmesh-cucumber-js web
    dir: ../../teams/web
