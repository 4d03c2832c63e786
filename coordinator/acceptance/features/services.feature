Feature: Services that a run starts

  Background:
    Given the file stepmesh.yaml:
      """
      services:
        alpha:
          command: probe
          env: {PROBE_TEAM: alpha}
      """
    And the scenario:
      """
      When alpha holds until paid
      Then alpha books one
      """

  Scenario: They stop with the run
    Given the gate paid opens
    When I run `stepmesh run`
    Then the exit status is 0
    And the process that alpha books one ends

  Scenario: They outlive a crash, block no other run, and are adopted by resume
    Given the file other.feature:
      """
      Feature: Other
        Scenario: Other
          Given alpha books other
      """
    When I start `stepmesh run`
    And the ledger comes to show "alpha holds paid"
    And I kill it
    And I run `stepmesh run other.feature`
    Then the exit status is 0
    And the process that alpha holds paid still runs
    When the gate paid opens
    And I run `stepmesh resume`
    Then the exit status is 0
    And the ledger is:
      """
      alpha holds paid
      alpha books other
      alpha books one
      """
    And the process that alpha holds paid ends

  Scenario: They do not linger for ever, and resume starts them again
    Given the file stepmesh.yaml:
      """
      linger: 500ms
      services:
        alpha:
          command: probe
          env: {PROBE_TEAM: alpha}
      """
    And the scenario:
      """
      Given alpha books one
      Then after 3 seconds alpha books two
      """
    When I start `stepmesh run`
    And it says "waits until"
    And I kill it
    Then the process that alpha books one ends
    When I run `stepmesh resume`
    Then the exit status is 0
    And the ledger ends with "alpha books two"

  Scenario: One that does not start shows its log
    Given the file stepmesh.yaml:
      """
      services:
        alpha:
          command: echo no licence; exit 3
      """
    When I run `stepmesh run`
    Then the exit status is 2
    And the diagnostics have "service alpha ended before it served its steps"
    And the diagnostics have "exit status 3"

  Scenario: A team given with --team is not started
    Given team alpha.local runs
    And the gate paid opens
    When I run `stepmesh run --team <alpha.local>`
    Then "alpha books one" was done by alpha.local
    And the diagnostics lack "Starting"

  Scenario: A candidate is not compared with a service that is its own build
    Given team alpha runs
    When I run `stepmesh check --candidate <alpha>`
    Then the exit status is 2
    And the diagnostics have "the configuration starts team alpha with the candidate's own steps"
