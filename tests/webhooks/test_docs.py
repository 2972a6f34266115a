"""The commands in docs/webhooks.md, run as written."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from artifacts.models import Source

MANUAL = (Path(__file__).parents[2] / "docs" / "webhooks.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture
def run(live_server, scope, agent_token, sender, tmp_path):
    def run_script(script, **variables):
        environment = {
            "PATH": os.environ["PATH"],
            "EVENTS_URL": f"{live_server.url}/v1/scopes/{scope.pk}/events",
            "POWERCONTEXT_TOKEN": agent_token,
            "WEBHOOK_SECRET": sender.secret,
        }
        subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script], env=environment | variables, cwd=tmp_path, check=True
        )

    return run_script


def test_the_curl_examples(run):
    for script in blocks("sh"):
        run(script)
    stored = [(str(each.created_by), each.task_status) for each in Source.objects.order_by("position")]
    assert stored == [("claude-code", "failed"), ("ci", "succeeded")]


@pytest.mark.skipif(not shutil.which("jq"), reason="Needs jq, which GitHub's runners have.")
def test_the_github_step_keeps_a_hostile_title_as_text(run, tmp_path):
    script = yaml.safe_load(blocks("yaml")[0])[1]["run"]
    title = "Fix \"quotes\" '$(touch ran)' `touch ran`"
    (tmp_path / "test.log").write_bytes(b"FAILED test_refund \xff\n")

    run(script, TITLE=title, BRANCH="fix", STATUS="failure", RUNNER_TEMP=str(tmp_path), GITHUB_RUN_ID="7")

    assert "${{" not in script
    assert not (tmp_path / "ran").exists()
    outcome = Source.objects.get().outcome
    assert (outcome.objective, outcome.status) == (title, "failed")
    assert "FAILED test_refund" in outcome.observations[-1].text
