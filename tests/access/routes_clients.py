from tests.access.table import PUBLIC, SIGNED_IN, api, page

ROUTES = [
    api("GET whoami", SIGNED_IN),
    page("GET /api/", PUBLIC),
]
