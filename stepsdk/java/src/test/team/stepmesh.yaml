services:
  shop:
    command: java -cp "target/classes:target/test-classes:target/dependency/*" io.github.stepmesh.Main --team shop --glue shop
