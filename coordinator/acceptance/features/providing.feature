Feature: Only the services that a scenario needs, in as many copies as asked for

  Background:
    Given the file stepmesh.yaml:
      """
      linger: 1s
      services:
        alpha:
          command: test -e db.ready && echo "flag $FLAG, branch $STEPMESH_PARAM_BRANCH, database at ${STEPMESH_PORT_DB:?}" >> told && exec probe
          env: {PROBE_TEAM: alpha, PROBE_RUN_HOOKS: passing}
          needs: db
          ways:
            mock: {command: exec probe, needs: []}
        beta:
          command: exec probe
          env: {PROBE_TEAM: beta}
        db:
          steps: false
          command: (sleep 0.3; touch db.ready) &
          ready: test -e db.ready
          stop: rm db.ready
        cache:
          steps: false
          command: exec sleep 1000
      """

  Scenario: Owners, tags and needs decide what starts
    Given the variable FLAG is "on"
    And the scenario:
      """
      Given alpha books one
      """
    When I run `stepmesh run`
    Then the diagnostics have "Starting alpha, beta, db…"
    When I run `stepmesh run --set branch=v7`
    Then the exit status is 0
    And the diagnostics have "Starting alpha, db…"
    And the file told has "flag on, branch v7, database at 1"
    And there is no file db.ready
    When I run `stepmesh run --use alpha=mock`
    Then the diagnostics have "Starting alpha (mock)…"
    Given the scenario tagged @needs:cache:
      """
      Given beta books two
      """
    When I run `stepmesh run --dry-run`
    Then the diagnostics have "A run would start: beta, cache"

  Scenario: A service has several ports, and its env names them
    Given the file stepmesh.yaml:
      """
      services:
        alpha:
          command: test "$SERVERS" = "$(cat mail.ports)" && echo "$PASSWORD" > told && exec probe
          env: {PROBE_TEAM: alpha, SERVERS: "$STEPMESH_PORT_MAIL ${STEPMESH_PORT_MAIL_SMTP}", PASSWORD: pa$$w0rd$x}
          needs: mail
          ways:
            alone: {needs: []}
        mail:
          steps: false
          ports: [smtp]
          command: test "$STEPMESH_PORT" -ne "$STEPMESH_PORT_MAIL_SMTP" && echo $STEPMESH_PORT $STEPMESH_PORT_MAIL_SMTP > mail.ports && exec sleep 1000
          ready: test -s mail.ports
      """
    And the scenario:
      """
      Given alpha books one
      """
    When I run `stepmesh run`
    Then the exit status is 0
    And the file told has "pa$$w0rd$x"
    When I run `stepmesh run --use alpha=alone`
    Then the exit status is 2
    And the diagnostics have "service alpha: SERVERS in its env uses STEPMESH_PORT_MAIL, which is not set"

  Scenario: A manifest that is out of date never makes a step undefined
    Given the file stepmesh.yaml:
      """
      services:
        alpha: {command: probe, env: {PROBE_TEAM: alpha}, manifest: alpha.json}
      """
    And the file alpha.json:
      """
      {"team": "alpha"}
      """
    And the scenario:
      """
      Given alpha books one
      """
    When I run `stepmesh run`
    Then the exit status is 0
    And the diagnostics have "the steps of alpha have changed; 'stepmesh manifests' updates"

  Scenario Outline: Slips are named
    Given the scenario tagged <tag>:
      """
      Given <step>
      """
    When I run `stepmesh run <flags>`
    Then the exit status is 2
    And the diagnostics have "<message>"

    Examples:
      | tag         | step                 | flags                          | message                                      |
      | @needs:cach | beta fails           |                                | there is no service "cach"; the nearest is   |
      | @a          | Stepmesh kills betta |                                | there is no service "betta"                  |
      | @a          | beta fails           | --use alpha=fake               | service alpha has no way "fake"; it has: mock |
      | @a          | beta fails           | --no-services --environments 2 | there can be no second copy                  |

  Scenario: An inventory-only scenario starts no finance service
    Given the shop's files
    And the scenario:
      """
      Given the warehouse holds 3 pairs in size 39
      """
    When I run `stepmesh run features/a.feature`
    Then the exit status is 0
    And the diagnostics have "Starting inventory…"
    And the diagnostics lack "finance"

  Scenario: The shop's manifest files are current, and a failed step has the services' lines
    Given the shop's files
    When I run `stepmesh run --tags @faulty`
    Then the diagnostics lack "have changed"
    And the output has "[inventory] "
    And the output has "choosing a bin"

  Scenario: Each copy has its own hooks, and a scenario stays with its copy
    Given the file features/two.feature:
      """
      Feature: Two
        Scenario Outline: Each
          Given alpha books <n>
          Then after 1 second alpha books <n>-again

          Examples:
            | n |
            | a |
            | b |
      """
    When I run `stepmesh run --use alpha=mock --environments 2 --format junit:junit.xml`
    Then the exit status is 0
    And the output has "(copy 2)"
    And the file junit.xml has "tests="2""
    And "alpha books a" and "alpha books a-again" were done by one process
    And "alpha books b" and "alpha books b-again" were done by one process
    And "alpha books a" and "alpha books b" were done by two processes

  Scenario: After a failure it is kept, with the way in
    Given the scenario:
      """
      Given beta books one
      And beta fails
      """
    When I run `stepmesh run --keep 1h`
    Then the diagnostics have "To use it: stepmesh run --env default --no-services --team 127.0.0.1:"
    When 1500 ms pass
    And I run `stepmesh env`
    Then the output has "(environment default, run 1) is kept until"
    And the process that beta books one still runs
    When I run `stepmesh env remove --all`
    Then the process that beta books one ends

  Scenario: A down command that fails is not forgotten
    Given the file stepmesh.yaml:
      """
      up: echo nonsense >> $STEPMESH_OUTPUT
      down: test -e allowed || { echo the cloud says no; exit 1; }
      """
    And the scenario:
      """
      Given beta books one
      """
    When I run `stepmesh run`
    Then the diagnostics have "is none of team=HOST:PORT"
    And the diagnostics have "the cloud says no"
    When I run `stepmesh env`
    Then the output has "could not be taken down"
    When I run `sh -c 'touch allowed; stepmesh env remove --all && stepmesh env'`
    Then the diagnostics have "No copy of an environment is up."

  Scenario: Finance dies before its batch, and the refund is paid once
    Given the shop's files
    When I run `stepmesh run <examples>/outage.feature`
    Then the exit status is 0

  Scenario: What a scenario has done to a service is undone, also after a crash
    Given the file stepmesh.yaml:
      """
      team-wait: 20s
      services:
        beta: {command: exec probe, env: {PROBE_TEAM: beta}}
      """
    And the file features/faults.feature:
      """
      Feature: Faults
        Scenario: Stopped
          Given beta books first
          And Stepmesh stops beta
          And after 2 seconds Stepmesh restarts beta
          And beta books second
          And Stepmesh pauses beta
        Scenario: Next
          Given beta books third
      """
    When I start `stepmesh run --parallel 2`
    And it says "waits until"
    Then the process that beta books first ends
    When I kill it
    And I run `stepmesh resume`
    Then the exit status is 0
    And the ledger ends with "beta books third"
    And "beta books second" and "beta books third" were done by one process
