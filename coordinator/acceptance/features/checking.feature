Feature: Finding problems without running anything

  Background:
    Given team alpha runs, with the patterns:
      | pattern                       | needs | provides | deprecated       |
      | an order for {int} euros      |       | order    |                  |
      | the order is paid             | order |          |                  |
      | somebody orders {int} euros   |       | order    | an order for {} euros |
    And the file stepmesh.yaml:
      """
      teams: [<alpha>]
      tags: not @manual
      """

  Scenario: A sound scenario
    Given the scenario:
      """
      Given an order for 5 euros
      Then after 1 day the order is paid
      """
    When I run `stepmesh check --strict`
    Then the exit status is 0
    And the output has "0 errors, 0 warnings, 0 suggestions in 1 scenario"
    And the ledger is empty
    And there is no file .stepmesh/stepmesh.db

  Scenario Outline: <message>
    Given the file features/a.feature:
      """
      Feature: Test
        @manual
        Scenario Outline: Journey
          Given <step>
          <below>
          Examples:
            | amount |
            | 5      |
      """
    When I run `stepmesh check`
    Then the exit status is 1
    And the output has "features/a.feature:4: error: <message>"
    And the output has "1 error, 0 warnings"

    Examples:
      | step                                | below     | message                                                        |
      | the order is sent                   |           | undefined step "the order is sent"; the nearest patterns:      |
      | an order for <amout> euros          |           | the examples have no column for <amout>; the nearest is <amount> |
      | an order for 5 euros                | \| a \|   | the step takes no table                                        |
      | alpha lists:                        |           | the step needs a table                                         |
      | within 1 minute alpha books one     |           | "within" repeats a step                                        |
      | after 2 months alpha books one      |           | cannot wait "after 2 months"                                   |
      | alpha books ${session.ordr.id}      |           | the step reads the session key "ordr" before any step sets it  |

  Scenario: A key that is read too early comes with the steps that would set it
    Given the scenario:
      """
      Given the order is paid
      And an order for 5 euros
      """
    When I run `stepmesh check`
    Then the output has:
      """
      features/a.feature:4: error: the step reads the session key "order" before any step sets it; these would:
      alpha an order for {int} euros ...
      """

  Scenario: Warnings fail only a strict check
    Given the scenario:
      """
      Given somebody orders 5 euros
      """
    When I run `stepmesh check`
    Then the exit status is 0
    And the output has "features/a.feature:4: warning: the step is deprecated"
    And the output has "Write "an order for {} euros" instead."
    When I run `stepmesh check --strict --format json`
    Then the exit status is 1
    And the output has ""kind": "deprecated""

  Scenario: Bad Gherkin is a finding
    Given the scenario:
      """
      Given: an order for 5 euros
      """
    When I run `stepmesh check`
    Then the exit status is 1
    And the output has "features/a.feature:4: error: "Given:" is not a keyword"

  Scenario: Trouble between teams
    Given team beta runs, with the patterns:
      | pattern                      | provides |
      | an order for {float} {word}  | order    |
      | the order is paid            |          |
      | {airport} is closed          |          |
      | ^the order is (?!paid)\\w+$  |          |
      | someone ordered it           |          |
    And team gamma runs, with the patterns:
      | pattern                  |
      | it is ordered by someone |
    When I run `stepmesh check --team <beta> --team <gamma>`
    Then the exit status is 1
    And the diagnostics have "There is no folder features"
    And the output has "error: the pattern matches nothing: unknown parameter type {airport}"
    And the output has:
      """
      error: duplicate pattern; a step that matches it is sent to no team
      alpha the order is paid ...
      beta the order is paid ...
      """
    And the output has:
      """
      warning: two patterns both match "an order for 1 euros", which no scenario has yet
      alpha an order for {int} euros ...
      beta an order for {float} {word} ...
      """
    And the output has "warning: cannot decide whether two patterns overlap: lookaround"
    And the output has "warning: more than one team provides the session key "order""
    And the output has:
      """
      suggestion: these patterns differ only in their wording
      beta someone ordered it ...
      gamma it is ordered by someone ...
      """

  Scenario: State that must cross a wait
    Given the program shopping runs
    And the scenario:
      """
      Given I am Noor
      When after 1 day alpha books one
      Then the receipt is for Noor
      """
    When I run `stepmesh check --team <shopping>`
    Then the output has "features/a.feature:5: warning: team shopping keeps this scenario's state in its process"

  Scenario: One team's bad pattern does not touch a run that is limited to others
    Given team beta runs, with the patterns:
      | pattern |
      | {}      |
    And the scenario:
      """
      Given alpha books one
      """
    When I run `stepmesh run --team <beta>`
    Then the output has "1 scenario (1 ambiguous)"
    When I run `stepmesh run --team <beta> --only-teams alpha`
    Then the exit status is 0
    When I run `stepmesh run --only-teams alpah`
    Then the exit status is 2
    And the diagnostics have "only-teams names "alpah""

  Scenario: A scenario with no step is a warning
    Given the file features/a.feature:
      """
      Feature: A
        Scenario: Given alpha books rent
      """
    When I run `stepmesh check --strict`
    Then the exit status is 1
    And the output has "features/a.feature:2: warning: this scenario has no step"
