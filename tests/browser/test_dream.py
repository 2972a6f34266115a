from playwright.sync_api import expect

from tests.support import build
from tests.support.model import Hang, experience, verdict


def test_a_dream_goes_from_the_library_to_a_candidate_that_links_back(visit, reviewer, worker, model):
    task = build.task(reviewer)
    for lesson in ("Retry with backoff", "Add jitter"):
        build.approved(reviewer, build.experience(lesson=lesson), sources=[task])
    thinking = Hang(
        then=verdict(experience("E1", lesson="Retry with jittered backoff"), reason="<b>Same</b> advice")
    )
    model.say(thinking)
    page = visit(reviewer, "library")

    page.get_by_label("Select Retry with backoff").check()
    page.get_by_label("Select Add jitter").check()
    page.get_by_role("button", name="Dream").click()
    page.get_by_label("Target").select_option(label="Retry with backoff")
    page.get_by_role("button", name="Start the run").click()
    expect(page.get_by_role("heading", name="1 independent task behind 2 selected")).to_be_visible(
        timeout=20_000
    )
    expect(page.get_by_text("The model is reading")).to_be_visible()
    thinking.release.set()

    expect(page.get_by_text("<b>Same</b> advice")).to_be_visible(timeout=20_000)
    expect(page.locator(".graph-node")).to_have_count(3)
    run_url = page.url
    page.get_by_role("link", name="Review in the inbox").click()
    expect(page.locator(".field-lesson ins")).to_contain_text("jittered")
    page.get_by_role("link", name="Dreamed", exact=True).click()
    expect(page).to_have_url(run_url)
