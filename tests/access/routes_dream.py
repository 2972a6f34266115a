from artifacts.refs import Citations
from dream.actions.generation import generate_experience
from tests.access.table import CONTRIBUTE, READ, api, thing

QUEUED = {"fixtures": ("model",), "headers": {"Prefer": "respond-async"}}


@thing
def job(w):
    return generate_experience(w.admin, Citations(source_refs=[w.source.ref]))


ROUTES = [
    api("POST experience/generate", CONTRIBUTE, lambda w: {"source_refs": [w.source.ref]}, **QUEUED),
    api(
        "POST skill/generate",
        CONTRIBUTE,
        lambda w: {"origin": "source", "source_refs": [w.source.ref]},
        **QUEUED,
    ),
    api("GET scopes/{w.scope_id}/jobs/{w.job.pk}", READ, fixtures=("model",)),
]
