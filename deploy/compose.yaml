# Three coordinators with PostgreSQL, a NATS cluster, Consul, Jaeger and the shop.
#
#   deploy/prepare
#   docker compose --file deploy/compose.yaml up --build
#
# The coordinators are at https://localhost:8721 to 8723, and Jaeger at http://localhost:16686.
name: stepmesh

x-coordinator: &coordinator
  build: {context: .., dockerfile: deploy/Dockerfile, target: stepmesh}
  command:
    - serve
    - --listen=:8720
    - --url=https://localhost:8721
    - --tls-cert=/run/secrets/coordinator.pem
    - --tls-key=/run/secrets/coordinator.key
  # Only their owner can read the keys.
  user: ${OWNER:?run deploy/prepare first}
  environment:
    STEPMESH_DATABASE: postgres://stepmesh@postgres/stepmesh
    PGPASSWORD: ${POSTGRES_PASSWORD:?run deploy/prepare first}
    STEPMESH_NATS: nats://nats-1,nats://nats-2,nats://nats-3
    STEPMESH_KEY: ${STEPMESH_KEY:?run deploy/prepare first}
    STEPMESH_TLS_CA: /run/secrets/server-ca.pem
    STEPMESH_CLIENT_CERT: /run/secrets/caller.pem
    STEPMESH_CLIENT_KEY: /run/secrets/caller.key
    CONSUL_HTTP_ADDR: consul:8500
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: http://jaeger:4318/v1/traces
  volumes:
    - ./shop.yaml:/data/stepmesh.yaml:ro
    - ../teams/finance/accounts.csv:/data/accounts.csv:ro
  secrets: [coordinator.pem, coordinator.key, server-ca.pem, caller.pem, caller.key]
  depends_on:
    postgres: {condition: service_healthy}
    consul: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 30s

x-nats: &nats
  image: nats:2.15
  restart: unless-stopped

x-team: &team
  build: {context: .., dockerfile: deploy/shop.Dockerfile}
  user: ${OWNER:?run deploy/prepare first}
  secrets: [shop.pem, shop.key, caller-ca.pem]
  depends_on:
    consul: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 90s

x-team-environment: &team-environment
  STEPMESH_REGISTER: default
  STEPMESH_TLS_CERT: /run/secrets/shop.pem
  STEPMESH_TLS_KEY: /run/secrets/shop.key
  STEPMESH_TLS_CLIENT_CA: /run/secrets/caller-ca.pem
  CONSUL_HTTP_ADDR: consul:8500
  # For "stepmesh trace" to see these spans too, put a collector here that also sends them to a coordinator.
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: http://jaeger:4318/v1/traces

services:
  coordinator-1: {<<: *coordinator, ports: ["127.0.0.1:8721:8720"]}
  coordinator-2: {<<: *coordinator, ports: ["127.0.0.1:8722:8720"]}
  coordinator-3: {<<: *coordinator, ports: ["127.0.0.1:8723:8720"]}

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: stepmesh
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/prepare first}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: {test: [CMD, pg_isready, --host, 127.0.0.1], interval: 2s, retries: 30}
    restart: unless-stopped

  # NATS keeps nothing that the record does not have, so it needs no volume.
  nats-1:
    <<: *nats
    command: --name nats-1 --jetstream --cluster_name stepmesh --cluster nats://0.0.0.0:6222 --routes nats://nats-2:6222,nats://nats-3:6222
  nats-2:
    <<: *nats
    command: --name nats-2 --jetstream --cluster_name stepmesh --cluster nats://0.0.0.0:6222 --routes nats://nats-1:6222,nats://nats-3:6222
  nats-3:
    <<: *nats
    command: --name nats-3 --jetstream --cluster_name stepmesh --cluster nats://0.0.0.0:6222 --routes nats://nats-1:6222,nats://nats-2:6222

  consul:
    image: hashicorp/consul:1.21
    command: agent -server -bootstrap -node consul -client 0.0.0.0
    # By default a server that has been off for a week refuses to start. This one has no peers to fall behind.
    environment: {CONSUL_LOCAL_CONFIG: '{"server_rejoin_age_max": "876000h"}'}
    volumes: ["consul:/consul/data"]
    healthcheck: {test: [CMD, consul, catalog, services], interval: 2s, retries: 30}
    restart: unless-stopped

  jaeger:
    image: jaegertracing/all-in-one:1.75.0
    ports: ["127.0.0.1:16686:16686"]

  # The shop's components call each other on loopback, so its four processes share one network.
  orders:
    <<: *team
    command: [orders]
    networks: {default: {aliases: [shop]}}
    environment: {<<: *team-environment, STEPMESH_LISTEN: ":7001", STEPMESH_ADVERTISE: "shop:7001"}
  returns:
    <<: *team
    command: [returns]
    network_mode: service:orders
    environment: {<<: *team-environment, STEPMESH_LISTEN: ":7002", STEPMESH_ADVERTISE: "shop:7002"}
  inventory:
    <<: *team
    command: [inventory]
    network_mode: service:orders
    environment: {<<: *team-environment, STEPMESH_LISTEN: ":7003", STEPMESH_ADVERTISE: "shop:7003"}
  finance:
    <<: *team
    command: [finance]
    network_mode: service:orders
    environment: {<<: *team-environment, STEPMESH_LISTEN: ":7004", STEPMESH_ADVERTISE: "shop:7004"}

volumes: {postgres: {}, consul: {}}

secrets:
  coordinator.pem: {file: secrets/coordinator.pem}
  coordinator.key: {file: secrets/coordinator.key}
  shop.pem: {file: secrets/shop.pem}
  shop.key: {file: secrets/shop.key}
  caller.pem: {file: secrets/caller.pem}
  caller.key: {file: secrets/caller.key}
  server-ca.pem: {file: secrets/server-ca.pem}
  caller-ca.pem: {file: secrets/caller-ca.pem}
