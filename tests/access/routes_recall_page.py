from tests.access.table import READ, SECRET, page

TRY = "/scopes/{w.scope_id}/try/"

ROUTES = [
    page(f"GET {TRY}", READ),
    page(
        f"POST {TRY}",
        READ,
        lambda w: {"prompt": f"Approved {SECRET} {w.experience.value.situation}", "max_bytes": 8000},
    ),
]
