from tests.access.table import READ, page
from tests.support import build

TRY = "/scopes/{w.scope_id}/try/"

ROUTES = [
    page(f"GET {TRY}", READ),
    page(f"POST {TRY}", READ, {"prompt": build.experience().situation, "max_bytes": 8000}),
]
