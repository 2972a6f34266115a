"""Every release must restore, migrate and verify the backups of those before it.

Add one for each release with `pytest tests/keeping/make_fixture.py`, and never change it afterwards.
"""

import json
from pathlib import Path

import psycopg

FOLDER = Path(__file__).with_name("backups")


def test_each_stored_backup_restores_and_can_be_read(elsewhere):
    backups = sorted(FOLDER.glob("*.zip"))
    assert backups
    for backup in backups:
        restored = elsewhere.run("restore", backup, "--replace")
        assert restored.stdout.endswith("No problems.\n"), restored.stderr

        with psycopg.connect(elsewhere.url) as database:
            [(scope_id,)] = database.execute("SELECT scope_id FROM dream_dreamrun")
        exported = elsewhere.run("export", "experiences.jsonl", "--scope", scope_id).stdout.splitlines()
        assert {json.loads(line)["family"] for line in exported} == {"experience"}
