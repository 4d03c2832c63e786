Feature: A team that keeps a scenario's state in its process

  Background:
    Given the program shopping runs

  Scenario: State that a restart takes away during a wait is a named failure
    Given the scenario:
      """
      Given a total of 5
      Then after 3 seconds a total of 0
      """
    When I start `stepmesh run --team <shopping>`
    And it says "waits until"
    And I kill it
    And team shopping is killed
    And team shopping starts again at the same address
    And I run `stepmesh resume`
    Then the exit status is 1
    And the output has "state lost (team shopping): Then after 3 seconds a total of 0"
    And the output has "clean-up was not delivered"

  Scenario: A team that is told to stop still ends the scenarios that it has begun
    Given team alpha runs
    And the scenario:
      """
      Given a total of 5
      When alpha holds until paid
      Then a total of 5
      """
    When I start `stepmesh run --team <shopping> --team <alpha>`
    And the ledger comes to show "alpha holds paid"
    And team shopping is told to stop
    And the gate paid opens
    And it ends
    Then the exit status is 0
    And team shopping has stopped

  Scenario: A value from the session reaches a godog step
    Given team alpha runs
    And the scenario:
      """
      Given alpha stores pairs as 3
      When I add ${session.pairs} socks
      Then a total of 15
      """
    When I run `stepmesh run --team <shopping> --team <alpha>`
    Then the exit status is 0

  Scenario: A try that timed out leaves the next a context that works
    Given the scenario:
      """
      Then within 20 seconds the till has woken up
      """
    When I run `stepmesh run --team <shopping>`
    Then the exit status is 0

  Scenario: A context that the team has ended stays so
    Given the scenario:
      """
      Given I am Noor
      When I walk away
      Then the receipt is for Noor
      """
    When I run `stepmesh run --team <shopping>`
    Then the output has "context canceled"
