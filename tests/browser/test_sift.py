from playwright.sync_api import expect

from standin_agent import USAGE_LIMIT, standin_agent
from support import candidate
from thrice.models.history import Project


def test_a_second_opinion_from_preview_to_decision(serve):
    made = candidate()
    Project.update(folded=Project.changes).execute()
    said = {"title": "Cut a release", "summary": "Tag it.", "reason": "One launch.", "one_off": True, "merge_with": []}
    agent = standin_agent(USAGE_LIMIT, {"candidates": [{"id": made.id, **said}]})
    page = serve()
    page.get_by_role("link", name="Candidates", exact=True).click()
    page.get_by_role("link", name="second opinion").click()
    page.get_by_text("What will be sent").click()
    expect(page.get_by_text("cut the 1.0.0 release")).to_be_visible()
    assert not agent.calls
    page.get_by_role("button", name="Ask the model").click()
    expect(page.get_by_text("usage limit")).to_be_visible()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("One launch.")).to_be_visible()
    page.get_by_role("button", name="Ignore").click()
    expect(page.get_by_text("No candidate is ready")).to_be_visible()
