import json

import pytest

from support import START, files_holding, fire, release, repo, turn, write_session
from thrice.models import backups
from thrice.models.candidates import Candidate
from thrice.models.history import Project, Session, Turn
from thrice.models.settings import data_home

WORD = "zanzibarquokka"


@pytest.fixture
def history(cli):
    """Three releases, of which the first mentions WORD."""
    runs = [release(number) for number in range(3)]
    runs[0].prompt += f" for {WORD}"
    paths = [write_session(each) for each in runs]
    cli("import")
    assert set(files_holding(WORD)) >= {backups.existing()[0].name}
    return runs, paths


@pytest.mark.parametrize(("kind", "left"), [("session", 2), ("candidate", 0), ("project", 0), ("exclude", 0)])
def test_what_is_forgotten_is_in_no_file_and_never_returns(cli, history, kind, left):
    runs, paths = history
    target = {"session": paths[0].stem[:8], "candidate": Candidate.get().id, "project": "shop"}.get(kind)
    cli("forget", target) if target else cli("exclude", repo())
    assert files_holding(WORD) == files_holding("quo") == []
    write_session(runs[0], cwd=repo("elsewhere"))  # a fork
    paths[0].touch()
    cli("import"), cli("refold")
    assert Turn.select().count() == left
    assert files_holding(WORD) == []
    assert not Project.filter(name="elsewhere").exists()


def test_forgetting_a_session_keeps_the_rest_of_a_decided_candidate(cli, history):
    key = Candidate.get().id
    cli("promote", key), cli("forget", history[1][0].stem), cli("refold")
    assert [(each.id, each.status, each.run_count) for each in Candidate.select()] == [(key, "promoted", 2)]


def test_an_excluded_folder_is_never_read_and_its_forks_neither(cli):
    secret = turn(f"about {WORD}", "ls", "make")
    write_session(secret, turn("and more", at=START + 9), cwd=repo("other"))
    write_session(secret)
    cli("exclude", repo())
    cli("import")
    assert [row.prompt for row in Turn.select()] == ["and more"]
    assert json.loads(cli("exclude", "--json").stdout) == [str(repo())]
    cli("exclude", repo(), "--remove")
    write_session(turn("afterwards"))
    cli("import")
    assert {row.prompt for row in Turn.select()} == {"and more", "afterwards"}


def test_excluding_a_typo_is_an_error(cli):
    assert "not a folder" in cli("exclude", "/no/such/folder", code=1).stderr


def test_a_session_started_with_thrice_off_stays_out_of_imports_and_forks(cli):
    private = turn(f"about {WORD}", "ls", "make")
    path = write_session(private)
    assert fire("SessionStart", path, THRICE_OFF="1") == ""
    cli("import", write_session(private, turn("in the fork", at=START + 9)))
    cli("import")
    assert [row.prompt for row in Turn.select()] == ["in the fork"]
    assert not Session.filter(id=path.stem).exists()
    assert files_holding(WORD) == []


def test_a_new_pattern_scrubs_what_is_already_stored(cli, history):
    cli("rename", Candidate.get().id, f"Release {WORD}")
    (data_home() / "config.toml").write_text('secret_patterns = ["zanzibar[a-z]+"]')
    cli("import")
    assert files_holding(WORD) == []
    assert "[REDACTED:" in Turn.get(Turn.uuid == history[0][0].id).prompt
    assert Candidate.get().run_count == 3
