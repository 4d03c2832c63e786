"""Composite steps and shared libraries."""

import json

import pytest

from stepmesh._host import steps_files
from stepmesh._host.settings import StartError

TEXT = "Step: Zoë pays\n  Given a\n"


def manifest(work, *arguments):
    return json.loads(work.run("stepmesh-behave", *arguments, "--manifest"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_from_windows_is_the_same_text(tmp_path, encoding):
    (tmp_path / "a.steps").write_bytes(("\ufeff" + TEXT.replace("\n", "\r\n")).encode(encoding))
    [file] = steps_files.read([str(tmp_path / "a.steps")])
    assert (file.file, file.text) == ("a.steps", TEXT)


@pytest.mark.parametrize(
    ("data", "given", "message"),
    [
        (TEXT.encode("latin-1"), "a.steps", "a.steps: the file is neither UTF-8"),
        ("Step: a".encode("utf-16-le"), "a.steps", "a.steps: the file is neither UTF-8"),
        (b"#" * (steps_files.MAX_MANIFEST_BYTES + 1), ".", "a.steps: the file is larger"),
        (b"", "b.steps", "b.steps: there is no such file"),
        (b"", "", "there is no such file"),
        (b"", "empty", "empty: this is neither"),
    ],
    ids=["latin-1", "no mark", "too large", "missing", "no name", "empty folder"],
)
def test_what_cannot_be_published_is_refused_by_name(tmp_path, monkeypatch, data, given, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.steps").write_bytes(data)
    (tmp_path / "empty").mkdir()
    with pytest.raises(StartError, match=message):
        steps_files.read([given])


def test_a_team_may_have_only_composite_steps(work):
    for name in "z.steps", "more/b.steps", "._z.steps", "notes.txt":
        work.write(f"parts/{name}", TEXT)
    host = work.serve("a", "--steps", "./parts/z.steps", "--steps", str(work.folder / "parts"))
    assert [file.file for file in host.describe().manifest.steps_files] == ["parts/more/b.steps", "parts/z.steps"]
    assert "has no folder steps" in work.run("stepmesh-behave", "a", "parts", "--steps", "parts", status=1)
    assert "marks nothing" in work.run("stepmesh-behave", "a", "--steps", "parts", "--shared", status=1)


def write_libraries(work):
    step = "from behave import step\n@step({!r})\ndef _(context): pass\n"
    work.write("lib/steps/own.py", "import web.steps\n" + step.format("own"))
    work.write("lib/steps/copied.py", step.format("copied"))
    work.write("web/steps.py", step.format("imported"))


@pytest.mark.parametrize(
    ("line", "shared"),
    [
        ("a lib", set()),
        ("a lib --shared", {"own", "copied", "imported"}),
        ("--shared a lib", {"own", "copied", "imported"}),
        ("--shared=web.steps a lib", {"imported"}),
        ("a --shared=lib/steps/copied.py --shared=web/ lib", {"copied", "imported"}),
    ],
)
def test_only_the_named_library_is_shared(work, line, shared):
    write_libraries(work)
    published = manifest(work, *line.split())
    assert published["team"] == "a"
    assert {pattern["source"] for pattern in published["patterns"] if pattern.get("shared")} == shared


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("a lib --shared=we", 1, "--shared=we marks nothing"),
        ("a lib --shared=", 1, "marks nothing"),
        ("a --shared lib/steps/copied.py", 2, "write --shared=lib/steps/copied.py"),
    ],
)
def test_a_mistake_in_shared_marks_nothing_else(work, line, status, message):
    write_libraries(work)
    assert message in work.run("stepmesh-behave", *line.split(), "--manifest", status=status)


def test_a_published_composite_step_runs_and_keeps_its_values_apart(work):
    work.write("features/steps/s.py", 'step("{a} pays {b}")(lambda context, a, b: print(a, "->", b))')
    work.write("team/pay.steps", "Step: {who:string} settles up\n  Given <who> pays Sam\n")
    work.write("features/a.feature", 'Feature: a\nScenario: a\nGiven "Noor" settles up')
    work.write("features/b.feature", 'Feature: b\nScenario: b\nGiven "${param.odd}" settles up')
    results = work.results(work.serve("a", "--steps", "team/pay.steps"), "--set", "odd=Noor pays Kim", status=1)
    assert results["a"][0]["result"]["status"] == "passed"
    assert "Noor -> Sam" in work.read("out.json")
    assert "`Noor pays Kim`, `Sam`" in results["b"][0]["result"]["error_message"]
    assert "-> Kim" not in work.read("out.json")


def test_a_scenario_chooses_between_two_teams_with_one_library(work):
    work.write(
        "lib/steps/s.py",
        """
        @step("the response status is {n:d}")
        def _(context, n):
            assert n == int(context.config.userdata["status"])
        """,
    )
    work.write(
        "stepmesh.yaml",
        """
        services:
          a: {command: stepmesh-behave a lib -D status=200 --shared}
          b: {command: stepmesh-behave --shared b lib -D status=404}
        """,
    )
    work.write(
        "features/a.feature",
        """
        Feature: Two teams use one step library
          Scenario: A bracket
            Then [a] the response status is 200
          @prefer:b
          Scenario: A tag
            Then the response status is 404
            And [a] the response status is 200
        """,
    )
    assert "2 passed" in work.run("stepmesh", "run")
    work.run("stepmesh", "check")

    work.write("features/a.feature", "Feature: a\nScenario: No choice\nThen the response status is 200")
    assert "@prefer:" in work.run("stepmesh", "run", status=1)
