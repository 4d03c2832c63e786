Feature: Shards, published runs and the release gate

  Background:
    Given a coordinator serves team alpha
    And the file features/a.feature:
      """
      Feature: A
        Scenario: One
          Given alpha books one
        Scenario: Two
          Given alpha books two
        Scenario: Three
          Given alpha books three
      """

  Scenario: Shards add up, and a missing one keeps the gate shut
    When I run `stepmesh run --team <alpha> --publish <server> --label artifact=v7 --shard 1/2 --order random --data job-1`
    Then the diagnostics have "is published at <server>/runs/1"
    When I run `stepmesh gate --label artifact=v7`
    Then the exit status is 1
    And the output has "missing  features/a.feature:4  Two"
    When I start `stepmesh gate --label artifact=v7 --wait 2m`
    And it says "Waiting up to 2m for 1 scenario"
    And I run `stepmesh run --label artifact=v7 --shard 2/2`
    And it ends
    Then the exit status is 0
    And the output has "The gate is open for artifact=v7: 3 of 3 scenarios passed, in runs 1, 2."
    And the ledger shows "alpha books two" 1 times
    When I run `stepmesh gate --label artifact=v8`
    Then the exit status is 1
    When I run `stepmesh run --shard 4/4 --format junit:junit.xml`
    Then the exit status is 0
    And the diagnostics have "This shard has no scenario"
    And the file junit.xml has "tests="1" failures="0" errors="0" time="0.000" skipped="1""
    When I run `stepmesh history features/a.feature:2`
    Then the output has "✓ passed"

  Scenario: The latest result counts, and an edit undoes it
    When I run `stepmesh run --label artifact=v7`
    And I run `sed -i 's/books two/fails/' features/a.feature`
    And I run `stepmesh gate --label artifact=v7 --wait 1h`
    Then the output has "changed  features/a.feature:4"
    When I run `stepmesh run --team <alpha> --publish <server> --label artifact=v7 --name Two`
    Then the output has "To see why: stepmesh trace 1 --server ''"
    When I run `stepmesh trace 1 --server ''`
    Then the output has "alpha fails"
    When I run `stepmesh trace 2`
    Then the output has "alpha fails"
    When I run `stepmesh quarantine features/a.feature:4 --until 7d --reason known`
    And I run `stepmesh gate --label artifact=v7`
    Then the exit status is 1
    And the output has "by ada: known"
    When I run `stepmesh gate --label artifact=v7 --allow-quarantined`
    Then the exit status is 0
    When I run `stepmesh run --team <alpha> --publish <server>`
    Then the exit status is 0

  Scenario: A job that dies leaves its run unfinished until it is resumed
    Given the file features/a.feature:
      """
      Feature: A
        Scenario: One
          Given alpha holds until paid
      """
    When I start `stepmesh run --team <alpha> --publish <server> --label artifact=v7`
    And the ledger comes to show "alpha holds paid"
    And I kill it
    And I run `stepmesh gate --label artifact=v7`
    Then the output has "unfinished  features/a.feature:2"
    When the gate paid opens
    And I run `stepmesh resume`
    And I run `stepmesh publish 1`
    And I run `stepmesh gate --label artifact=v7`
    Then the output has "1 of 1 scenario passed, in run 1."

  Scenario: A shortened wait keeps it shut
    Given the file features/a.feature:
      """
      Feature: A
        Scenario: One
          Given after 2 days alpha books one
      """
    When I run `stepmesh push`
    And ada calls DefinitionService/SaveDefinition with `{"project": "shop", "definition": {"name": "release"}}`
    And ada calls RunService/SubmitRun with `{"project": "shop", "trial": true, "settings": {"labels": {"artifact": "v7"}}}`
    And I start `stepmesh follow 1`
    And it says "waits until"
    And ada calls RunService/CutWait with `{"run": 1}`
    And it ends
    Then the output has "cut short by ada"
    When I run `stepmesh gate --label artifact=v7 --definition release`
    Then the exit status is 1
    And the output has "a wait was cut short"

  Scenario Outline: So does --cut-waits, <where>
    Given the file features/a.feature:
      """
      Feature: A
        Scenario: One
          Given after 2 days alpha books one
      """
    When I run `stepmesh run --cut-waits 0 --label artifact=v7 <flags>`
    Then the exit status is 0
    And the output has "cut short by --cut-waits"
    When I run `stepmesh gate --label artifact=v7`
    Then the exit status is 1
    And the output has "a wait was cut short"

    Examples:
      | where              | flags                             |
      | on the coordinator |                                   |
      | in a published run | --team <alpha> --publish <server> |

  Scenario Outline: A typo after a long wait is named at once, <where>
    Given the file features/a.feature:
      """
      Feature: A
        Scenario: One
          Given after 2 days alpha books one
          Then alpha boks two
      """
    When I start `stepmesh run <flags>`
    And it says "waits until"
    And I press Ctrl-C
    And it ends
    Then the diagnostics have "features/a.feature:4: warning: undefined step "alpha boks two""
    And the diagnostics have "alpha books {word}"
    And the ledger is empty

    Examples:
      | where              | flags                      |
      | on the coordinator |                            |
      | here               | --server '' --team <alpha> |

  Scenario: The gate needs no coordinator
    When I run `stepmesh run --server "" --team <alpha> --label artifact=v7`
    And I run `stepmesh gate --server "" --label artifact=v7`
    Then the exit status is 0

  Scenario: Facts that no run has made are refused
    When ada calls PipelineService/PublishRun with `{"project": "shop", "run": {"uid": "u", "environment": "e", "timeZone": "UTC"}, "plans": [{"stage": 2}]}`
    Then ada calls PipelineService/PublishResults with `{"run": 1, "outcomes": [{"facts": [{"stepEnded": {}}]}]}`, and gets invalid_argument
    When I run `stepmesh cancel 1`
    And I run `stepmesh runs`
    Then the output has "1 not run"

  Scenario: A load run on the coordinator, and its thresholds
    When I run `stepmesh load --concurrency 2 --for 500ms --threshold 'alpha:p50<1h'`
    Then the exit status is 0
    And the output has "alpha books {word}"
    When I run `stepmesh load --rate 20/s --for 1s --threshold 'rate>1000' --label artifact=v7`
    Then the exit status is 1
    And the output has "whole scenarios       20"
    And the output has "rate>1000 does not hold"
    When I run `stepmesh gate --label artifact=v7`
    Then the output has "0 of 3"

  Scenario: A viewer's run is refused before any step, if it is to be published
    Given vera has an account
    And ada calls ProjectService/SetMember with `{"project": "shop", "user": "vera", "role": "ROLE_VIEWER"}`
    And commands are vera's
    When I run `stepmesh run --team <alpha> --publish <server>`
    Then the exit status is 2
    And the diagnostics have "only its members may publish"
    And the ledger is empty
