# The shop, with teams in other languages. From the checkout's root:
#
#   pip install ./stepsdk/python
#   mvn -f stepsdk/java install -DskipTests && mvn -f teams/shipping package
#   go run ./coordinator/cmd/stepmesh run --config examples/polyglot/stepmesh.yaml
paths: [features]

services:
  orders: {command: go run ./teams/orders, dir: ../..}
  returns: {command: go run ./teams/returns, dir: ../..}
  inventory: {command: go run ./teams/inventory, dir: ../..}
  finance: {command: go run ./teams/finance, dir: ../..}
  loyalty:
    command: stepmesh-behave loyalty teams/loyalty --contact loyalty@shop.example
    dir: ../..
  shipping:
    command: java -cp "teams/shipping/target/lib/*" io.github.stepmesh.Main --team shipping --glue com.example.shipping
    dir: ../..
