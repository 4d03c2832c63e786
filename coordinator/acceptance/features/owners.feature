Feature: Who owns and uses what

  Scenario: The shop's report says whom to call, and who breaks
    Given the shop's files
    And I run `stepmesh run features/buying.feature`
    When I run `stepmesh owners`
    Then the output has:
      """
      finance contact #finance, version 4.1.0, 1 instance, steps passed 100% of 11, mean ...
      step passed time used in teams that need its keys
      {word} has an account with {bigdecimal} euros 100% of 6 ... 19 scenarios: buying, refund, returning, returns... orders
      """
    And the output has:
      """
      features/buying.feature 5 30 30 30 finance, inventory, orders, returns
      features/refund.feature 2 13 13 0 finance, inventory, orders, returns
      """
    And the output has "orders finance account.<1>, payment-token.<1>"

  Scenario: Stored runs show a dependency that nobody declared
    Given team alpha runs
    And team beta runs
    And the scenario:
      """
      Given alpha stores a"b as 1
      Then beta reads a"b
      And beta fails
      """
    And I run `stepmesh run --team <alpha> --team <beta>`
    When I run `stepmesh owners --team <alpha> --team <beta>`
    Then the output has "beta fails 0% of 1"
    And the output has "beta panics - - unused -"
    And the output has "features/a.feature 1 3 3 2 alpha, beta"
    When I run `stepmesh owners --team <alpha> --team <beta> --format mermaid`
    Then the output has "team_beta -->|"a#34;b"| team_alpha"

  Scenario: An undefined step is assigned to a team
    Given team alpha runs
    And the scenario:
      """
      # owed by: alpha
      Given =HYPERLINK(1) is blocked
      And nobody has this one
      """
    When I run `stepmesh owners --team <alpha>`
    Then the output has:
      """
      owed at
      =HYPERLINK(1) is blocked features/a.feature:5

      Undefined steps
      not assigned: ...
      nobody has this one features/a.feature:6
      """
    When I run `stepmesh owners --team <alpha> --format csv`
    Then the output has "alpha,#alpha,,,'=HYPERLINK(1) is blocked,owed,features/a.feature:5"
    When I run `stepmesh owners --team <alpha> --format json`
    Then the output has ""owedBy": "alpha""
