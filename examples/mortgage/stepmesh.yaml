# A mortgage hub, tested with diagrams. From the checkout's root:
#
#   go run ./coordinator/cmd/stepmesh run --config examples/mortgage/stepmesh.yaml
#
# With "--use hub=faulty" the hub mistranslates one word of version 1.
paths: [cases]
mappings: [v1, v2, rest]
parallel: 4
first-project: mortgages

services:
  hub:
    command: go run ./hub
    steps: false
    ready: http://127.0.0.1:$STEPMESH_PORT/ready
    ways:
      faulty: {env: {HUB_FAULT: "yes"}}
  mortgage-messages:
    command: go run ../../stepsdk/cmd/stepmesh-messaging mapping.yaml
    needs: [hub]
