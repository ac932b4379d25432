import pytest

from thrice.models.disk import data_path
from thrice.models.errors import ThriceError
from thrice.models.settings import settings


def test_a_variable_beats_the_file_which_beats_the_default(monkeypatch):
    data_path("config.toml").write_bytes(b"\xef\xbb\xbfready_runs = 5\r\nTHRICE_NOTIFY = true\r\nport = 1\r\n")
    monkeypatch.setenv("THRICE_PORT", "9000")
    assert (settings().ready_runs, settings().notify, settings().port, settings().draft_timeout) == (5, True, 9000, 900)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ready_runs = 0", "whole number above 0"),
        ("redy_runs = 3", "no setting `redy_runs`"),
        ("notify = 'perhaps'", "true or false"),
        ("provider = 'other'", "must be one of"),
        ("\nagent = claude", "line 2"),
        ("secret_patterns = [1]", "a list"),
    ],
)
def test_a_bad_setting_is_named(content, message):
    data_path("config.toml").write_text(content)
    with pytest.raises(ThriceError, match=message):
        settings()
