Feature: Lending test data

  Background:
    Given the file accounts.csv:
      """
      name;number;country;pin
      DE1;007;DE;first-pin-4711
      NL1;008;NL;second-pin-4712
      """
    And the file stepmesh.yaml:
      """
      test-data:
        accounts: {file: accounts.csv, secret: [pin]}
      """
    And the file features/a.steps:
      """
      Step: {who:word} has an account in {country:word}
        Given Stepmesh lends <who> from accounts with:
          | country | <country> |
      """
    And team alpha runs

  Scenario: Every report names the row, and none has its secret
    Given the scenario:
      """
      Given debtor has an account in DE
      When alpha books ${session.debtor.number}
      Then alpha lists:
        | ${session.debtor.pin} |
      And alpha fails
      """
    When I run `stepmesh run --team <alpha> -f pretty -f junit:junit.xml -f json:out.json -f message:out.ndjson -f html:out.html -f markdown:out.md`
    Then the exit status is 1
    And the output has "debtor got row DE1 of accounts"
    And the ledger shows "alpha books 007"
    And the ledger shows "alpha lists [[first-pin-4711]]"
    And the file junit.xml has "debtor got row DE1 of accounts"
    And the file out.json has "debtor got row DE1 of accounts"
    And the file out.ndjson has "debtor got row DE1 of accounts"
    And the file out.html has "debtor got row DE1 of accounts"
    And the file out.md has "debtor got row DE1 of accounts"
    When I run `stepmesh data accounts`
    Then the output has "DE1 007 DE [hidden] - free"
    When I run `stepmesh data accounts --format json`
    Then the output has "007"
    And the output lacks "pin-47"
    When I run `rm accounts.csv ledger`
    And I run `stepmesh trace`
    Then the output has "debtor got row DE1 of accounts"
    And no file and no output has "first-pin-4711"

  Scenario: A row stays lent through a crash and an edit, and another run waits for it
    Given the file first.feature:
      """
      Feature: First
        Scenario: Holder
          Given debtor has an account in DE
          And alpha safely holds until paid
          And alpha books first-${session.debtor.number}
      """
    And the file second.feature:
      """
      Feature: Second
        Scenario: Blocked
          Given debtor has an account in DE
          And alpha books second-${session.debtor.number}
        Scenario: Free
          Given debtor has an account in NL
          And alpha books free
      """
    When I start `stepmesh run first.feature --team <alpha>`
    And the ledger comes to show "alpha holds paid"
    And I kill it
    And I run `sed -i s/DE1.007/de1\;009/ accounts.csv`
    And I run `stepmesh data accounts`
    Then the output has "de1 009 DE [hidden] ... lent to first.feature:2 of run 1"
    When I run `stepmesh data give-back accounts DE1`
    Then the exit status is 2
    And the diagnostics have "is lent to first.feature:2 of run 1"
    When I start `stepmesh run second.feature --team <alpha> --parallel 1`
    And it says "second.feature:2: waits for"
    And the ledger comes to show "alpha books free"
    And the gate paid opens
    And I run `stepmesh resume 1`
    And it ends
    Then the exit status is 0
    And the ledger books "alpha holds paid free first-007 second-009"

  Scenario: After an unknown outcome a row is out, until a person gives it back
    Given the scenario:
      """
      Given debtor has an account in DE
      When alpha holds until paid
      """
    When I start `stepmesh run --team <alpha>`
    And the ledger comes to show "alpha holds paid"
    And team alpha is killed and starts again
    And it ends
    And the gate paid opens
    And I run `stepmesh data`
    Then the output has "accounts 1 0 1"
    When I run `stepmesh data accounts`
    Then the output has "out after features/a.feature:3 of run 1: ...unknown"
    And the diagnostics have "stepmesh data give-back accounts ROW"
    When I run `stepmesh run --team <alpha> --team-wait 1s`
    Then the exit status is 1
    And the output has "DE1"
    And the ledger is:
      """
      alpha holds paid
      """
    When I run `stepmesh data give-back accounts DE2`
    Then the exit status is 2
    And the diagnostics have "the nearest is"
    When I run `stepmesh data give-back accounts de1`
    Then the diagnostics have "Row DE1 of accounts is free. It was out after"
    When I run `stepmesh run --team <alpha>`
    Then the exit status is 0

  Scenario: Runs share the rows, whatever teams they start
    Given the file stepmesh.yaml:
      """
      test-data:
        accounts: {file: accounts.csv, secret: [pin], single-use: true}
      services:
        beta:
          command: exec probe
          env: {PROBE_TEAM: beta}
          ways: {other: {env: {OTHER: "yes"}}}
      """
    And the scenario:
      """
      Given debtor has an account in DE
      When beta books ${session.debtor.number}
      """
    When I run `stepmesh run`
    Then the exit status is 0
    When I run `stepmesh run --use beta=other --team-wait 1s`
    Then the output has "DE1 is used up"
    When I run `stepmesh run --team <alpha> --team-wait 1s`
    Then the output has "DE1 is used up"
    And the ledger books "beta books 007"
    When I run `stepmesh data give-back accounts DE1`
    Then the diagnostics have "It was used up by features/a.feature:3 of run 1"
    When I run `stepmesh run`
    Then the exit status is 0

  Scenario: A set that is per copy is shared only by runs with teams that they have not started
    Given the file stepmesh.yaml:
      """
      test-data:
        accounts: {file: accounts.csv, secret: [pin], single-use: true, per-copy: true}
      services:
        beta: {command: exec probe, env: {PROBE_TEAM: beta}}
      """
    And the scenario:
      """
      Given debtor has an account in DE
      When beta holds until paid
      """
    When I start `stepmesh run`
    And the ledger comes to show "beta holds paid"
    And I run `stepmesh data accounts`
    Then the output has "lent to features/a.feature:3 of run 1, in its own copy"
    When the gate paid opens
    And it ends
    And I run `stepmesh data`
    Then the output has "accounts 2 0 0"
    When I run `stepmesh run --team <alpha>`
    And I run `stepmesh run --team <alpha> --team-wait 1s`
    Then the output has "DE1 is used up"
    When I run `stepmesh run`
    Then the exit status is 0

  @consul
  Scenario: A row that one record has left out is seen and given back from another
    Given Consul runs
    And the variable CONSUL_HTTP_ADDR is "<consul>"
    And team beta runs in environment default
    And the scenario:
      """
      Given debtor has an account in DE
      When beta holds until paid
      """
    When I start `stepmesh run`
    And the ledger comes to show "beta holds paid"
    And I run `stepmesh data accounts --data other`
    Then the output has "DE1 007 DE [hidden] ... lent to run 1 of"
    When I run `test -e other`
    Then the exit status is 1
    When team beta is killed and starts again
    And it ends
    And I run `stepmesh data accounts --data other`
    Then the output has "DE1 007 DE [hidden] ... out after run 1 of"
    When I run `stepmesh data give-back accounts DE1 --data other`
    Then the diagnostics have "Row DE1 of accounts is free."
    When I run `stepmesh data`
    Then the output has "accounts 2 0 0"
    When Consul is stopped
    And I run `stepmesh data`
    Then the exit status is 2
    And the output lacks "accounts"

  Scenario: A look at the rows makes no record
    When I run `stepmesh data`
    Then the output has "accounts 2 0 0"
    And the diagnostics have "holds no record"
    When I run `stepmesh data give-back accounts DE1`
    And I run `test -e .stepmesh`
    Then the exit status is 1

  Scenario: The command says why it has nothing to show
    When I run `stepmesh data acounts`
    Then the exit status is 2
    And the diagnostics have "it has accounts"
    When I run `rm accounts.csv`
    And I run `stepmesh data`
    Then the exit status is 1
    And the diagnostics have "Set accounts lends nothing"
