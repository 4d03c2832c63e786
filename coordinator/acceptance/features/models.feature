Feature: Models

  Background:
    Given team alpha runs
    And the file stepmesh.yaml:
      """
      teams: [<alpha>]
      """
    And the file features/lifts.cdt:
      """
      Model: Lifts
      Categories:
        load: empty, full
        floor: ground, top
      Results:
        moves: yes, no
      Constraints:
        If load is full, then moves is no
      Scenario Outline: <load> at <floor>
        Given alpha books <load>-<moves>
      """

  Scenario: A test with no expected result cannot pass, even where a pattern takes any step
    Given team beta runs, with the patterns:
      | pattern     |
      | ^a person.* |
    When I run `stepmesh run --team <beta>`
    Then the exit status is 1
    And the ledger books "full-no"
    And the output has "the test has no expected result"
    And the output has "2 scenarios (1 passed, 1 undefined)"
    And the output lacks "Go code"
    And the diagnostics have "features/lifts.cdt:6: no constraint yields the result"
    When I run `stepmesh check`
    Then the exit status is 1
    And the output has "a test has no expected result"
    And the output has "features/lifts.cdt:3: ...no constraint gives a result"
    When I run `stepmesh run --tags 'not @unfilled'`
    Then the exit status is 0

  Scenario: A person fills in a result, and the generated Gherkin runs as the model does
    When I run `sh -c 'stepmesh generate features/lifts.cdt --format tests | sed "s/?/yes/" > rows; cat rows >> features/lifts.cdt'`
    And I run `stepmesh run`
    Then the exit status is 0
    When I run `stepmesh generate features/lifts.cdt > lifts.feature`
    Then the diagnostics have "2 tests, with 2 kept: proved minimal."
    When I run `stepmesh run lifts.feature`
    Then the ledger books "full-no empty-yes full-no empty-yes"

  Scenario: A table is reviewed, and completed
    Given the file old.feature:
      """
      Feature: Old
        Scenario Outline: Rides
          Given alpha books <load>
          Examples:
            | load | floor | moves |
            | full | top   | no    |
            | full | top   | no    |
      """
    When I run `stepmesh generate features/lifts.cdt --review old.feature`
    Then the exit status is 1
    And the output has:
      """
      old.feature:7: the row adds nothing
      old.feature: no row covers load is empty
      old.feature: no row covers floor is ground
      """
    When I run `stepmesh generate features/lifts.cdt --keep old.feature --strength 2 > new.feature`
    Then the diagnostics have "5 tests for 4 valid pairs, with 2 kept"
    When I run `stepmesh generate features/lifts.cdt --review new.feature --strength 2`
    Then the exit status is 0

  Scenario Outline: In a table, text stays text: <format>
    Given the file cells.pict:
      """
      +Cell: =1+2, -5, say "hi"
      """
    When I run `stepmesh generate cells.pict --format <format>`
    Then the output has "<first>"
    And the output has "<second>"

    Examples:
      | format | first            | second           |
      | csv    | '=1+2            | "say ""hi"""     |
      | tsv    | '+Cell           | -5               |
      | json   | "+Cell": "=1+2"  | "minimal": true  |
      | matrix | +Cell is -5 ...x | test +Cell       |

  Scenario: A misspelt name stops a run before any step
    When I run `sh -c 'sed "s/is full/is ful/" features/lifts.cdt > features/typo.cdt'`
    And I run `stepmesh run`
    Then the exit status is 2
    And the diagnostics have "features/typo.cdt:8:1: load has no choice "ful"; the nearest is "full""
    And the ledger is empty

  Scenario: The shop's model finds a fault that its features miss
    Given the shop's files
    When I run `stepmesh run --use returns=faulty`
    Then the exit status is 1
    And the output has "18 scenarios (17 passed, 1 failed)"
    And the output has "features/returns.cdt:... come back worn after 30 days"
