from tests.access.table import READ, SECRET, api

# A search by name: what another scope holds is left out, not refused.
ROUTES = [api("POST skill/heads", READ, {"skills": [SECRET]})]
