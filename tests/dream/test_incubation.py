import json
import threading
import time
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from artifacts.actions.sources import capture, erase_source
from dream.actions import incubation
from dream.actions.incubation import EXCERPT_NOTE, start_due_windows
from dream.models import Cursor, Job
from review.models import Candidate
from tests.support import build
from tests.support.jobs import eventually, in_thread, run
from tests.support.model import Status, cite_everything, experience, proposals


@pytest.fixture(autouse=True)
def quiet_at_once(model, settings):
    settings.INCUBATION_QUIET_SECONDS = 0
    model.otherwise = proposals()


def incubate():
    return [run(job) for job in start_due_windows()]


def drain():
    while incubate():
        pass


def objectives(request):
    return [item["content"]["objective"] for item in request.evidence]


def evidence_bytes(request):
    return len(json.dumps(request.evidence, ensure_ascii=False, separators=(",", ":")).encode())


def test_one_call_gives_several_experiences_each_with_its_own_evidence(agent, model):
    first, second = build.task(agent), build.task(agent)
    capture(agent, "prompt", "Not a task outcome")
    model.say(proposals(experience("E1"), experience("E2", "E1", lesson="Another")))

    [job] = incubate()

    cited = [candidate.citations.source_refs for candidate in job.candidates.order_by("pk")]
    assert cited == [[first.ref], [first.ref, second.ref]]
    assert model.requests[0].ids == ["E1", "E2"]
    assert Cursor.objects.get().position == second.position
    assert incubate() == []


def test_a_busy_scope_waits_for_32_outcomes(agent, model, settings):
    settings.INCUBATION_QUIET_SECONDS = 3600
    for _ in range(31):
        build.task(agent)
    assert incubate() == []
    build.task(agent)
    build.task(agent)
    drain()
    assert [len(request.evidence) for request in model.requests] == [32]


def test_the_byte_budget_also_fills_a_window(agent, model, settings):
    settings.INCUBATION_QUIET_SECONDS, settings.GENERATION_EVIDENCE_BYTES = 3600, 5400
    for name in "abc":
        assert incubate() == []
        build.task(agent, objective=name, output="é" * 600)
    drain()
    assert [objectives(request) for request in model.requests] == [["a", "b"]]


@pytest.mark.parametrize("filler", ["x", "語", '"', "\x01"])
def test_an_oversized_source_is_shortened_on_the_record_and_blocks_nothing(agent, model, settings, filler):
    settings.GENERATION_EVIDENCE_BYTES = 1024
    capture(agent, "huge", f"START{filler * 100_000}END", metadata={"kind": "task-outcome"})
    last = build.task(agent)
    model.otherwise = cite_everything

    drain()

    excerpt = model.requests[0].evidence[0]["excerpt"]
    assert (excerpt[:5], excerpt[-3:]) == ("START", "END")
    assert "characters left out" in excerpt
    assert 800 < evidence_bytes(model.requests[0]) <= 1024
    assert [each.current.reason for each in Candidate.objects.order_by("pk")] == [EXCERPT_NOTE, ""]
    assert Cursor.objects.get().position == last.position


def test_a_failing_window_keeps_its_place_and_backs_off(agent, model):
    source = build.task(agent)
    model.say(Status(401), Status(401))
    for seconds in (15, 30):
        assert [job.error_code for job in incubate()] == ["inference_unavailable"]
        cursor = Cursor.objects.get()
        assert cursor.position == 0
        assert abs(cursor.retry_at - timezone.now() - timedelta(seconds=seconds)) < timedelta(seconds=5)
        assert incubate() == []
        Cursor.objects.update(retry_at=timezone.now())

    assert [job.outcome for job in incubate()] == ["no_change"]
    assert Cursor.objects.values_list("position", "failures").get() == (source.position, 0)


def test_one_bad_proposal_stores_none_and_halves_the_window(agent, model, monkeypatch):
    monkeypatch.setattr(incubation, "FIRST_BACKOFF", timedelta(0))
    for name in "abcde":
        build.task(agent, objective=name)
    model.say(proposals(experience("E1"), experience("E99")))
    drain()
    assert ["".join(objectives(request)) for request in model.requests] == ["abcde", "ab", "cde"]
    assert not Candidate.objects.exists()


def test_the_cursor_and_the_candidates_commit_together(agent, model, monkeypatch):
    def propose_only_one(*args, **kwargs):
        if Candidate.objects.exists():
            raise OSError
        return propose(*args, **kwargs)

    propose = incubation.propose
    monkeypatch.setattr(incubation, "propose", propose_only_one)
    build.task(agent)
    model.say(proposals(experience("E1"), experience("E1", lesson="Another")))

    assert [job.status for job in incubate()] == ["failed"]
    assert (Cursor.objects.get().position, Candidate.objects.count()) == (0, 0)


def test_erased_sources_and_other_scopes_stay_out_of_a_window(admin, stranger, model):
    erase_source(admin, build.task(admin, objective="leaked"), reason="It held a secret")
    build.task(admin, objective="ours")
    build.task(stranger, objective="theirs")
    drain()
    assert sorted(objectives(request) for request in model.requests) == [["ours"], ["theirs"]]


def test_without_a_model_evidence_waits(agent, settings):
    build.task(agent)
    configured, settings.GENERATION_MODEL = settings.GENERATION_MODEL, None
    assert incubate() == []
    settings.GENERATION_MODEL = configured
    assert len(incubate()) == 1


@pytest.mark.django_db(transaction=True)
def test_evidence_captured_concurrently_is_incubated_exactly_once(agent, model):
    names = [[f"{writer}-{number}" for number in range(8)] for writer in range(6)]
    captured = threading.Event()

    def write(objectives, commit_delay):
        for objective in objectives:
            with transaction.atomic():
                build.task(agent, objective=objective)
                time.sleep(commit_delay)  # Gives a later Source every chance to commit first.

    def schedule():
        while not captured.is_set():
            incubate()

    build.task(agent, objective="first")
    drain()
    schedulers = [in_thread(schedule) for _ in range(2)]
    for writer in [in_thread(write, batch, 0.05 * (index % 2)) for index, batch in enumerate(names)]:
        writer.join()
    captured.set()
    for scheduler in schedulers:
        scheduler.join()
    windows_during_capture = len(model.requests) - 1
    drain()

    assert windows_during_capture > 1
    seen = [objective for request in model.requests[1:] for objective in objectives(request)]
    assert sorted(seen) == [name for batch in names for name in batch]


def test_the_real_scheduler_incubates_a_scope_that_went_quiet(start_worker, agent, model):
    model.otherwise = cite_everything
    source = build.task(agent)
    start_worker(beat=True, POWERCONTEXT_INCUBATION_QUIET_SECONDS="1", **model.environment)
    candidate = eventually(Candidate.objects.first)
    assert (candidate.citations.source_refs, candidate.origin_id) == ([source.ref], Job.objects.get().pk)
