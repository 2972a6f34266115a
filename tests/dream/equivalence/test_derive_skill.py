"""derive_skill: chosen Experiences give at most one new Skill, and leave the cursor alone."""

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

DERIVED = verdict(skill("E1"))


@pytest.fixture
def derive(worker, api):
    experiences = [approved_experience(api, send_task(api, key), f"Lesson {key}") for key in ("one", "two")]
    return {"operation": "derive_skill", "artifacts": experiences}


def test_it_proposes_one_new_skill_that_cites_the_selection(api, viewer, model, derive):
    extra = send_task(api, "three")
    model.say(DERIVED)

    run = dream(api, **derive, sources=[{"source_type": "content", "source_id": "three"}])

    assert (run["status"], run["outcome"], account(run)) == ("succeeded", "proposed", (1, 1, 100, 20))
    [candidate] = pending(api)
    assert run["candidate"]["candidate_id"] == candidate["candidate_id"]
    assert identity(candidate) == {
        "family": "skill",
        "status": "pending",
        "version": 1,
        "target": None,
        "source_refs": [extra],
        "artifact_refs": derive["artifacts"],
    }
    assert (candidate["audit"]["operation"], candidate["audit"]["dream_run_id"]) == (
        "derive_skill",
        run["run_id"],
    )
    assert waiting(viewer) == 3


@pytest.mark.parametrize(
    ("replies", "ending", "cost", "candidates"),
    [
        ([verdict(outcome="no_change")], "no_change", (1, 1, 100, 20), 0),
        ([verdict(outcome="needs_evidence")], "needs_evidence", (1, 1, 100, 20), 0),
        ([Status(429), DERIVED], "proposed", (2, 2, None, None), 1),
        ([Status(500), Status(500)], "inference_unavailable", (2, 2, None, None), 0),
        ([verdict(skill("E9"))], "invalid_generation_output", (1, 1, 100, 20), 0),
        ([verdict(skill("E1", name="Not A Name"))], "invalid_generation_output", (1, 1, 100, 20), 0),
        ([verdict(experience("E1"))], "invalid_generation_output", (1, 1, 100, 20), 0),
    ],
)
def test_no_ending_moves_the_cursor(api, viewer, model, derive, replies, ending, cost, candidates):
    model.say(*replies)
    run = dream(api, **derive)
    assert (run["outcome"] or run["error"], account(run)) == (ending, cost)
    assert (len(pending(api)), waiting(viewer)) == (candidates, 2)
    assert [request.body for request in model.requests] == [model.requests[0].body] * len(replies)


def test_it_takes_no_target(api, model, derive):
    assert start_dream(api, **derive, target=derive["artifacts"][0]).status_code == 422
    assert ok(api.get(f"scopes/{api.scope_id}/dream"))["runs"] == model.requests == []


def test_an_agent_may_ask_but_only_a_reviewer_makes_the_skill(
    api, agent_api, viewer, stranger, model, derive
):
    assert error_of(start_dream(Api.of(viewer), **derive)) == (403, "forbidden")
    assert start_dream(Api(Api.of(stranger).token, api.scope_id), **derive).status_code == 404
    model.say(DERIVED)
    candidate_id = dream(agent_api, **derive)["candidate"]["candidate_id"]

    assert error_of(approve(agent_api, candidate_id)) == (403, "forbidden")
    revision = ok(approve(api, candidate_id))["result_artifact"]
    assert (revision["family"], revision["revision"], lineage_sources(api, revision)) == (
        "skill",
        1,
        ["one", "two"],
    )
