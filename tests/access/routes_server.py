from tests.access.table import PUBLIC, SIGNED_IN, api

ROUTES = [
    api("GET /health/live", PUBLIC),
    api("GET /health/ready", PUBLIC),
    api("GET /openapi.json", PUBLIC),
    api("GET capabilities", SIGNED_IN),
]
