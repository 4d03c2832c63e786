Feature: A basket

  Background:
    Given an empty basket

  Scenario: Expressions and custom types
    When Zoë adds 2 pairs of "red \"suede\" boots" at €40.25
    And Sam adds 1 pair of 'sandals' at €19.50
    Then the total is €100.00
    And the first item is "red \"suede\" boots"

  Scenario Outline: Regular expressions
    When delivery is <how>
    Then the note says "<note>"

    Examples:
      | how                | note         |
      | EXPRESS            | EXPRESS null |
      | STANDARD in 3 days | STANDARD 3   |

  Scenario: Tables
    When these items are added:
      | name  | price |
      | boots | 40.00 |
      | laces | 2.50  |
    And this item is added:
      | name  | socks |
      | price | 7.50  |
    And it goes to:
      | Street name | house number |
      | Dam         |              |
    Then the total is €50.00
    And the note says "Dam null"
    And the items are:
      | boots |
      | laces |
      | socks |

  Scenario: Doc strings
    When the card reads:
      """card
      Happy birthday
      """
    Then the note says "HAPPY BIRTHDAY"

  @gift
  Scenario: Hooks
    Then the hooks so far are "first, gift for Hooks, last, <, >PASSED, <"
