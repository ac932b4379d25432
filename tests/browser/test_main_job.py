"""From Claude Code history on disk to an installed skill, as a newcomer would do it."""

import skills_ref
from playwright.sync_api import expect

from draft_answers import RELEASE
from standin_agent import standin_agent
from support import release, repo, write_session


def test_from_history_to_an_installed_skill(serve):
    agent = standin_agent(RELEASE)
    for number in range(4):
        write_session(release(number))
    page = serve("web", "--import")

    page.get_by_role("navigation", name="Sections").get_by_role("link", name="Candidates").click()
    page.locator("[data-item]").get_by_role("link", name="release").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("release", ignore_case=True)
    expect(page.get_by_role("main")).to_contain_text("git push --follow-tags")
    page.get_by_role("button", name="Promote").click()
    expect(page.get_by_role("button", name="Reopen")).to_be_visible()

    page.get_by_role("button", name="Draft a skill").click()
    page.get_by_label("Note for the agent").fill("Never skip the changelog.")
    expect(page.get_by_label("The message")).to_contain_text("Never skip the changelog.")
    previewed = page.get_by_label("The message").text_content()
    assert agent.calls == []
    page.get_by_role("button", name="Draft", exact=True).click()

    expect(page.get_by_label("The skill").locator("ol > li")).to_have_count(5)
    expect(page.get_by_label("The skill")).to_contain_text("npm version <version>")
    [sent] = agent.prompts
    assert previewed in sent and all(f"npm version 1.{number}.0" in sent for number in range(4))
    folder = repo() / ".claude" / "skills" / "cut-release"
    assert not folder.exists()

    page.get_by_role("button", name="Install", exact=True).click()
    expect(page.get_by_role("heading", name="Installed")).to_be_visible()
    assert skills_ref.validate(folder) == []
    assert skills_ref.read_properties(folder).description == RELEASE["description"]
