"""After an erasure, the body is nowhere in the database, and whatever cites it says so."""

from zipfile import ZipFile

from django.core.management import call_command

from artifacts.actions.sources import erase_source
from dream.models import DreamRun, Job
from tests.dream.test_runs import start
from tests.support import build
from tests.support.cast import Api, signed_in
from tests.support.jobs import run
from tests.support.model import experience, verdict

LEAK = "quokkaleak"


def occurrences(tmp_path):
    call_command("backup", tmp_path / "all.zip")
    with ZipFile(tmp_path / "all.zip") as backup:
        return backup.read("database.sql").decode().lower().count(LEAK)


def test_a_body_that_was_cited_checked_and_dreamt_on_leaves_no_copy(transactional_db, admin, model, tmp_path):
    api = Api.of(admin)
    task = build.task(admin, objective=LEAK, status="failed", command=f"run {LEAK}", output=f"no {LEAK}")
    event = {"type": "task.outcome", "data": build.outcome(LEAK)}
    assert api.send("POST", f"scopes/{api.scope_id}/events", event, {"webhook-id": "1"}).status_code == 202
    revision = build.approved(admin, sources=[task])
    pending = build.pending(admin, build.experience(lesson="Another"), sources=[task])
    model.say(verdict(experience("E1")))
    run(Job.objects.get(pk=start(api, [revision]).json()["run_id"]))
    assert LEAK in str(model.requests[0].evidence)
    assert occurrences(tmp_path)

    for source in admin.scope.sources.all():
        erase_source(admin, source, reason="It held a password")

    assert occurrences(tmp_path) == 0
    dream = DreamRun.objects.get()
    silent = []
    for citing in (revision, pending, dream, dream.result.candidate):
        page = signed_in(admin).get(citing.get_absolute_url()).text.lower()
        assert LEAK not in page
        if "erased" not in page:
            silent.append(citing)
    assert silent == []
