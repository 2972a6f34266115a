"""Redis only wakes workers, so it may repeat a message, forget one, or be away."""

from dream import broker
from tests.dream.faults.cases import KINDS, PATIENCE, Incubating
from tests.support import build
from tests.support.jobs import eventually


def deliver_again(cases):
    for case in cases * 4:
        broker.wake(case.job.pk)


def test_a_task_delivered_again_during_and_after_its_run_runs_once(cluster):
    cases = [kind(cluster).start_hanging() for kind in KINDS]
    deliver_again(cases)
    for case in cases:
        case.await_call()
        deliver_again([case])
        case.release()
        case.finished()
    deliver_again(cases)

    # The queue is first in, first out, so every repeat has been taken once this has run.
    Incubating(cluster).start().finished()
    for case in cases:
        case.assert_proposed_once(calls=1)


def test_jobs_outlive_a_flush_of_their_messages(cluster):
    Incubating(cluster).start().finished()  # The worker is up and connected.
    with cluster.frozen():
        # A frozen worker's last read is still open, and swallows one message.
        broker.wake("no such job")
        cases = [kind(cluster).start() for kind in KINDS]
        queued = str(cluster.queued_messages())
        assert all(case.job.pk in queued for case in cases)
        cluster.flush_redis()
    for case in cases:
        case.assert_proposed_once(calls=1)


def test_jobs_are_admitted_and_finished_while_redis_is_down(cluster):
    running = [kind(cluster).start_hanging() for kind in KINDS]
    for case in running:
        case.await_call()
    cluster.redis.stop()

    admitted = [kind(cluster).start() for kind in KINDS]
    for case in running:
        case.release()
        case.assert_proposed_once(calls=1)
    assert [case.scope.jobs.get().status for case in admitted] == ["queued", "queued"]

    cluster.redis.start()
    for case in admitted:
        case.assert_proposed_once(calls=1)

    # The scheduler has survived too: nothing else starts this window.
    window = admitted[-1]
    window.sources.append(build.task(window.admin, objective=window.name))
    eventually(lambda: len(window.candidates()) == 2, PATIENCE)
    window.assert_read_once()
