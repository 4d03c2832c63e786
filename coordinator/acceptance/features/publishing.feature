@consul
Feature: A gate before a team publishes, and a team's end

  Background:
    Given Consul runs
    And the variable CONSUL_HTTP_ADDR is "<consul>"
    And team finance runs in environment default, with the patterns:
      | pattern                                  |
      | the account is credited with {int} euros |
    And team ledger runs in environment default, with the patterns:
      | pattern            |
      | the books are open |
    And the scenario:
      """
      Given the books are open
      Then the account is credited with 80 euros
      And this step was undefined all along
      """

  Scenario: A candidate that overlaps another team's step is refused, and passes once it is reworded
    Given team ledger.next runs, with the patterns:
      | pattern                                |
      | the books are open                     |
      | the account is {word} with {int} euros |
    When I run `stepmesh check --candidate <ledger.next>`
    Then the exit status is 1
    And the output has:
      """
      features/a.feature:5: error: ambiguous step "the account is credited with 80 euros"
      finance the account is credited with {int} euros ...
      ledger the account is {word} with {int} euros ...
      in features/a.feature:3 Journey
      """
    And the output lacks "undefined all along"
    Given team ledger.reworded runs, with the patterns:
      | pattern                               |
      | the books are open                    |
      | the ledger is {word} with {int} euros |
    When I run `stepmesh check --strict --candidate <ledger.reworded>`
    Then the exit status is 0
    And the output has "Not shown: 1 finding that it does not cause."

  Scenario: A candidate that removes a pattern names the scenarios that use it
    Given team ledger.next runs
    When I run `stepmesh check --candidate <ledger.next>`
    Then the exit status is 1
    And the output has:
      """
      features/a.feature:4: error: the step "the books are open" would have no owner, as its pattern is removed
      ledger the books are open ...
      in features/a.feature:3 Journey
      """

  Scenario: A team that is down is an error of a check, but not of a candidate
    Given team finance is stopped
    When I run `stepmesh check`
    Then the output has "features/a.feature:5: error: team finance, which owns this step, is offline"
    When I run `stepmesh check --candidate <ledger>`
    Then the exit status is 0

  Scenario: Retiring a team
    When I run `stepmesh retire ledger --force`
    Then the exit status is 2
    And the diagnostics have "team ledger is still running"
    When team ledger is stopped
    And I run `stepmesh retire ledger`
    Then the exit status is 1
    And the output has "the step "the books are open" would have no owner"
    When I run `stepmesh retire ledger --force`
    And I run `stepmesh steps`
    Then the output lacks "ledger"

  Scenario: With no scenario here, retiring a team looks at the stored ones
    Given team ledger is stopped
    And I run `mv features stored`
    When I run `stepmesh retire ledger`
    Then the exit status is 2
    And the diagnostics have "add --force"
    Given a coordinator serves team alpha
    And I run `stepmesh push stored`
    When I run `stepmesh retire ledger`
    Then the exit status is 1
    And the output has "in shop:stored/a.feature:3"
    When ada calls FileService/ChangeFiles with `{"project": "shop", "changes": [{"path": "stored/a.feature", "baseRevision": 1, "delete": true}]}`
    And I run `stepmesh retire ledger`
    Then the output has "Team ledger is retired"
