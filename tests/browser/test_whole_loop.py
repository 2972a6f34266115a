from playwright.sync_api import expect

from tests.support import build
from tests.support.cast import PASSWORD
from tests.support.model import experience, proposals

LESSON = "Run migrations with a lock timeout, so that they fail instead of blocking checkout"
PROMPT = "Write a migration that adds a column to the orders table without blocking checkout"


def test_evidence_becomes_a_lesson_that_a_later_prompt_recalls(
    page, live_server, start_worker, model, reviewer, agent_api
):
    model.say(
        proposals(experience("E1", situation="Adding a column to the busy orders table", lesson=LESSON))
    )
    start_worker(beat=True, POWERCONTEXT_INCUBATION_QUIET_SECONDS="1", **model.environment)
    page.goto(live_server.url + reviewer.scope.get_absolute_url())
    page.get_by_label("Username").fill("reviewer")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("Nothing to review yet")).to_be_visible()

    outcome = build.outcome("Add orders.region", status="failed", command="make migrate", output="lock wait")
    assert agent_api("work/outcomes/record", source_id="turn-1", outcome=outcome).status_code == 202
    page.get_by_role("link", name="1 new Candidate").click(timeout=90_000)

    expect(page.get_by_role("region", name="Proposal")).to_contain_text(LESSON)
    expect(page.get_by_role("region", name="Evidence")).to_contain_text("make migrate")
    assert agent_api("context/prepare", query=PROMPT).json()["status"] == "empty"

    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("All caught up")).to_be_visible()
    assert LESSON in agent_api("context/prepare", query=PROMPT).json()["content"]
