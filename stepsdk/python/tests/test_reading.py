"""Steps get what behave would give them: cells, doc strings, and what earlier steps have printed."""

STEPS = r"""
    import logging, sys, threading

    def note(*words):
        with open("seen", "a") as seen:
            print(*map(repr, words), file=seen)

    @step("it gets {value}")
    def gets(context, value):
        table = context.table and [context.table.headings, *(row.cells for row in context.table)]
        note(value, context.text and str(context.text), table)

    @step("it sets {key} to {value}")
    def sets(context, key, value):
        context.stepmesh.session[key] = value

    @step("it writes {word}")
    def writes(context, word):
        print(word)
        print(word.upper(), file=sys.stderr)
        logging.getLogger("app").info(word)
        logging.getLogger("app").debug("too fine")

    @step("its thread writes {word}")
    def thread_writes(context, word):
        thread = threading.Thread(target=writes, args=(context, word))
        thread.start()
        thread.join()

    @step("it looks at the output")
    def looks(context):
        note(context.captured.stdout, context.captured.stderr, context.captured.log)

    both = threading.Barrier(2)

    @step("it meets the other, and has only {word}")
    def meets(context, word):
        both.wait(60)
        writes(context, word)
        both.wait(60)
        assert (context.captured.stdout, context.captured.log) == (f"{word}\n", f"LOG_INFO:app: {word}")
"""


def same_as_behave(work, feature):
    work.write("features/steps/steps.py", STEPS)
    work.write("features/a.feature", feature.replace("'''", '"""'))
    work.run("behave")
    under_behave = work.read("seen")
    (work.folder / "seen").unlink()
    work.results(work.serve())
    assert work.read("seen") == under_behave
    return under_behave


def test_cells_and_doc_strings_are_as_behave_reads_them(work):
    seen = same_as_behave(
        work,
        r"""
        Feature: a
          Background:
            Given it gets <path> in the background
          Scenario Outline: a
            Given it gets a table
              | C:\new | \\host\share | a\|b   |
              | <path> | ${HOME}      | \d+\\n |
            And it gets a text
              '''
              Notes :SPACE
                \"\"\" <path>
              '''
            And it gets <path> in row <row.id>
            Examples:
              | path    |
              | D:\next |
        """.replace("SPACE", " "),
    )
    assert r"['C:\\new', '\\\\host\\share', 'a|b']" in seen
    assert r"'D:\\next in row 1.1'" in seen


def test_waits_references_and_composite_steps_stand_beside_behaves_reading(work):
    work.write("features/steps/steps.py", STEPS)
    work.write("features/a.steps", "Step: it goes to {where:word}\n  Given it gets <where>\n    | <where> |")
    work.write(
        "features/a.feature",
        r"""
        Feature: a
          Scenario Outline: a
            Given it sets id to a\nb
            And after 1 ms [team] it gets <path>-${session.id}
              | C:\new-${session.id} | \${session.id} |
            And it goes to town
            And it gets a comment
              | a | b | # remark
            And it gets a text
              '''
              ${session.id} :SPACE
              end
              '''
            Examples:
              | path    |
              | D:\next |
        """.replace("SPACE", " ").replace("'''", '"""'),
    )
    work.results(work.serve())
    assert work.read("seen").splitlines() == [
        r"'D:\\next-a\\nb' None [['C:\\new-a\\nb', '${session.id}']]",
        "'town' None [['town']]",
        "'a comment' None [['a', 'b']]",
        r"'a text' 'a\\nb :\nend' None",
    ]


def test_later_steps_see_what_earlier_ones_have_written(work):
    work.write(
        "features/environment.py",
        """
        def before_all(context):
            print("before all")
        """,
    )
    seen = same_as_behave(
        work,
        """
        Feature: a
          Scenario: a
            Given it writes one
            And its thread writes two
            Then it looks at the output
          Scenario: b
            Then it looks at the output
        """,
    )
    assert seen.splitlines() == [r"'one\ntwo\n' 'ONE\nTWO\n' 'LOG_INFO:app: one\nLOG_INFO:app: two'", "'' '' ''"]


def test_what_the_configuration_does_not_capture_is_not_there(work):
    work.write("behave.ini", "[behave]\ncapture_stdout = no\ncapture_log = no")
    seen = same_as_behave(work, "Feature: a\nScenario: a\nGiven it writes one\nThen it looks at the output")
    assert seen == "'' 'ONE\\n' ''\n"


def test_scenarios_that_run_at_once_capture_only_their_own_output(work):
    work.write("features/steps/steps.py", STEPS)
    scenarios = [f"Scenario: {word}\nGiven it meets the other, and has only {word}" for word in ("one", "two")]
    work.write("features/a.feature", "\n".join(["Feature: a", *scenarios]))
    assert len(work.results(work.serve(), "--parallel", "2")) == 2
