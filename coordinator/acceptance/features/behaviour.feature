Feature: Cases that runners tend to get wrong

  Background:
    Given team alpha runs, with the patterns:
      | pattern                     |
      | a debt                      |
      | ^(urgent )?order (\\d+)$    |
      | ^I pay (?!myself)(\\w+)$    |
    And the file stepmesh.yaml:
      """
      teams: [<alpha>]
      """

  Scenario Outline: <step>
    Given the scenario:
      """
      Given <step>
      """
    When I run `stepmesh run`
    Then the ledger is:
      """
      alpha <entry>
      """

    Examples:
      | step                | entry           |
      | order 5             | does (absent) 5 |
      | I pay Noor          | does Noor       |
      | alpha weighs 2.5E+2 | weighs 250      |

  Scenario Outline: <step> does not pass
    Given the scenario:
      """
      Given <step>
      """
    When I run `stepmesh run`
    Then the exit status is 1
    And the output has "<message>"
    And the ledger is empty

    Examples:
      | step                            | message                              |
      | I pay myself                    | undefined step "I pay myself"        |
      | alpha notes “paid”              | The step has curly quotes            |
      | alpha counts to 2147483648      | 2147483648 is out of range for int32 |
      | alpha attaches 70 MiB and fails | the books do not balance             |
      | alpha attaches 17 MiB and fails | the attachment "dump.bin" ... left out |

  Scenario Outline: The mistyped keyword in "<line>" stops the run
    Given the scenario:
      """
      <before>
      <line>
      Then alpha books one
      """
    When I run `stepmesh run`
    Then the exit status is 2
    And the diagnostics have "features/a.feature:5:1: ... is not a keyword; write "Given""
    And the ledger is empty

    Examples:
      | before          | line         |
      |                 | given nobody |
      | About the debt. | Gvien a debt |
      | About the debt. | given a debt |

  Scenario: Description text is no step
    Given the scenario:
      """
      The customer is in debt,
      and late,
      but not much.
      given time, she will pay.
      Then alpha books one
      """
    When I run `stepmesh run`
    Then the exit status is 0

  Scenario: Bad Gherkin gives the place of every error, and nothing runs
    Given the scenario:
      """
      Given alpha books one
      """
    And the file features/b.feature:
      """
      Feature: Bad
        Scenario: One
          Given a debt
            | a | b |
            | c |
      """
    And the file features/c.feature:
      """
      Scenario: No feature
      """
    When I run `stepmesh run`
    Then the exit status is 2
    And the diagnostics have "features/b.feature:5:7: inconsistent cell count"
    And the diagnostics have "features/c.feature:1:1: expected tags or a feature, but found "Scenario: No feature""
    And the ledger is empty

  Scenario: A failed Background step fails the scenario, and the after-hook runs once
    Given the file features/a.feature:
      """
      @hooks
      Feature: Test
        Background:
          Given alpha fails
        Scenario: Journey
          When alpha books never
          Then alpha books never
      """
    When I run `stepmesh run`
    Then the output has "1 scenario (1 failed)"
    And the ledger is:
      """
      alpha sets up
      alpha fails
      alpha cleans up
      """

  Scenario: Fresh values are filled in, and a near miss is named
    Given the scenario:
      ```
      Given alpha notes "order ${new.number}"
      And alpha notes "${uuid} ${HOME}"
      And alpha lists:
        | ${new.word} |
      ```
    When I run `stepmesh run`
    Then the exit status is 0
    And the ledger comes to show "alpha notes ${uuid} ${HOME}"
    And the output has "= alpha notes "order "
    And the output has "${new.word} = "
    And the diagnostics have "For a value, write ${new.uuid}."

  Scenario: Values go from step to step, and from the command line
    Given the scenario:
      ```
      Given alpha stores order as {"id": "A 1", "pairs": 2}
      When alpha counts to ${session.order.pairs}
      And alpha notes "${session.order.id} for ${param.tenant}, ${USER}, \${param.tenant}"
      And alpha lists:
        | ${session.order.id} |
      And alpha files:
        """
        ${param.tenant}
        """
      Then alpha counts to ${session.order.id}
      ```
    When I run `stepmesh run --set tenant=acme`
    Then the ledger is:
      """
      alpha counts 2
      alpha notes A 1 for acme, ${USER}, ${param.tenant}
      alpha lists [[A 1]]
      alpha files acme
      """
    And the output has "= alpha counts to 2"
    And the output has "the value "A 1" does not fit {int}"
