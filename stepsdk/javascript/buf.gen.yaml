version: v2
clean: true
inputs:
  - directory: ../..
    paths: [../../proto/stepmesh/step]
plugins:
  - local: protoc-gen-es
    out: src/generated
    opt: [target=ts, import_extension=js]
