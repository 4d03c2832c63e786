@consul
Feature: Finding teams in Consul

  Background:
    Given Consul runs
    And the variable CONSUL_HTTP_ADDR is "<consul>"
    And the scenario:
      """
      Given alpha books one
      """

  Scenario: The shop runs with no address given for any team
    Given the program orders runs in environment test
    And the program returns runs in environment test
    And the program inventory runs in environment test
    And the program finance runs in environment test
    And the shop's files
    When I run `stepmesh run --env test`
    Then the exit status is 0
    And the output has "18 scenarios (18 passed)"
    And the diagnostics lack "Starting"

  Scenario: Two environments never mix
    Given team alpha.test runs in environment test
    And team alpha.acceptance runs in environment acceptance
    And team beta runs in environment acceptance
    When I run `stepmesh run --env test`
    Then "alpha books one" was done by alpha.test
    When I run `stepmesh steps --env test`
    Then the output lacks "beta"
    When I run `stepmesh run --env test --team <alpha.acceptance>`
    Then the exit status is 2
    And the diagnostics have "serves environment acceptance, not test"
    When I run `stepmesh run`
    Then the diagnostics have "Consul has none in environment default"

  Scenario: --team swaps in a local build without publishing it
    Given team alpha runs in environment default
    And team beta runs in environment default
    And team alpha.local runs, with the patterns:
      | pattern         |
      | a draft step {} |
    And the scenario:
      """
      Given a draft step here
      And alpha books one
      And beta books one
      """
    When I run `stepmesh run --team <alpha.local>`
    Then the exit status is 0
    And "alpha books one" was done by alpha.local
    When I run `stepmesh steps draft`
    Then the diagnostics have "No step has all of"

  Scenario: A team that has stopped keeps its steps, and is offline
    Given team alpha runs in environment default
    And team alpha is stopped
    When I run `stepmesh run --team-wait 500ms`
    Then the output has "offline (team alpha)"
    When I run `stepmesh steps books`
    Then the output has "alpha contact #alpha, offline"

  Scenario: A step waits for its team to come back
    Given team alpha runs in environment default
    And team alpha is stopped
    When I start `stepmesh run`
    And it says "team alpha is offline"
    And team alpha.2 runs in environment default
    And it ends
    Then the exit status is 0

  Scenario: A team is found at an address that another team had before
    Given team alpha runs in environment default
    And team beta runs in environment default
    And team gamma runs in environment default
    And the scenario:
      """
      Given beta books one
      And gamma holds until moved
      And alpha books two
      """
    When I start `stepmesh run`
    And the ledger comes to show "gamma holds moved"
    And team alpha is stopped
    And team beta is killed
    And team alpha starts again at the address of beta
    And the gate moved opens
    And it ends
    Then the exit status is 0

  Scenario: A step whose team has stopped calling it repeatable is not sent again
    Given team alpha runs in environment default
    And the scenario:
      """
      Given alpha safely holds until paid
      """
    When I start `stepmesh run`
    And the ledger comes to show "alpha holds paid"
    And team alpha is killed
    And the gate paid opens
    And team alpha starts again at the same address, with PROBE_UNSAFE=1
    And it ends
    Then the output has "no longer marks it as repeatable"
    And the ledger books "alpha holds paid"

  Scenario: A hook that is no longer called repeatable still runs, and not twice
    Given team alpha runs in environment default
    And the file features/a.feature:
      """
      @hooks @tidy
      Feature: Test
        Scenario: Under way
          Given alpha books one
        Scenario: Planned
          Given alpha books two
      """
    When I start `stepmesh run`
    And the ledger comes to show "alpha tidies"
    And team alpha is killed
    And the gate tidied opens
    And team alpha starts again at the same address, with PROBE_UNSAFE=1
    And it ends
    Then the output has "2 scenarios (1 passed, 1 outcome unknown)"
    And the ledger books "alpha sets up one alpha cleans up alpha tidies alpha sets up two alpha cleans up alpha tidies"

  Scenario: Instances share the scenarios, and each scenario stays with one
    Given team alpha runs in environment default
    And team alpha.2 runs in environment default
    And Consul has 2 healthy instances of stepmesh-default--alpha
    And the file features/a.feature:
      """
      @hooks
      Feature: Test
        Scenario Outline: Journey
          Given alpha books <n>
          And after 100ms alpha books <n>
          Examples:
            | n |
            | 1 |
            | 2 |
            | 3 |
            | 4 |
      """
    When I run `stepmesh run`
    Then each scenario stayed with one instance, and 2 instances had work

  Scenario: A run goes on while Consul is away, and teams register again when it is back
    Given team alpha runs in environment default
    And the scenario:
      """
      Given alpha holds until gone
      And alpha books one
      """
    When I start `stepmesh run`
    And the ledger comes to show "alpha holds gone"
    And Consul is stopped
    And the gate gone opens
    And it ends
    Then the exit status is 0
    When Consul is started again, empty
    And Consul has 1 healthy instance of stepmesh-default--alpha
    And I run `stepmesh run`
    Then the exit status is 0
