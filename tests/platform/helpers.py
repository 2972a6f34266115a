import sys
import time
from pathlib import Path

from powercontext.services.postgres import Postgres
from powercontext.services.redis import Redis

POWERCONTEXT = str(Path(sys.executable).with_name("powercontext"))


def running_services(home):
    return [service.name for service in (Postgres, Redis) if service(Path(home), Path()).is_running()]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "Timed out"
        time.sleep(0.05)
