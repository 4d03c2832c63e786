@city
Feature: Lending

  Background:
    Given the usual shelf

  Scenario: A table fills the shelf
    Given the shelf holds:
      | title   | copies |
      | Ulysses | 1      |
    When zoë borrows "Ulysses"
    Then no copies of "Ulysses" are left, sadly
    But 2 copies of "Emma" are left
    And the last borrower is one of noor, zoë

  Scenario: Each scenario starts afresh
    Then nobody has borrowed anything
    And the branch is the city one

  Scenario: The keyword chooses the definition
    Given the branch is the harbour one
    Then the branch is the harbour one

  Scenario Outline: Fines
    When noor borrows "Emma" until 2030-01-10
    And it is returned on <day>
    Then Noor owes <fine> euros

    Examples:
      | day        | fine |
      | 2030-01-10 | 0.00 |
      | 2030-01-14 | 1.00 |

  @fixture.night_box
  Scenario: The first definition that matches is used
    When a note is left by Noor (and signed)
      """
      Sorry,
      it rained.
      """
    And a note is left by Sam
      """
      Me too.
      """

  @closed
  Scenario: A hook skips the scenario
    When noor borrows "a book that is not there"
