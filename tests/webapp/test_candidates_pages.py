import re

from support import START, bash, candidate, release, repo, turn
from thrice.models.candidates import Candidate
from thrice.models.opinions import Opinion
from thrice.webapp.views.candidates import PAGE


def listed(response):
    return re.findall(r'name="id" value="(\w+)"', response.text)


def test_the_list_is_paged_filtered_and_small(client):
    made = candidate()
    card = made.card | {"times": [[int(START) + day * 86400, 0] for day in range(100)]}
    rows = [{"project": made.project_id, "title": f"Job {n}", "by_hand": 3, "card": card} for n in range(PAGE + 4)]
    Candidate.insert_many(rows).execute()
    url = f"/p/{made.project_id}/candidates"
    first, last = client.get(url), client.get(f"{url}?page={10**30}")
    assert (len(listed(first)), len({*listed(first), *listed(last)})) == (PAGE, PAGE + 5)
    assert len(first.data) < 100_000
    assert listed(client.get(f"{url}?q=release&page=x&show=x")) == [made.id]
    assert "Nothing is ignored" in client.get(f"{url}?show=ignored").text


def test_a_candidate_shows_what_its_runs_share(client):
    runs = [[release(number)] for number in range(3)]
    runs[0][0].steps[0] = bash("rm -rf dist")
    runs[1].append(turn("no, sign the tag"))
    page = client.get(f"/candidates/{candidate(runs).id[:6]}").text
    for text in ("2 of 3 runs", "What varies", "no, sign the tag", "Destructive commands", "rm -rf dist", "<code>gh<"):
        assert text in page


def test_a_huge_candidate_has_a_bounded_page(client):
    steps = [f"make target{number} {'x' * 900}" for number in range(60)]
    made = candidate([[turn("go " * 2000, *steps) for _ in range(12)] for _ in range(4)])
    assert len(client.get(f"/candidates/{made.id}").data) < 150_000


def test_markup_stays_text(client):
    text = "fix <script>{{ 7*7 }} now"
    made = candidate([[turn(text, f"make '{text}'", reply=text)] for _ in range(3)], name=text)
    Opinion.create(candidate=made, title=text, summary=text, one_off=True)
    here = f"/p/{made.project_id}"
    own = f"/candidates/{made.id}"
    for url in (f"{here}/candidates", own, f"{own}/split", f"{here}/search?q=fix", f"/turns/{made.runs()[0].turns[0]}"):
        page = client.get(url).text
        assert "&lt;script&gt;{{ 7*7 }}" in page and "<script>" not in page
    assert "Model-written" in client.get(own).text


def test_hints_name_a_covering_skill_and_other_projects(client):
    made = candidate()
    candidate(name="blog")
    (folder := repo() / ".claude" / "skills" / "release").mkdir(parents=True)
    body = "npm test, npm version, git push, gh release create"
    (folder / "SKILL.md").write_text(f"---\nname: release\ndescription: Cut a release version.\n---\n{body}")
    hints = client.get(f"/p/{made.project_id}/candidates/hints?ids={made.id},gone").text
    assert "The skill release seems to cover it" in hints and "Also in blog" in hints
    assert "you did it by hand 3 times" in client.get(f"/candidates/{made.id}").text


def test_bad_requests_get_their_message(client):
    made = candidate()
    for url, form, status, message in [
        ("/candidates/selected", {"do": "ignore"}, 422, "Tick the candidates"),
        ("/candidates/selected", {"do": "burn", "id": made.id}, 422, "Choose what to do"),
        ("/candidates/zzz/promote", {}, 404, "No candidate"),
        (f"/p/{made.project_id}/candidates/expire", {"days": "soon"}, 422, "number of days"),
        ("/turns", {}, 422, "first and the last turn"),
        ("/decisions/9/undo", {}, 404, "no decision 9"),
    ]:
        response = client.post(url, data=form)
        assert (response.status_code, message in response.text) == (status, True)
