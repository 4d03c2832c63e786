Feature: A shared coordinator

  Scenario: A run outlives its client and its coordinator
    Given a coordinator serves team alpha
    And the scenario tagged @hooks:
      """
      Given alpha books one
      And alpha holds until gate
      And after 300ms alpha books two
      """
    When I start `stepmesh run --format junit:junit.xml`
    And the ledger comes to show "alpha holds gate"
    And the coordinator is killed
    And it says "Lost touch with"
    And the coordinator starts again
    And the gate gate opens
    And it ends
    Then the exit status is 0
    And the output has "Run 1 passed"
    And the file junit.xml has "Journey"
    And the ledger is:
      """
      alpha sets up
      alpha books one
      alpha holds gate
      alpha books two
      alpha cleans up
      """

  Scenario: SIGTERM lets the step in flight end, and starts no other
    Given a coordinator serves team alpha
    And the scenario:
      """
      Given alpha holds until gate
      And alpha books two
      """
    When I run `stepmesh run --detach`
    Then the output has "1"
    When the ledger comes to show "alpha holds gate"
    And the coordinator is told to stop
    And the gate gate opens
    And the coordinator has stopped
    Then the ledger ends with "alpha holds gate"
    When team alpha is stopped
    And team alpha starts again at the same address
    And the coordinator starts again
    And I run `stepmesh follow 1`
    Then the exit status is 0
    And the ledger ends with "alpha books two"

  Scenario: Ctrl-C cancels the run, and the log says who did
    Given a coordinator serves team alpha
    And the scenario tagged @hooks:
      """
      Given after 2 days alpha books one
      """
    When I start `stepmesh run`
    And it says "waits until"
    And I press Ctrl-C
    And it ends
    Then the exit status is 1
    And the output has "Run 1 was cancelled"
    And the ledger ends with "alpha cleans up"
    When ada calls AccountService/ListEvents with `{"project": "shop", "pageSize": 1}`
    Then the output has ""action":"cancelled run","actor":"ada""

  Scenario: An idempotency key gives one run
    Given a coordinator serves team alpha
    And the scenario:
      """
      Given alpha books one
      """
    When I run `stepmesh run --key build-7 --order random`
    And I run `stepmesh run --key build-7 --order random`
    Then the output has "Run 1 passed"
    And the ledger books "one"
    When I run `stepmesh run --key build-7 --set other=1`
    Then the exit status is 2
    And the diagnostics have "used for a different request"

  Scenario: A rerun leaves an unknown outcome out unless it is named
    Given team beta runs
    And a coordinator serves teams alpha and beta
    And the file features/a.feature:
      """
      Feature: Test
        Scenario: Passes
          Given alpha books one
        Scenario: Flaky
          Given alpha fails once at mended
        Scenario: Unknown
          Given beta holds until gate
      """
    When I start `stepmesh run`
    And the ledger comes to show "beta holds gate"
    And team beta is killed
    And team beta starts again at the same address
    And it ends
    And the gate gate opens
    And I run `stepmesh rerun 1`
    Then the exit status is 1
    And the output has "1 scenario (1 passed)"
    And the diagnostics have "Left out: features/a.feature:6"
    When I run `stepmesh rerun 1 --unsettled 2`
    Then the exit status is 0
    And the output has "2 scenarios (2 passed)"

  Scenario: Secrets come from either side, and are stored by neither
    Given the variable OPERATORS is "operator-secret-1"
    And the variable OWN is "pipeline-secret-2"
    And a coordinator of team alpha has the configuration:
      """
      params: {theirs: {env: OPERATORS}}
      """
    And the file stepmesh.yaml:
      """
      params: {mine: {env: OWN}}
      """
    And the scenario:
      """
      Given alpha hides the parameter theirs, reversed, as a
      And alpha hides the parameter mine, reversed, as b
      And alpha blurts out b
      """
    When I run `stepmesh run`
    And I run `stepmesh rerun 1`
    Then the ledger shows "alpha blurts 17 bytes" 2 times
    When ada calls RunService/RerunFailed with `{"run": 1}`, and gets failed_precondition
    And I run `stepmesh run --dry-run --format message`
    Then no file and no output has "-secret-"
    And no file and no output has "-terces-"

  Scenario: An environment is reserved
    Given a coordinator of team alpha has the configuration:
      """
      environments:
        acceptance: {projects: [release]}
      """
    And bo has an account
    And the scenario:
      """
      Given alpha books one
      """
    When I run `stepmesh run --env acceptance`
    Then the exit status is 2
    And the diagnostics have "environment acceptance is reserved, and not for project shop"
    And bo calls ProjectService/CreateProject with `{"name": "release"}`, and gets permission_denied
    And ada calls ProjectService/CreateProject with `{"name": "release"}`
    When I run `stepmesh run --env acceptance --project release`
    Then the exit status is 0
    When I run `stepmesh run --env nowhere`
    Then the diagnostics have "has no environment "nowhere"; it has acceptance, default"
    When I run `stepmesh run --team <alpha>`
    Then the diagnostics have "--team is not for a shared coordinator"

  Scenario: Use is counted in every project, and shown only to those who may read it
    Given team bank runs, with the patterns:
      | Pattern              |
      | it costs {int} euros |
    And team bank.next runs
    And a coordinator serves team bank
    And bo has an account
    And the file private/plan.feature:
      """
      Feature: Takeover
        Scenario: Confidential
          Given it costs 777 euros
        Scenario: Unrelated
          Given nobody has this
      """
    And I run `stepmesh push private`
    And the variable STEPMESH_PROJECT is ""
    And commands are bo's
    When I run `stepmesh check --candidate <bank.next>`
    Then the exit status is 1
    And the output has "checked only for the people of team bank"
    And the output lacks "in 1 scenario"
    When bo calls CatalogService/Check with `{"candidate": {"team": "probe", "patterns": [{"id": "1", "kind": 2, "source": "^it costs 7.*"}]}}`
    Then the output lacks "otherScenarios"
    And the output lacks "ambiguous"
    When ada calls AccountService/SetTeamPerson with `{"team": "probe", "user": "bo"}`
    And bo calls CatalogService/Check with `{"candidate": {"team": "probe", "patterns": [{"id": "1", "kind": 2, "source": "^it costs 7.*"}]}}`
    Then the output has ""otherScenarios":1"
    And the output lacks "777"
    And the output lacks "plan.feature"
    When I run `stepmesh owners`
    Then the output has "1 scenario: 1 in other projects"
    When ada calls AccountService/SetTeamPerson with `{"team": "bank", "user": "bo"}`
    And I run `stepmesh check --candidate <bank.next>`
    Then the output has "in shop:private/plan.feature:2 Confidential"
    When I run `stepmesh owners --format json`
    Then the output lacks "nobody has this"

  Scenario: A file that cannot be read is not taken for one that uses nothing
    Given team bank runs, with the patterns:
      | Pattern              |
      | it costs {int} euros |
    And team bank.next runs
    And a coordinator serves team bank
    And bo has an account
    And the file private/plan.feature:
      """
      Feature: Takeover
        Scenario: Half done
          Given it costs 777 euros
        Examples without a colon
      """
    And I run `stepmesh push private`
    And the variable STEPMESH_PROJECT is ""
    When I run `stepmesh check --candidate <bank.next>`
    Then the exit status is 1
    And the output has "error: the change could break a scenario, and some files cannot be read...(shop:private/plan.feature:4:"
    When I run `stepmesh check --candidate <bank>`
    Then the exit status is 0
    And the output has "warning: some files cannot be read"
    When I run `stepmesh check --candidate <bank.next> private --server "" --team <bank>`
    Then the exit status is 1
    When commands are bo's
    And I run `stepmesh owners`
    Then the exit status is 0
    And the diagnostics have "are not counted (1 in projects that you are not in)"

  Scenario: Push and pull lose no edit
    Given a coordinator serves team alpha
    And the scenario:
      """
      Given alpha books one
      """
    When I run `stepmesh push`
    Then the output has "saved features/a.feature"
    When ada calls FileService/ChangeFiles with `{"project": "shop", "changes": [{"path": "features/a.feature", "baseRevision": 1, "text": "Feature: Edited\r\nScenario: A\nGiven alpha books web\n"}]}`
    And I run `stepmesh push`
    Then the diagnostics have "'stepmesh pull' fetches that"
    When I run `stepmesh run --stored`
    Then the ledger books "web"
    When the scenario:
      """
      Given alpha books laptop
      """
    And I run `stepmesh push`
    Then the exit status is 1
    And the diagnostics have "it differs here from revision 2, which ada saved"
    When I run `stepmesh pull`
    Then the exit status is 1
    And the file features/a.feature has "laptop"
    When I run `stepmesh pull --force`
    Then the file features/a.feature has "books web"
    When I run `stepmesh push`
    And ada calls FileService/ListFiles with `{"project": "shop"}`
    Then the output lacks "pushed"
    When I run `rm -r .stepmesh`
    And I run `stepmesh push`
    Then the diagnostics have "There was nothing to change."
    When the scenario:
      """
      Given alpha books git
      """
    And I run `rm -r .stepmesh`
    And I run `stepmesh push`
    Then the output has "saved features/a.feature"
    When I run `mv features/a.feature features/b.feature`
    And I run `stepmesh push`
    Then the output has:
      """
      deleted features/a.feature
      saved features/b.feature
      """

  Scenario: Flags override a definition, and the configuration does not
    Given a coordinator serves team alpha
    And the file features/a.feature:
      """
      Feature: Test
        Scenario: First
          Given alpha books one
        Scenario: Second
          Given alpha books two
          And after 20ms alpha logs late
      """
    And the file stepmesh.yaml:
      """
      max-wait: 1ms
      """
    And I run `stepmesh push`
    And ada calls DefinitionService/SaveDefinition with `{"project": "shop", "definition": {"name": "all"}}`
    When I run `stepmesh run --definition all --order reverse`
    Then the ledger books "two one"
    When I run `stepmesh run --definition all --max-wait 1ms`
    Then the diagnostics have "max-wait is 1ms"

  Scenario: Signing in, and out
    Given a coordinator serves team alpha
    And the variable STEPMESH_TOKEN is ""
    When I run `stepmesh runs`
    Then the diagnostics have "run 'stepmesh login --server <server>'"
    When I run `sh -c 'echo wrong | stepmesh login --user ada'`
    Then the diagnostics have "the name or the password is wrong"
    When I run `sh -c 'echo correct horse battery | stepmesh login --user " Ada"'`
    And I run `stepmesh runs`
    Then the exit status is 0
    When I run `stepmesh logout`
    And ada calls AccountService/ListEvents with `{"pageSize": 1}`
    Then the output has "revoked token"
    And no file and no output has "correct horse battery"
    When I run `stepmesh runs --server http://stepmesh.example`
    Then the diagnostics have "its URL must start with https"

  Scenario: Off loopback it needs TLS or a proxy, and SQLite takes one coordinator
    Given a coordinator serves team alpha
    When I run `stepmesh serve --listen 0.0.0.0:0`
    Then the exit status is 2
    And the diagnostics have "needs TLS"
    When I run `stepmesh serve --listen 127.0.0.1:0 --data server`
    Then the diagnostics have "several need PostgreSQL"

  Scenario: It finishes a run whose own process has died
    Given a coordinator of team alpha has the configuration:
      """
      sweep: 1s
      """
    And the scenario:
      """
      Given alpha holds until gate
      And alpha books two
      """
    When I start `stepmesh run --server "" --data server --team <alpha>`
    And the ledger comes to show "alpha holds gate"
    And I kill it
    And the gate gate opens
    And run 1 finishes
    Then the ledger is:
      """
      alpha holds gate
      alpha books two
      """

  Scenario: After a restore, nothing that may have run since is run again
    Given a coordinator serves team alpha
    And the scenario:
      """
      Given alpha holds until gate
      And alpha books money
      """
    When I run `stepmesh run --detach`
    And the ledger comes to show "alpha holds gate"
    And I run `stepmesh backup copy --data server`
    And the gate gate opens
    And run 1 finishes
    And the coordinator is stopped
    And I run `rm -r server`
    And I run `stepmesh restore copy --data server`
    Then the diagnostics have "ended with unknown outcomes: [1]"
    When the coordinator starts again
    And I run `stepmesh follow 1 --format message:messages.ndjson`
    Then the exit status is 1
    And the output has "the record was restored from a backup"
    And the ledger is:
      """
      alpha holds gate
      alpha books money
      """
