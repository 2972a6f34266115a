"""Incubation: a window of task outcomes gives any number of new Experiences, and moves the cursor."""

import pytest

from dream.actions.incubation import start_due_windows
from tests.dream.equivalence.public import (
    account,
    approve,
    identity,
    lineage_sources,
    ok,
    pending,
    send_task,
    waiting,
    when_finished,
)
from tests.support.cast import Api, error_of
from tests.support.model import Status, experience, proposals

TWO_LESSONS = proposals(experience("E1"), experience("E2", "E3", lesson="Pin the generator's version"))


@pytest.fixture
def tasks(worker, agent_api, settings):
    settings.INCUBATION_QUIET_SECONDS = 0
    return [send_task(agent_api, key) for key in ("one", "two", "three")]


def tick(api):
    """What the scheduler does every few seconds. No route starts a window."""
    return [when_finished(api, f"scopes/{api.scope_id}/jobs/{job.pk}") for job in start_due_windows()]


def test_one_call_proposes_several_new_experiences(api, viewer, model, tasks):
    model.say(TWO_LESSONS)
    assert waiting(viewer) == 3

    [job] = tick(api)

    assert (job["status"], job["outcome"], account(job)) == ("succeeded", "proposed", (1, 1, 100, 20))
    assert job["candidates"] == pending(api)
    new = {"family": "experience", "status": "pending", "version": 1, "target": None, "artifact_refs": []}
    assert [identity(each) for each in pending(api)] == [
        new | {"source_refs": tasks[:1]},
        new | {"source_refs": tasks[1:]},
    ]
    assert (waiting(viewer), tick(api), len(model.requests)) == (0, [], 1)


@pytest.mark.parametrize(
    ("replies", "ending", "cost", "candidates", "left"),
    [
        ([proposals()], "no_change", (1, 1, 100, 20), 0, 0),
        ([Status(500), TWO_LESSONS], "proposed", (2, 2, None, None), 2, 0),
        ([Status(500), Status(429)], "inference_unavailable", (2, 2, None, None), 0, 3),
        ([Status(401)], "inference_unavailable", (1, 1, None, None), 0, 3),
        ([proposals(experience("E1"), experience("E4"))], "invalid_generation_output", (1, 1, 100, 20), 0, 3),
        ([proposals(experience("E1", target="E2"))], "invalid_generation_output", (1, 1, 100, 20), 0, 3),
    ],
)
def test_the_cursor_moves_exactly_when_the_job_succeeds(
    api, viewer, model, tasks, replies, ending, cost, candidates, left
):
    model.say(*replies)
    [job] = tick(api)
    assert (job["outcome"] or job["error"]["code"], account(job)) == (ending, cost)
    assert (len(pending(api)), waiting(viewer), len(model.requests)) == (candidates, left, len(replies))


def test_the_next_window_holds_only_what_came_since(api, agent_api, model, tasks):
    model.say(proposals(), proposals(experience("E1")))
    tick(api)
    later = send_task(agent_api, "four")
    tick(api)
    assert [item["content"]["objective"] for item in model.requests[1].evidence] == ["four"]
    assert [each["source_refs"] for each in pending(api)] == [[later]]


def test_only_a_reviewer_makes_it_a_revision(api, agent_api, viewer, stranger, model, tasks):
    model.say(TWO_LESSONS)
    [job] = tick(api)
    candidate_id = job["candidates"][1]["candidate_id"]

    assert Api.of(stranger).get(job["url"].removeprefix("/v1/")).status_code == 404
    for caller in (agent_api, Api.of(viewer)):
        assert error_of(approve(caller, candidate_id)) == (403, "forbidden")
    revision = ok(approve(api, candidate_id))["result_artifact"]
    assert (revision["revision"], lineage_sources(api, revision)) == (1, ["three", "two"])
