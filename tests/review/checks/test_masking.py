import json
import random
import subprocess
import sys

import pytest

from artifacts.actions.sources import capture
from artifacts.masking import find_secrets, mask_secrets
from tests.support import build

# Keys are assembled here, so that no scanner takes this file for a leak.
RANDOM = "q7Zk2Lw9Xb4Tn6Vd1Rj8Hs3Fm5Gc0PyAe7Uo"
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\n{RANDOM}"
PREFIXES = ["pcp_", "pca_", "whsec_", "sk-ant-", "sk_live_", "ghp_", "glpat-", "xoxb-", "AIza", "hf_"]
LEAKS = [
    *(("got {} back", prefix + RANDOM) for prefix in PREFIXES),
    ("id\n{}", "AKIA" + RANDOM[:16].upper()),
    ("-{}", "ghp_" + RANDOM),
    ("cookie {}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
    ("{}\ndone", f"{PEM}\n-----END RSA PRIVATE KEY-----"),
    ("{}\n(cut off)", PEM),
    ("postgres://app:{}@db/app", "sw@rdfish"),
    ("redis://:{}@cache", "swordfish"),
    ("curl -H 'Authorization: Bearer {}' api", RANDOM),
    ("curl -s -u ada:{} api", "swordfish"),
    ("authorization: Basic {}", "YWRhOnN3b3Jk"),
    ("PGPASSWORD={} psql", "swordfish"),
    ("mysql --password {} app", "swordfish"),
    ("login --api-key={}", RANDOM),
    ('{{"user": "ada", "password": "{}"}}', "correct horse"),
    ("db:\r\n  password: {}\r\n", "swordfish"),
    ('export AWS_SECRET_ACCESS_KEY="{}"', RANDOM),
    ("GET /feed?access_token={}&page=2", RANDOM),
]
HARMLESS = [
    "Authorization: Bearer $TOKEN",
    "API_KEY=<your-key>",
    "PASSWORD=${DB_PASSWORD}",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "postgres://user:password@localhost:5432/app",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "sha256:" + "9fceb02d" * 8,
    'password = os.environ["PASSWORD"]',
    "connect(password=password, token=settings.oauth2_token)",
    "password: string",
    "max_tokens=40960000",
    "docker login --password-stdin registry",
    "pip install sk-learn-compatible-estimators",
    "Use bearer authentication.",
]


@pytest.mark.parametrize(("template", "secret"), LEAKS)
def test_exactly_the_secret_is_masked_in_text_and_in_json(template, secret):
    text, masked = template.format(secret), template.format("[masked]")
    assert [text[start:end] for start, end in find_secrets(text)] == [secret]
    assert mask_secrets(text) == masked
    assert json.loads(mask_secrets(json.dumps({"output": text}))) == {"output": masked}


@pytest.mark.parametrize("text", HARMLESS)
def test_placeholders_hashes_and_code_are_left_alone(text):
    assert mask_secrets(text) == text


def test_masking_never_grows_a_text_and_is_idempotent():
    chance = random.Random(1)
    parts = [template.format(secret) for template, secret in LEAKS] + HARMLESS + ["PASSWORD=abcd"]
    for _ in range(500):
        text = "".join(part + chance.choice(["", " ", "\n", '"']) for part in chance.sample(parts, 3))
        masked = mask_secrets(text)
        assert len(masked) <= len(text)
        assert mask_secrets(masked) == masked, text


def test_masking_loads_no_framework():
    code = "import sys, artifacts.masking; sys.exit(bool({'django', 'pydantic', 'regex'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_capture_masks_before_the_digest_so_a_masked_resend_is_a_replay(agent):
    source = capture(agent, "log", f"key ghp_{RANDOM}", metadata={"env": {"DB_PASSWORD": "swordfish"}})
    assert source.text == "key [masked]"
    assert source.body.metadata == {"env": {"DB_PASSWORD": "[masked]"}}
    assert capture(agent, "log", source.text, metadata=source.body.metadata) == source


def test_a_task_outcome_stays_readable_by_either_route(agent):
    fields = {"command": 'PASSWORD="swordfish" make deploy', "output": f"ghp_{RANDOM}"}
    as_text = build.outcome(**fields).model_dump_json()
    for source in (
        build.task(agent, **fields),
        capture(agent, "t", as_text, metadata={"kind": "task-outcome"}),
    ):
        assert source.task_status == "succeeded"
        assert source.outcome.observations[0].text == '$ PASSWORD="[masked]" make deploy\n[masked]'
