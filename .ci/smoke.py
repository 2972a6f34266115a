"""Run with the Python of a fresh install, outside the checkout: does `serve` have all that it needs?"""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

PASSWORD = "only for this smoke test"
browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())


def fetch(url: str, **form: str) -> str:
    with browser.open(url, urlencode(form).encode() if form else None, timeout=30) as response:
        return response.read().decode(errors="replace")


def check_pages(origin: str, inbox: str) -> None:
    assert json.loads(fetch(f"{origin}/health/ready"))["checks"]["database"] == "ready"
    csrf = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', fetch(f"{origin}/login/"))[0]
    fetch(f"{origin}/login/", username="admin", password=PASSWORD, csrfmiddlewaretoken=csrf)
    page = fetch(origin + inbox)
    assert re.search(rf'href="{inbox}\w+/', page), "The demo's inbox lists no Candidate"
    assets = set(re.findall(r'"(/static/[^"#]+)', page + fetch(f"{origin}/admin/")))
    assert assets, "The pages name no static file"
    for asset in assets:
        assert fetch(origin + asset), f"{asset} is empty"


def main() -> None:
    assert Path(str(files("powercontext"))).is_relative_to(sys.prefix), "This is not an installed copy"
    for name in ("examples/retries.yaml", "bundle.schema.json", "report/report.css"):
        assert files("evaluation").joinpath(name).is_file(), f"evaluation/{name} is missing"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("powercontext"), "serve", "--demo", f"--port={port}"]
    with tempfile.TemporaryDirectory() as home:
        environ = os.environ | {"POWERCONTEXT_HOME": home, "POWERCONTEXT_ADMIN_PASSWORD": PASSWORD}
        environ |= dict.fromkeys(("DATABASE_URL", "REDIS_URL", "POWERCONTEXT_PUBLIC_URL"), "")
        with subprocess.Popen(command, cwd=home, env=environ, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = re.search(r"(http://[^/]+)(\S+)", server.stdout.readline())
                assert address, "The server did not start"
                check_pages(*address.groups())
            finally:
                server.terminate()
    print("The installed copy serves the demo.")


if __name__ == "__main__":
    main()
