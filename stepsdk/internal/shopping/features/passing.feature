Feature: A basket

  Background:
    Given I am Noor

  Scenario Outline: <n> pairs of socks
    Given a total of <n>
    When she quickly adds <n> socks to it
    And the usual
    And these items:
      | boots | 2 |
      | socks | 1 |
    Then a total of <total>
    And 9 steps have begun
    And the receipt is for Noor

    Examples:
      | n | total |
      | 1 | 381   |
      | 2 | 387   |

  Scenario: A note
    Given this note:
      """
      ring twice
      """
    Then a total of 0
