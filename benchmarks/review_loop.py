"""Time recall, capture, listing and approval on one or more servers that speak the same API.

    python -m benchmarks.review_loop DATA --server http://127.0.0.1:8000 pcp_... --server URL TOKEN

Each server gets a new scope, unless a third value names one that an earlier run filled.
"""

import argparse
import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.harness import Data, Json, Server, stopwatch

SAMPLES = 100
CLIENTS = 8


def measure(server: Server, data: Data) -> Json:
    def prepare(prompt: str) -> None:
        server.call("context/prepare", query=prompt)

    first = random.randrange(10**6, 10**9)
    fresh = [data.experience(number) for number in range(first, first + 3 * SAMPLES)]
    candidates = [server.pending(experience) for experience in fresh]
    prepare("Warm up the caches")
    return {
        "prepare_short": stopwatch(prepare, data.prompts(SAMPLES, words=8)),
        "prepare_long": stopwatch(prepare, data.prompts(SAMPLES, words=60)),
        "capture": stopwatch(server.capture, (" ".join(each.values()) for each in fresh[:SAMPLES])),
        "list_50": stopwatch(lambda _: server.call("candidates/list", limit=50), range(SAMPLES)),
        "approve": stopwatch(server.approve, candidates[:SAMPLES]),
        "approve_together": approve_together(server, candidates[SAMPLES:]),
    }


def approve_together(server: Server, candidates: list[Json]) -> Json:
    def approve_share(index: int) -> int:
        own, errors = server.another(), 0
        for candidate in candidates[index::CLIENTS]:
            try:
                own.approve(candidate)
            except RuntimeError:
                errors += 1
        return errors

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        errors = sum(clients.map(approve_share, range(CLIENTS)))
    return {"per_second": round((len(candidates) - errors) / (time.perf_counter() - start)), "errors": errors}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--server", nargs="+", action="append", required=True, metavar="URL TOKEN [SCOPE]")
    parser.add_argument("--size", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    data, servers = Data(options.data), [Server(*values) for values in options.server]
    for server, values in zip(servers, options.server, strict=True):
        if len(values) < 3:
            data.seed(server.another(), options.size)
        print(f"{server.url} {server.scope_id}", flush=True)
    # In turns, so that whatever else the machine is doing falls on every server alike.
    for _ in range(options.rounds):
        for server in servers:
            print(json.dumps({"url": server.url, **measure(server.another(), data)}), flush=True)


if __name__ == "__main__":
    main()
