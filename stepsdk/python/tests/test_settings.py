import pytest

from stepmesh._host.settings import Settings, StartError


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("0", 0),
        ("1m30s", 90),
        ("250ms", 0.25),
        ("45 seconds", 45),
        ("2 min", 120),
        ("500 millis", 0.5),
        (".5 Hrs", 1800),
        ("1 minute, and 5 secs", 65),
        ("1 week 1d", 691200),
    ],
)
def test_durations_are_read(text: str, seconds: float) -> None:
    assert Settings.read({"STEPMESH_DRAIN": text}).drain == seconds


@pytest.mark.parametrize("text", ["30", "2 months", "1s and more", "-1s"])
def test_what_is_no_duration_is_refused(text: str) -> None:
    with pytest.raises(StartError, match="write a duration"):
        Settings.read({"STEPMESH_LINGER": text})
