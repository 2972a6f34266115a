"""refine_experience: chosen Experiences give at most one Experience, and leave the cursor alone."""

import pytest

from tests.dream.equivalence.public import (
    account,
    approve,
    approved_experience,
    dream,
    identity,
    lineage_sources,
    ok,
    pending,
    send_task,
    start_dream,
    waiting,
)
from tests.support.cast import Api, error_of
from tests.support.model import Status, experience, skill, verdict

REFINED = verdict(experience("E1", "E2"))


@pytest.fixture
def experiences(worker, api):
    return [approved_experience(api, send_task(api, key), f"Lesson {key}") for key in ("one", "two")]


@pytest.fixture
def refine(experiences):
    return {"operation": "refine_experience", "artifacts": experiences, "target": experiences[0]}


@pytest.mark.parametrize("replaces", [True, False])
def test_it_proposes_one_experience_that_cites_the_selection(
    api, viewer, model, experiences, refine, replaces
):
    target = experiences[0] if replaces else None
    model.say(REFINED)

    run = dream(api, **refine | {"target": target})

    assert (run["status"], run["outcome"], account(run)) == ("succeeded", "proposed", (1, 1, 100, 20))
    [candidate] = pending(api)
    assert run["candidate"]["candidate_id"] == candidate["candidate_id"]
    assert identity(candidate) == {
        "family": "experience",
        "status": "pending",
        "version": 1,
        "target": target,
        "source_refs": [],
        "artifact_refs": experiences,
    }
    assert (candidate["audit"]["operation"], candidate["audit"]["dream_run_id"]) == (
        "refine_experience",
        run["run_id"],
    )
    assert waiting(viewer) == 2


@pytest.mark.parametrize(
    ("replies", "ending", "cost", "candidates"),
    [
        ([verdict(outcome="no_change")], "no_change", (1, 1, 100, 20), 0),
        ([verdict(outcome="needs_evidence")], "needs_evidence", (1, 1, 100, 20), 0),
        ([Status(500), REFINED], "proposed", (2, 2, None, None), 1),
        ([Status(500), Status(429)], "inference_unavailable", (2, 2, None, None), 0),
        ([verdict(experience("E9"))], "invalid_generation_output", (1, 1, 100, 20), 0),
        ([verdict(skill("E1"))], "invalid_generation_output", (1, 1, 100, 20), 0),
        (
            [REFINED | {"decision": [REFINED["decision"]] * 2}],
            "invalid_generation_output",
            (1, 1, 100, 20),
            0,
        ),
    ],
)
def test_no_ending_moves_the_cursor(api, viewer, model, refine, replies, ending, cost, candidates):
    model.say(*replies)
    run = dream(api, **refine)
    assert (run["outcome"] or run["error"], account(run)) == (ending, cost)
    assert (len(pending(api)), waiting(viewer)) == (candidates, 2)
    # A retry goes on with the same attempt at a proposal. It explores nothing.
    assert [request.body for request in model.requests] == [model.requests[0].body] * len(replies)


def test_asking_again_costs_nothing(api, model, refine):
    model.say(REFINED)
    assert dream(api, **refine) == dream(api, **refine)
    assert len(model.requests) == len(pending(api)) == 1


def test_an_agent_may_ask_but_only_a_reviewer_replaces_the_target(
    api, agent_api, viewer, stranger, model, refine
):
    assert error_of(start_dream(Api.of(viewer), **refine)) == (403, "forbidden")
    assert start_dream(Api(Api.of(stranger).token, api.scope_id), **refine).status_code == 404
    model.say(REFINED)
    candidate_id = dream(agent_api, **refine)["candidate"]["candidate_id"]

    assert error_of(approve(agent_api, candidate_id)) == (403, "forbidden")
    revision = ok(approve(api, candidate_id))["result_artifact"]
    assert (revision, lineage_sources(api, revision)) == (refine["target"] | {"revision": 2}, ["one", "two"])
