from tests.access.table import DECIDE, PUBLIC, READ, SIGNED_IN, page
from tests.support import build

INBOX = "/scopes/{w.scope_id}/inbox"
CANDIDATE = INBOX + "/{w.candidate.pk}"


def edited(w):
    return {
        **build.experience(lesson="Edited").texts(),
        "sources": [w.source.position],
        "expected_version": 1,
    }


ROUTES = [
    page("GET /login/", PUBLIC),
    page("POST /logout/", SIGNED_IN),
    page("GET /", SIGNED_IN),
    page("GET /scopes/", SIGNED_IN),
    page("POST /scopes/", SIGNED_IN, {"title": "New", "summary": "New", "idempotency_key": "new"}),
    page(f"GET {INBOX}/", READ),
    page(f"GET {INBOX}/arrivals/", READ),
    page(f"GET {INBOX}/evidence/", READ),
    page(f"GET {INBOX}/new/experience/?target={{w.experience.artifact_id}}", DECIDE),
    page(
        f"POST {INBOX}/new/experience/", DECIDE, lambda w: {**build.experience().texts(), "account": "Seen"}
    ),
    page(f"POST {INBOX}/bulk/", DECIDE, {"action": "reject", "reason": "No", "shown": "cand_0@1"}),
    page(f"GET {CANDIDATE}/", READ),
    page(f"POST {CANDIDATE}/approve/", DECIDE, {"expected_version": 1}),
    page(f"POST {CANDIDATE}/reject/", DECIDE, {"expected_version": 1, "reason": "No"}),
    page(f"POST {CANDIDATE}/assign/", DECIDE, {"expected_version": 1}),
    page(f"POST {CANDIDATE}/comment/", DECIDE, {"text": "Why?"}),
    page(f"GET {CANDIDATE}/revise/", DECIDE),
    page(f"POST {CANDIDATE}/revise/", DECIDE, edited),
]
