version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        proto:
          files: ["${base-path}/proto/**"]
          deny:
            - {pkg: github.com/stepmesh/stepmesh/registry, desc: imports go from registry to proto}
            - {pkg: github.com/stepmesh/stepmesh/stepsdk, desc: imports go from stepsdk to proto}
            - {pkg: github.com/stepmesh/stepmesh/coordinator, desc: imports go from coordinator to proto}
        registry:
          files: ["${base-path}/registry/**"]
          deny:
            - {pkg: github.com/stepmesh/stepmesh/stepsdk, desc: imports go from stepsdk to registry}
            - {pkg: github.com/stepmesh/stepmesh/coordinator, desc: imports go from coordinator to registry}
            - {pkg: github.com/stepmesh/stepmesh/teams, desc: nothing imports the teams}
        shared:
          files: ["${base-path}/internal/**"]
          deny:
            - {pkg: github.com/stepmesh/stepmesh/stepsdk, desc: "both sides import it, so it imports neither"}
            - {pkg: github.com/stepmesh/stepmesh/coordinator, desc: "both sides import it, so it imports neither"}
            - {pkg: github.com/stepmesh/stepmesh/teams, desc: nothing imports the teams}
        stepsdk:
          files: ["${base-path}/stepsdk/**"]
          deny:
            - {pkg: github.com/stepmesh/stepmesh/coordinator, desc: a team's build has no coordinator in it}
            - {pkg: github.com/stepmesh/stepmesh/teams, desc: nothing imports the teams}
        light:
          files: ["${base-path}/stepsdk/**", "!${base-path}/stepsdk/messaging/**"]
          deny:
            - {pkg: github.com/nats-io, desc: a team's build has no NATS in it}
            - {pkg: database/sql, desc: a team's build has no SQL in it}
        teams:
          files: ["${base-path}/teams/**"]
          deny:
            - {pkg: github.com/stepmesh/stepmesh/coordinator, desc: an example team uses only stepsdk}
            - {pkg: github.com/stepmesh/stepmesh/registry, desc: an example team uses only stepsdk}
            - {pkg: github.com/stepmesh/stepmesh/internal, desc: an example team uses only stepsdk}
            - {pkg: github.com/stepmesh/stepmesh/proto, desc: an example team uses only stepsdk}
        coordinator:
          files: ["${base-path}/coordinator/**"]
          deny:
            - {pkg: github.com/stepmesh/stepmesh/stepsdk, desc: the coordinator knows teams only by the protocol}
            - {pkg: github.com/stepmesh/stepmesh/teams, desc: nothing imports the teams}
        store:
          files: ["${base-path}/coordinator/internal/store/**"]
          deny:
            - {pkg: github.com/stepmesh/stepmesh/proto/stepmesh/api, desc: the store has its own types and keeps the API's messages as bytes}
        testbed:
          files: ["!$test"]
          deny:
            - {pkg: github.com/stepmesh/stepmesh/internal/testbed, desc: only tests use it}
        engine:
          files: ["${base-path}/coordinator/internal/engine/**", "!$test"]
          deny:
            - {pkg: os, desc: the engine does no I/O}
            - {pkg: net, desc: the engine does no I/O}
            - {pkg: sync, desc: the engine has no goroutine}
            - {pkg: context, desc: the engine has no goroutine}
            - {pkg: math/rand, desc: the engine has no randomness}
            - {pkg: crypto/rand, desc: the engine has no randomness}
    forbidigo:
      forbid:
        - {pattern: '^(time|timestamppb)\.(Now|Since|Until|After|Sleep)$', msg: the engine has no clock}
    gocritic:
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          failOn: all
          rules: "${base-path}/internal/lint/rules.go"
    gocognit:
      min-complexity: 25
  exclusions:
    presets: [std-error-handling, common-false-positives]
    rules:
      - path-except: coordinator/internal/engine/
        linters: [forbidigo]
      - {path: _test\.go, linters: [modernize], text: stringsbuilder}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/stepmesh/stepmesh]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
