"""The coordinator matches what behave does."""

import json
import re

import parse
import pytest

REGEXES = {
    r"(\w+) pays (\d+)": ["Zoë pays 3", "名前 pays ٣", "a-b pays 3", "x_² pays 3", "x pays ²"],
    r"(?a:(\w+))": ["Zoe", "Zoë"],
    r"(\S+)\s(\D)(\W)": ["é é!", "a 1!", "a bé"],
    r"([^\W\d]+)": ["één", "a1", "a!"],
    r"([\W_]+)([\s\S])": ["_!é", "é!"],
    r"(.*)\bé\b(.*)": ["a é b", "aé b", "a éb"],
    r"(.)\B(.)": ["éa", "é!"],
    r"(?P<a>\w+) is (?P=a)1": ["é is é1", "é is a1"],
    r"(?i:straße) (X)(?i:y(?-i:z))": ["STRAßE XYz", "straße xyz", "straße XYZ"],
    r"(?x: a \ b  # no more" + "\n)": ["a b", "ab"],
    r"a{,2}b{2}c{1,}?(c*)": ["bbcc", "aaabbc", "abc"],
    r"(a*+)a?(?>b|bc)c": ["aabc", "aabcc"],
    r"(?!no)(\w+)(?<!s)": ["yet", "not", "yes"],
    r"(in|is|out)(?: (a)(b)?)?": ["is", "out a", "in ab", "it"],
    r"[][^\\:-]+\{1}\$\N{BULLET}[\x01-\x1f]?": ["[]^\\:-{1}$•", "a{1}$•"],
    r"((a)|(b))+": ["ab", "ac"],
}
FORMATS = {
    "{} and {}": ["a and b and c", "a or b"],
    "{n:d} of {word:w}": ["-3 of één", "0x1f of a", "3.5 of a"],
    "{int:f} or {:%} or {:n}": ["1.5 or 5% or 1,000", "1 or 5% or 1"],
    "on {day:ti}": ["on 2030-01-02T10:00Z", "on Monday"],
    "{x} is {x}": ["a is a", "a is b"],
    "a/b (c) {{d}} \\ {e:l}?": ["a/b (c) {d} \\ e?", "a {d} \\ e?"],
    "[{name:>}] {rest:.2}": ["[  a] bc", "[a] bcd"],
}


def test_the_coordinator_matches_exactly_the_same_sentences(work):
    code, expected = ["def nothing(context, *args, **kwargs): pass"], {}
    for matcher, cases in ("re", REGEXES), ("parse", FORMATS):
        code.append(f"use_step_matcher({matcher!r})")
        for n, (source, texts) in enumerate(cases.items()):
            prefix = f"{matcher}{n} "
            code.append(f"given({prefix + source!r})(nothing)")
            matches = re.compile(source).fullmatch if matcher == "re" else parse.compile(source, None, True).parse
            statuses = {prefix + text: "passed" if matches(text) else "undefined" for text in texts}
            assert len(set(statuses.values())) == 2, source
            expected |= statuses
    work.write("features/steps/steps.py", "\n".join(code))
    work.write("features/a.feature", "Feature: a\n" + "".join(f"Scenario: {t}\nGiven {t}\n" for t in expected))
    results = work.results(work.serve(), status=1)
    assert {text: steps[0]["result"]["status"] for text, steps in results.items()} == expected
    assert "warning" not in work.read("log")


def manifest(work):
    printed = work.run("stepmesh-behave", "team", "--manifest")
    start = printed.index('{\n  "team"')
    return printed[:start], json.loads(printed[start:])


def test_a_pattern_reads_as_it_was_written_and_keeps_its_id_when_it_moves(work):
    step = '@when("{who} earns {n:d} points")\ndef earn(context, who, n):\n    "Credits the card."'
    work.write("features/steps/steps.py", step)
    (first,) = manifest(work)[1]["patterns"]
    assert (first["source"], first["description"]) == ("{who} earns {n:d} points", "Credits the card.")
    assert first["location"] == {"file": "features/steps/steps.py", "line": 1}
    work.write("features/steps/steps.py", '@given("more")\ndef more(context): pass\n' + step)
    assert manifest(work)[1]["patterns"][1]["id"] == first["id"]


def write_step_that_needs(work, key):
    work.write(
        "features/steps/steps.py",
        f"""
        import stepmesh

        @when("{{n:d}} points go to {{who}}")
        @stepmesh.options(needs=[{key!r}])
        def earn(context, n, who): pass
        """,
    )


def test_an_argument_may_name_a_key(work):
    write_step_that_needs(work, "card.<2>")
    assert manifest(work)[1]["patterns"][0]["needs"] == ["card.<2>"]


@pytest.mark.parametrize(
    ("key", "message"),
    [("card.<3>", "and the pattern has 2"), ("card.<0>", "counted from 1"), ("card.<who>", "counted from 1")],
)
def test_an_argument_that_the_pattern_lacks_stops_the_host(work, key, message):
    write_step_that_needs(work, key)
    assert message in work.run("stepmesh-behave", "team", "--manifest", status=1)


def test_what_cannot_be_carried_over_is_named_and_left_out(work):
    work.write(
        "features/steps/steps.py",
        """
        from behave.matchers import RegexMatcher, register_step_matcher_class

        class Backwards(RegexMatcher):
            def check_match(self, text):
                return super().check_match(text[::-1])

        use_step_matcher("re")
        @given(r"(<)?a(?(1)>)")
        @given("unclosed (")
        @given("x" * 5000)
        @given("fine")
        def one(context): pass

        register_step_matcher_class("backwards", Backwards)
        use_step_matcher("backwards")
        @when("pets")
        def two(context): pass
        """,
    )
    warnings, published = manifest(work)
    assert "steps.py:8: step '^(<)?a(?(1)>)$' is not published: it has a conditional group" in warnings
    assert "step '^unclosed ($' is not published: behave cannot compile it" in warnings
    assert "is not published: it takes 5002 bytes" in warnings
    assert "steps.py:16: step 'pets' is not published: its matcher, Backwards," in warnings
    assert [pattern["source"] for pattern in published["patterns"]] == ["^fine$"]


def test_a_filled_in_value_never_shifts_the_arguments(work):
    work.write(
        "features/steps/steps.py",
        """
        @given("{payer} pays {payee}")
        def pay(context, payer, payee):
            print(payer, "->", payee)
        """,
    )
    work.write(
        "features/a.feature",
        "Feature: a\nScenario: a\nGiven ${param.plain} pays Sam\nScenario: b\nGiven ${param.odd} pays Sam",
    )
    results = work.results(work.serve(), "--set", "plain=Noor", "--set", "odd=Noor pays Kim", status=1)
    assert results["a"][0]["output"] == ["Noor -> Sam"]
    assert "so it was not run" in results["b"][0]["result"]["error_message"]
    assert "`Noor pays Kim`, `Sam`" in results["b"][0]["result"]["error_message"]


def test_a_secret_that_would_shift_the_arguments_stays_hidden(work):
    work.write("features/steps/steps.py", 'given("{payer} pays {payee}")(lambda context, payer, payee: None)')
    work.write("features/a.feature", "Feature: a\nScenario: a\nGiven ${param.password} pays Sam")
    results = work.results(work.serve(), "--set", 'password=hunter\x01\xa0 pays "it\'s"\\zork', status=1)
    assert "`[hidden]`, `Sam`" in results["a"][0]["result"]["error_message"]
    assert "hunter" not in work.read("out.json")


def test_a_value_arrives_whole_or_the_step_is_not_run(work):
    work.write(
        "features/steps/steps.py",
        """
        from behave.cucumber_expression import use_step_matcher_for_cucumber_expressions

        def arrive(context, name, value):
            assert value == context.stepmesh.params[name]

        given('parse {name} has "{value}"')(arrive)
        use_step_matcher("re")
        given(r're (\\w+) has "((?s:.*))"')(arrive)
        use_step_matcher_for_cucumber_expressions()
        given("cucumber {word} has {string}")(arrive)
        """,
    )
    values = {"empty": "", "quotes": 'a" has "it\'s', "path": "C:\\new\\'", "lines": "a\nb\n", "odd": "odd\\"}
    steps = {
        f"{m} {name}": f'{m} {name} has "${{param.{name}}}"' for m in ("parse", "re", "cucumber") for name in values
    }
    work.write("features/a.feature", "Feature: a\n" + "".join(f"Scenario: {k}\nGiven {v}\n" for k, v in steps.items()))
    results = work.results(work.serve(), *(f"--set={name}={value}" for name, value in values.items()), status=1)
    outcomes = {name: steps[0]["result"] for name, steps in results.items()}
    refused = {name: result["error_message"] for name, result in outcomes.items() if result["status"] != "passed"}
    assert len(outcomes) == len(steps)
    assert refused.keys() == {"parse empty", "cucumber odd"}
    assert 'the value "" does not fit' in refused["parse empty"]
    assert '`odd`, `"odd\\"`' in refused["cucumber odd"]
    assert "so it was not run" in refused["cucumber odd"]
