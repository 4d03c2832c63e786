Feature: From a red run to its cause

  Scenario: The trace names the component that broke, which is not the one whose step failed
    Given the shop's files
    And I run `stepmesh run --tags @faulty`
    When I run `stepmesh trace`
    Then the exit status is 0
    And the output has "failed, team returns, contact #returns, version 3.0.1"
    And the output has:
      """
      Deepest failing span
        inventory: POST /shelves/{id}/restocks, contact #inventory
        choosing a bin: strconv.Atoi: parsing "38.5": invalid syntax
      """
    And the output has "< "error": "something went wrong""
    And the output has "from team orders, at line 29: Given Noor has shoes in size 38.5 worth 85 euros › And Noor bought shoes for 85 euros"

  Scenario: It says what differs from the last pass, and links to other systems
    Given the variable PROBE_VERSION is "1.0"
    And team alpha runs
    And the file stepmesh.yaml:
      """
      links:
        logs: https://logs.example/?q={"team":"{team}"}&trace={trace}&from={from}
      """
    And the scenario:
      """
      Given alpha stores ticket as 7
      And alpha sees ready
      """
    And the gate ready opens
    And I run `stepmesh run --team <alpha>`
    And I run `rm ready`
    And the variable PROBE_VERSION is "1.1"
    And team alpha.new runs
    And the file features/a.feature:
      """
      Feature: Test

        # The scenario has moved, and keeps its history.
        Scenario: Journey
          Given alpha stores tries as 7
          And alpha sees ready
      """
    And I run `stepmesh run --team <alpha.new>`
    Then the output has "[new]"
    When I run `stepmesh run --team <alpha.new>`
    Then the output has "[seen in run 2]"
    When I run `stepmesh trace`
    Then the output has:
      """
      Since the last pass, in run 1
        alpha is at version 1.1, and was at 1.0
        "Given alpha stores tries as 7" is new or reworded
      """
    And the output has "tries = 7"
    And the output has "https://logs.example/?q={"team":"alpha"}&trace=...&from=20...%3A"
    When I run `stepmesh history features/a.feature:4`
    Then the output has "features/a.feature:4 Journey ✓✗✗ 1 of 2"
    When I run `stepmesh compare 2 3`
    Then the exit status is 0
    When I run `stepmesh compare 1 3`
    Then the exit status is 1
    And the output has:
      """
      run 1: passed
      run 3: failed (team alpha): And alpha sees ready
        ready is not there
      """

  Scenario: A quarantined scenario runs and is shown, and fails nothing
    Given team alpha runs
    And the file features/a.feature:
      """
      Feature: Test
        Scenario: Broken
          Given alpha fails
        Scenario: Flaky
          Given alpha fails once at mended
      """
    And I run `stepmesh run --team <alpha> --retry 1`
    When I run `stepmesh history --flaky`
    Then the output has "flaky in 1 of 1"
    And the output lacks "Broken"
    When I run `stepmesh quarantine features/a.feature:2 --until 2020-01-01 --reason late`
    Then the diagnostics have "ends within the coming year"
    When I run `stepmesh quarantine features/a.feature:2 --until 14d --reason "ticket 412"`
    And I run `stepmesh run --team <alpha> --fail-fast --format junit:junit.xml --format message:messages.ndjson`
    Then the exit status is 0
    And the output has "2 scenarios (1 passed, 1 failed)"
    And the output has "quarantined until ...: ticket 412"
    And the file junit.xml has "<skipped message="failed (team alpha): the books do not balance; quarantined until"
    And the file messages.ndjson has ""success":true"
    When I run `stepmesh runs`
    Then the output has "2 passed ... 1 passed, 1 failed (1 quarantined)"
    When I run `stepmesh quarantine features/a.feature:2 --lift`
    And I run `stepmesh run --team <alpha>`
    Then the exit status is 1
