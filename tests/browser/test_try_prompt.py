from playwright.sync_api import expect

from tests.support import build

PROMPT = "Our webhooks arrive twice and customers get duplicated emails. Fix the billing handler."


def test_the_page_shows_what_the_api_gives_and_why_a_match_was_left_out(visit, reviewer, viewer, api):
    lesson = "Deduplicate webhooks on their event id, or customers get <b>duplicate</b> emails"
    build.approved(reviewer, build.experience(situation="A webhook arrives twice", lesson=lesson))
    build.approved(reviewer, build.experience(lesson="Fix the contract first"))
    page = visit(viewer, "try-prompt")

    page.get_by_label("Prompt", exact=True).fill(PROMPT)

    recalled, left_out = page.get_by_role("article").nth(0), page.get_by_role("article").nth(1)
    expect(recalled).to_contain_text("Recalled")
    expect(recalled).to_contain_text(lesson)
    expect(recalled.locator(".badge", has_text="duplicated")).to_be_visible()
    expect(left_out).to_contain_text("Shares too little with the prompt")
    assert (
        page.locator("#result pre").text_content() == api("context/prepare", query=PROMPT).json()["content"]
    )

    page.get_by_label("Prompt", exact=True).fill("yes, go ahead")
    expect(page.get_by_text("Nothing. The prompt goes on unchanged.")).to_be_visible()
