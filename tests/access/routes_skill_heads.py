from tests.access.table import READ, api

ROUTES = [api("POST skill/heads", READ, lambda w: {"skills": [w.skill.artifact_id]})]
