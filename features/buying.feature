Feature: Buying shoes
  An order takes a pair from the warehouse and its price from the account.

  Background:
    Given Noor has an account with 100 euros

  Scenario Outline: Shoes for <price> euros
    Given the warehouse holds 3 pairs in size 39
    When Noor buys shoes for <price> euros
    Then the order is open
    And the balance is <left> euros
    And 2 pairs are in stock

    Examples:
      | price | left |
      | 80    | 20   |
      | 100   | 0    |

  Scenario: Too little money leaves the pair on its shelf
    Given the warehouse holds 1 pair in size 39
    Then Noor cannot buy shoes for 101 euros, because "the balance is too low"
    And 1 pair is in stock

  Scenario: A size that is sold out costs nothing
    Given the warehouse holds 0 pairs in size 44
    Then Noor cannot buy shoes for 80 euros, because "size 44 is sold out"
    And the balance is 100 euros

  Scenario: Each customer pays for their own shoes
    Given Sam has an account with 200 euros
    And the warehouse holds 3 pairs in size 39
    When Noor buys shoes for 80 euros
    And Sam buys shoes for 50 euros
    Then Noor's balance is 20 euros
    And Sam's balance is 150 euros
    When Noor returns the shoes unworn, 5 days old
    Then Noor's order is refunded
    But Sam's order is open
