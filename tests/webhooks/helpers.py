import json
from datetime import timedelta

from django.test import Client
from django.utils import timezone
from standardwebhooks import Webhook


def validation(*checks, **fields):
    return {"type": "validation.result", "data": {"title": "Nightly build", "checks": list(checks), **fields}}


VALIDATION = validation({"command": "make test", "exit_code": 2, "output": "1 failed"})


def usage(revision, **fields):
    return {
        "skill_ref": revision.ref.model_dump(),
        "package_digest": f"sha256:{revision.package_digest}",
        "target_id": "laptop",
        "selected": True,
        "invoked": "true",
        "validation": "passed",
        "outcome": "success",
        **fields,
    }


def send(api, event=VALIDATION, id="1"):
    body = event if isinstance(event, bytes) else json.dumps(event)
    path = f"/v1/scopes/{api.scope_id}/events"
    return api.client.post(path, body, "application/json", headers={"webhook-id": id})


def send_signed(scope_id, secret, *, id="1", age=timedelta(), body=None, headers=None):
    signed, at = json.dumps(VALIDATION), timezone.now() - age
    standard = {
        "webhook-id": id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": Webhook(secret).sign(id, at, signed),
    }
    path = f"/v1/scopes/{scope_id}/events"
    return Client().post(path, body or signed, "application/json", headers=standard | (headers or {}))
