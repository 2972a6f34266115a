from tests.agent.machine import machine  # noqa: F401
