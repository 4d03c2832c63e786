Feature: Hold a failed scenario, and continue it

  Rule: A local run

    Background:
      Given team alpha runs
      And the scenario:
        """
        Given alpha books one
        Then alpha sees paid
        And alpha books two
        """

    Scenario: It goes on from a second terminal, and its pass opens no gate
      When I start `stepmesh run --team <alpha> --hold 1h --label artifact=v7 -f junit:junit.xml -f json:out.json -f html:out.html -f rerun:rerun.txt -f pdf:out.pdf`
      And it says "To try the step again and go on: stepmesh continue 1 --scenario 0"
      And I run `stepmesh runs`
      Then the output has "1 held"
      When I run `stepmesh trace`
      Then the output has "paid is not there"
      When I run `stepmesh trace --groups`
      Then the output has "(held)"
      When I run `stepmesh continue 1`
      Then the exit status is 1
      And the diagnostics have "features/a.feature:5: scenario 0 is held until"
      When the gate paid opens
      And I run `stepmesh continue 1 --scenario 0`
      Then the exit status is 0
      And the output has:
        """
        ↻ Continued by ... The earlier try:
        ✗ Then alpha sees paid alpha, failed
        paid is not there
        """
      When it ends
      Then the exit status is 0
      And the output has "Run 1 passed in ..., with 1 scenario continued after a failure."
      And the ledger is:
        """
        alpha books one
        alpha looks for paid
        alpha looks for paid
        alpha looks for paid
        alpha books two
        """
      And the file junit.xml has "Continued after a failure, by "
      And the file out.json has "The earlier try, failed: Then alpha sees paid"
      And the file out.html has "passed, continued after a failure"
      And the file out.html has "paid is not there"
      And the file rerun.txt has "# passed, continued after a failure: features/a.feature:3"
      When I run `stepmesh gate --label artifact=v7`
      Then the exit status is 1
      And the output has "it passed only after somebody continued it"
      When I run `stepmesh history`
      Then the output has "↻ passed, continued after a failure"
      When I run `stepmesh runs`
      Then the output has "1 passed (1 continued after a failure)"
      When I run `stepmesh continue 1`
      Then the exit status is 2
      And the diagnostics have "run 1 has finished"
      When I run `stepmesh run --team <alpha> --hold 1h --label artifact=v7`
      And I run `stepmesh gate --label artifact=v7`
      Then the exit status is 0

    Scenario: It takes today's text, unless a step that has passed is changed
      When I start `stepmesh run --team <alpha> --hold 1h -f message:out.ndjson`
      And it says "is held until"
      And I run `sed -i 's/books one/books three/' features/a.feature`
      And I run `stepmesh continue 1`
      Then the exit status is 2
      When the scenario:
        """
        # A line more.
        Given alpha books one
        Then alpha books mended
        And alpha books added
        And alpha books two
        """
      And I run `stepmesh continue 1`
      Then the exit status is 0
      And the output has ", with edited text."
      When it ends
      Then the ledger books "one alpha looks for paid mended added two"
      And the file out.ndjson has ""text":"alpha books added""
      And the file out.ndjson has "The earlier try, failed: Then alpha sees paid"

    Scenario: An edit keeps to --max-wait, and what it drops is told
      When I start `stepmesh run --team <alpha> --hold 1h --max-wait 1m --label artifact=v7`
      And it says "is held until"
      And the gate paid opens
      And I run `sed -i 's/And alpha books two/And after 2 minutes alpha books two/' features/a.feature`
      And I run `stepmesh continue 1`
      Then the exit status is 2
      And the diagnostics have "it may now wait 2m, and its run's max-wait is 1m"
      When I run `sed -i '/books two/d' features/a.feature`
      And I run `stepmesh continue 1`
      Then the output has "Dropped: And alpha books two"
      When it ends
      Then the output has "with edited text: 1 step dropped)"
      When I run `stepmesh gate --label artifact=v7`
      Then the exit status is 1
      And the output has "it passed only after somebody continued it"

    Scenario: A file that is gone is not passed over
      When I start `stepmesh run --team <alpha> --hold 1h`
      And it says "is held until"
      And the gate paid opens
      And I run `rm features/a.feature`
      And I run `stepmesh continue 1`
      Then the exit status is 2
      And the diagnostics have "features/a.feature is not here"
      When I run `stepmesh continue 1 --scenario 7`
      Then the diagnostics have "scenario 7 of run 1 is not held; these are: [0]"
      When I run `stepmesh continue 1 --same-text`
      Then the exit status is 0

    Scenario: Somebody gives up
      When I start `stepmesh run --team <alpha> --hold 1h`
      And it says "is held until"
      And I run `stepmesh continue 1 --end`
      Then the exit status is 1
      When it ends
      Then the exit status is 1
      And the output has "gave up."
      And the ledger books "one alpha looks for paid"

    Scenario: A step that is not repeatable is said to run again
      Given the scenario:
        """
        When alpha fails
        """
      When I start `stepmesh run --team <alpha> --hold 1h`
      And it says "The step is not repeatable, and runs again from its start."
      And I run `stepmesh continue 1`
      Then the diagnostics have "scenario 0 goes on. Its failed step is not repeatable, and runs again from its start."

    Scenario: The time is up
      When I run `stepmesh run --team <alpha> --hold 300ms`
      Then the exit status is 1
      And the output has "Held for ..., until "
      And the output has "1 scenario (1 failed)"

    Scenario: An unknown outcome needs the explicit word
      Given the scenario:
        """
        When alpha holds until paid
        """
      When I start `stepmesh run --team <alpha> --hold 1h`
      And the ledger comes to show "alpha holds paid"
      And team alpha is killed and starts again
      And it says "stepmesh continue 1 --scenario 0 --unsettled 0"
      And I run `stepmesh continue 1 --scenario 0`
      Then the exit status is 1
      And the diagnostics have "scenario 0 stays held"
      And the ledger books "alpha holds paid"
      When I start `stepmesh continue 1 --unsettled 0`
      And the ledger comes to show "alpha holds paid" 2 times
      And team alpha is killed and starts again
      And it ends
      Then the diagnostics have "stepmesh continue 1 --scenario 0 --unsettled 0 --failure 2"
      When the gate paid opens
      And I run `stepmesh continue 1 --unsettled 0`
      Then the diagnostics have "scenario 0 stays held"
      When I run `stepmesh continue 1 --unsettled 0 --failure 2`
      Then the exit status is 0
      And the output has "though the step may have had its effect"
      And the ledger books "alpha holds paid alpha holds paid alpha holds paid"

  Rule: Services that the run started

    Scenario: A hold outlives a kill, and goes on with the same processes
      Given the file stepmesh.yaml:
        """
        services:
          alpha:
            command: probe
            env: {PROBE_TEAM: alpha}
        """
      And the variable STEPMESH_LINGER is "1m"
      And the scenario:
        """
        Given alpha stores order as 7
        And alpha books one
        Then alpha sees paid
        And alpha reads order
        """
      When I start `stepmesh run --hold 1h -f junit:junit.xml`
      And it says "is held until"
      And I kill it
      And the gate paid opens
      And I run `stepmesh continue 1`
      Then the exit status is 0
      And the diagnostics have "so this one finishes the run"
      And the ledger books "one alpha looks for paid alpha looks for paid alpha reads 7"
      And "alpha books one" and "alpha reads 7" were done by one process
      And the file junit.xml has "Continued after a failure"
      And the process that alpha books one ends

  Rule: A shared coordinator

    Background:
      Given a coordinator serves team alpha
      And the scenario:
        """
        Given alpha books one
        Then alpha sees paid
        """

    Scenario: A definition holds through a kill, and takes the project's present revision
      When I run `stepmesh push`
      And ada calls DefinitionService/SaveDefinition with `{"project": "shop", "definition": {"name": "nightly", "settings": {"hold": "3600s"}}}`
      And I start `stepmesh run --definition nightly`
      And it says "stepmesh continue 1 --scenario 0 --server http"
      And the coordinator is killed
      And the coordinator starts again
      And I run `sed -i 's/sees paid/books pushed/' features/a.feature`
      And I run `stepmesh push`
      And I run `sed -i 's/books pushed/books unsaved/' features/a.feature`
      And I run `stepmesh continue 1`
      Then the exit status is 0
      When it ends
      Then the output has "(by ada, with edited text: 1 step changed)"
      And the ledger books "one alpha looks for paid pushed"
      When ada calls AccountService/ListEvents with `{"project": "shop"}`
      Then the output has "continued"

    Scenario: A flag lifts the hold of a definition
      When I run `stepmesh push`
      And ada calls DefinitionService/SaveDefinition with `{"project": "shop", "definition": {"name": "nightly", "settings": {"hold": "3600s"}}}`
      And I run `stepmesh run --definition nightly --hold 0`
      Then the exit status is 1
      When I run `stepmesh continue 1`
      Then the diagnostics have "it was started without --hold"

    Scenario: A request that is sent twice gives one try, and files that were sent are sent again
      When I start `stepmesh run --hold 1h`
      And it says "is held until"
      Then ada calls RunService/ContinueScenario with `{"run": 1, "ordinal": 0}`, and gets invalid_argument
      When ada calls RunService/ContinueScenario with `{"run": 1, "ordinal": 0, "hold": 1}`
      And the ledger comes to show "alpha looks for paid" 2 times
      Then ada calls RunService/ContinueScenario with `{"run": 1, "ordinal": 0, "hold": 1}`, and gets failed_precondition
      When I run `sed -i 's/sees paid/books mended/' features/a.feature`
      And scenario 0 of run 1 is in its hold 2
      And I run `stepmesh continue 1 --detach`
      And it ends
      Then the exit status is 0
      And the ledger books "one alpha looks for paid alpha looks for paid mended"

    Scenario: A job that has fetched its scenarios takes their project's revision, and not a file of that name here
      When I run `stepmesh push`
      And I start `stepmesh run --stored --touching alpha --team <alpha> --publish <server> --hold 1h`
      And it says "is held until"
      And I run `sed -i 's/sees paid/books pushed/' features/a.feature`
      And I run `stepmesh push`
      And I run `sed -i 's/books pushed/books unsaved/' features/a.feature`
      And I run `stepmesh continue 1 --server ''`
      And it ends
      Then the output has "continued after a failure"
      And the ledger books "one alpha looks for paid pushed"

    Scenario: A continued pass that is published keeps the gate shut, and is no last pass
      When I start `stepmesh run --team <alpha> --publish <server> --hold 1h --label artifact=v7`
      And it says "stepmesh continue 1 --scenario 0 --server ''"
      And the gate paid opens
      And I run `stepmesh continue 1 --server ''`
      And it ends
      And I run `stepmesh gate --label artifact=v7`
      Then the exit status is 1
      And the output has "it passed only after somebody continued it"
      When I run `rm paid`
      And I run `stepmesh run`
      And I run `stepmesh trace 2`
      Then the output has "It has not passed in this environment before."

  Rule: The operator's limit

    Scenario: A hold is no longer than a wait may be
      Given a coordinator of team alpha has the configuration:
        """
        max-wait: 1m
        """
      And the scenario:
        """
        Then alpha sees paid
        """
      When I run `stepmesh run --hold 1h`
      Then the exit status is 2
      And the diagnostics have "hold is 1h, and this coordinator's max-wait allows 1m"
      When I run `stepmesh push`
      And ada calls RunService/SubmitRun with `{"project": "shop", "trial": true, "settings": {"hold": "900s"}}`
      Then the output has ""hold":"60s""
