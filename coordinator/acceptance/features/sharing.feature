Feature: Sharing an environment

  Background:
    Given team alpha runs

  Scenario: A lock holds through a wait and the clean-up, across runs, and takes no slot
    Given the file first.feature:
      """
      Feature: First
        @lock:ledger @slow-clean-up
        Scenario: Holder
          Given alpha books first
          And after 200ms alpha books still
      """
    And the file second.feature:
      """
      Feature: Second
        @lock:ledger
        Scenario: Blocked
          Given alpha books second
        Scenario: Free
          Given alpha books free
      """
    When I start `stepmesh run first.feature --team <alpha>`
    And the ledger comes to show "alpha cleans up slowly"
    And I start `stepmesh run second.feature --team <alpha>`
    And it says "second.feature:3: waits for @lock:ledger, which first.feature:3 of run 1 holds."
    And the ledger comes to show "alpha books free"
    And the gate cleaned opens
    And it ends
    Then the ledger books "first still alpha cleans up slowly free second"

  Scenario: An exclusive scenario has the environment to itself
    Given the file features/a.feature:
      """
      Feature: Test
        Scenario: Before
          Given alpha books a1
          And after 200ms alpha books a2
        @exclusive
        Scenario: Clock
          Given alpha books x1
          And after 200ms alpha books x2
        Scenario: After
          Given after 1 second alpha books b
      """
    When I run `stepmesh run --team <alpha> --parallel 5`
    Then the ledger books "a1 a2 x1 x2 b"

  Scenario: A blocked run can be cancelled
    Given the scenario tagged @lock:a:
      """
      Given alpha holds until gate
      """
    When I start `stepmesh run --team <alpha>`
    And the ledger comes to show "alpha holds gate"
    And I start `stepmesh run --team <alpha>`
    And it says "waits for @lock:a"
    And I press Ctrl-C
    And it ends
    Then the output has "1 scenario did not run: the run was cancelled"

  Scenario: A team's cap does not count the steps of other teams
    Given the variable PROBE_CAP is "1"
    And team bank runs
    And the file features/a.feature:
      """
      Feature: Test
        Scenario: Slow elsewhere
          Given bank books first
          And alpha holds until paid
        Scenario: Later
          Given after 500ms bank books second
      """
    When I start `stepmesh run --team <alpha> --team <bank> --parallel 2 --step-timeout 0`
    And the ledger comes to show "bank books second"
    And the gate paid opens
    And it ends
    Then the exit status is 0

  Scenario: What one team masks stays hidden when another team's step shows it
    Given team beta runs
    And the scenario:
      """
      Given alpha masks the parameter word
      And beta fails with refused ${param.word}
      """
    When I run `stepmesh run --team <alpha> --team <beta> --set word=swordfish`
    Then the output has "refused [hidden]"
    And the output lacks "swordfish"
