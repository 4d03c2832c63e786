Feature: Running a scenario across teams

  Background:
    Given team alpha runs
    And team beta runs
    And the file stepmesh.yaml:
      """
      teams: [<alpha>, <beta>]
      """

  Scenario: Each step goes to its owner, with one session
    Given the scenario:
      """
      Given alpha stores order as {"id":9223372036854775807123,"amount":0.10}
      Then beta reads order
      """
    When I run `stepmesh run`
    Then the exit status is 0
    And the ledger is:
      """
      beta reads {"id":9223372036854775807123,"amount":0.10}
      """
    And the output has:
      """
      ✓ Then beta reads order beta ...

      1 scenario (1 passed)
      2 steps (2 passed)
      Run 1 passed in ...
      """

  Scenario: A missing key is named, with the keys that are there
    Given the scenario:
      """
      Given alpha stores order as 1
      Then beta reads ordre
      """
    When I run `stepmesh run`
    Then the exit status is 1
    And the output has "the session has no key "ordre"; it has order"

  Scenario: Hooks go in the order of the teams' names, and back, also after a failure
    Given the scenario tagged @hooks:
      """
      Given beta fails
      When alpha books never
      Then beta books never
      """
    When I run `stepmesh run`
    Then the exit status is 1
    And the ledger is:
      """
      alpha sets up
      beta sets up
      beta fails
      beta cleans up
      alpha cleans up
      """

  Scenario: A team with no step in the scenario has no hook in it
    Given the scenario tagged @hooks:
      """
      Given beta books one
      """
    When I run `stepmesh run`
    Then the ledger is:
      """
      beta sets up
      beta books one
      beta cleans up
      """

  Scenario: A panic fails the step, and the team serves on
    Given the file features/a.feature:
      """
      Feature: Test
        Scenario: One
          Given alpha panics
        Scenario: Two
          Given alpha books later
      """
    When I run `stepmesh run`
    Then the output has:
      """
      panic: out of ink
      at stepsdk/internal/probe/...
      """
    And the output has "2 scenarios (1 passed, 1 failed)"

  Scenario: The steps before an undefined one run, and it gets the nearest patterns and code to paste
    Given the scenario:
      """
      Given alpha books first
      When alpha counts up to 3
      Then alpha books never
      """
    When I run `stepmesh run`
    Then the exit status is 1
    And the ledger is:
      """
      alpha books first
      """
    And the output has:
      """
      features/a.feature:5: undefined step "alpha counts up to 3"
      The nearest patterns:
      alpha alpha counts to {int} ...
      """
    And the output has:
      """
      team.Step("alpha counts up to {int}", func(t *stepsdk.T, arg1 int) error {
      """

  Scenario: A pattern that two teams have is reported against both, and sent to neither
    Given team gamma runs, with the patterns:
      | pattern            |
      | alpha books {word} |
    And the scenario:
      """
      Given alpha books twice
      """
    When I run `stepmesh run --team <gamma>`
    Then the exit status is 1
    And the ledger is empty
    And the output has:
      """
      features/a.feature:4: ambiguous step "alpha books twice"
      alpha alpha books {word} ...go:...
      gamma alpha books {word} ...go:...
      """
    And the diagnostics have "warning: duplicate pattern"

  Scenario: A step that overruns its timeout
    Given the scenario:
      """
      Given alpha holds until never
      """
    When I run `stepmesh run --step-timeout 200ms`
    Then the exit status is 1
    And the output has "timed out (team alpha)"
    And the output has "longer than its timeout of 200ms"

  Scenario: A failed before-run hook stops only its own team's scenarios
    Given team gamma runs, with failing run-level hooks
    And team delta runs, with passing run-level hooks
    And the file features/a.feature:
      """
      Feature: Test
        Scenario: One
          Given delta books one
          And gamma books one
        Scenario: Two
          Given delta books two
      """
    When I run `stepmesh run --team <gamma> --team <delta> --parallel 4`
    Then the exit status is 1
    And the ledger is:
      """
      delta opens
      gamma opens
      delta books two
      gamma closes
      delta closes
      """
    And the output has "1 scenario did not run: a before-run hook of team gamma did not pass."

  Scenario: Searching the catalog
    When I run `stepmesh steps beta weigh`
    Then the output has:
      """
      beta contact #beta, 1 instance
      beta weighs {double} ...
      """
    And the output lacks "alpha"
    When I run `stepmesh steps alpha counts to 3 --format json`
    Then the output has ""pattern": "alpha counts to {int}""

  Scenario: Secrets are in no output and no stored byte, and still reach a step after a crash
    Given the variable PIN is "t3rc3s/p0t+ym"
    And the file stepmesh.yaml:
      """
      teams: [<alpha>, <beta>]
      params:
        pin: {env: PIN}
      format: [junit:junit.xml, json:report.json, message:messages.ndjson]
      """
    And the scenario:
      """
      Given alpha hides the parameter pin, reversed, as token
      When after 2 seconds beta blurts out token
      """
    When I start `stepmesh run`
    And it says "waits until"
    And I kill it
    And I run `stepmesh resume`
    Then the ledger is:
      """
      beta blurts 13 bytes
      """
    And the output has "plain [hidden], in a URL [hidden], encoded [hidden]"
    And no file and no output has "t3rc3s/p0t+ym"
    And no file and no output has "my+t0p/s3cr3t"
    And no file and no output has "my%2Bt0p%2Fs3cr3t"

  Scenario Outline: A job that cannot be done: <case>
    Given the scenario:
      """
      Given alpha books one
      """
    When I run `stepmesh <arguments>`
    Then the exit status is 2
    And the diagnostics have "<message>"
    And the ledger is empty

    Examples:
      | case                 | arguments                             | message                                  |
      | an unknown flag      | run --paralel 2                       | unknown flag: --paralel                  |
      | a missing file       | run nowhere.feature                   | nowhere.feature: no such file or folder  |
      | an empty selection   | run --tags @none                      | no scenario in features has tags         |
      | half an expression   | run --tags '@smoke and'               | Expected operand                         |
      | a tag with no @      | run --tags 'not manual'               | "manual" in the tag expression           |
      | no teams             | run features --config /dev/null       | no teams                                 |
      | a silent address     | run --team 127.0.0.1:1                | no team answers at 127.0.0.1:1           |
      | no slots             | run --parallel 0                      | parallel is 0                            |
      | a report over a file | run --format junit:features/a.feature | would overwrite features/a.feature       |
      | an unwritable report | run --format junit:/dev/null/junit    | cannot write                             |
      | an unknown zone      | run --time-zone Mars/Olympus          | "Mars/Olympus" is not a time zone        |
      | nothing to resume    | resume                                | holds no record                          |
