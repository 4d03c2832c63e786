listen: :8720
url: https://stepmesh.example
behind-proxy: true
database: postgres://stepmesh@postgres/stepmesh
nats: nats://nats
consul: consul:8500
time-zone: Europe/Amsterdam
retention: 90d

env: test
environments:
  acceptance:
    projects: [release]
