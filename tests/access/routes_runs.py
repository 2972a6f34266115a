from dream.actions.runs import start_run
from dream.runs.request import DreamRequest
from tests.access.table import CONTRIBUTE, READ, api, page, thing
from tests.support.jobs import run

MODEL = {"fixtures": ("model",)}
START = "/scopes/{w.scope_id}/dreams/new/?revisions={w.experience.pk}"


@thing
def dream(w):
    request = DreamRequest(operation="refine_experience", artifacts=[w.experience.ref])
    started = start_run(w.admin, request, idempotency_key="first")
    return run(started.job)


def new_run(w):
    return {"operation": "derive_skill", "artifacts": [w.experience.ref], "idempotency_key": "second"}


ROUTES = [
    api("POST scopes/{w.scope_id}/dream", CONTRIBUTE, new_run, scoped=False, **MODEL),
    api("GET scopes/{w.scope_id}/dream", READ),
    api("GET scopes/{w.scope_id}/dream/{w.dream.pk}", READ, **MODEL),
    page("GET /scopes/{w.scope_id}/dreams/", READ),
    page("GET /scopes/{w.scope_id}/dreams/{w.dream.pk}/", READ, **MODEL),
    page(f"GET {START}", CONTRIBUTE, **MODEL),
    page(f"POST {START}", CONTRIBUTE, {"operation": "derive_skill", "idempotency_key": "third"}, **MODEL),
]
