version: v2
plugins:
  - local: protoc-gen-go
    out: proto
    opt: paths=source_relative
  - local: protoc-gen-go-grpc
    out: proto
    opt: paths=source_relative
    types: [stepmesh.step.v1]
  - local: protoc-gen-connect-go
    out: proto
    opt: [paths=source_relative, simple]
    types: [stepmesh.api.v1]
