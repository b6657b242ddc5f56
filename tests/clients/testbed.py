"""What tests/clients/run tells each suite, and a way to look past the client."""

import json
import os
import subprocess
import time
import unittest
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

URLS = os.environ["OSTRACA_URLS"].split(",")
PREFIX = os.environ["PREFIX"]
PROGRAMS = Path(os.environ["PROGRAMS"])
PATIENCE = 60

# Ids that must survive a URL and an action line.
ODD_IDS = ["a/b", "x y+z", "*", "50%", "töpfe?#", '"\\']

_opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url: str, method: str = "GET", body: str | None = None) -> str:
    data = None if body is None else body.encode()
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(url, data, headers, method=method)
    with _opener.open(request, timeout=PATIENCE) as reply:
        return str(reply.read().decode())


def send(method: str, path: str, body: object = None, server: str = URLS[0]) -> Any:
    text = None if body is None else json.dumps(body)
    return json.loads(fetch(server + path, method, text))


def pots(count: int) -> dict[str, dict[str, Any]]:
    """Documents by id."""
    ids = ODD_IDS + [str(n) for n in range(len(ODD_IDS), count)]
    return {
        key: {
            "n": n,
            "glaze": ["ash", "salt", "tin"][n % 3],
            "note": f"pot {n} from the kiln in Höhr 🔥",
            "fired": f"2024-03-{n % 28 + 1:02}T12:00:00Z",
            "size": {"litres": n / 8, "marks": [n % 5, n % 7]},
        }
        for n, key in enumerate(ids)
    }


def load(index: str, documents: dict[str, Any], server: str = URLS[0]) -> None:
    lines = (
        json.dumps(line) + "\n"
        for key, source in documents.items()
        for line in ({"index": {"_id": key}}, source)
    )
    reply = fetch(f"{server}/{index}/_bulk?refresh=true", "POST", "".join(lines))
    assert not json.loads(reply)["errors"], reply


def hits(index: str, server: str = URLS[0]) -> list[dict[str, Any]]:
    """All that have been written, up to 10,000."""
    send("POST", f"/{index}*/_refresh", server=server)
    reply = send("GET", f"/{index}*/_search?size=10000", server=server)
    return list(reply["hits"]["hits"])


def by_id(found: Any) -> dict[str, Any]:
    """The sources of some hits, none of which may come twice."""
    pairs = [(hit["_id"], hit["_source"]) for hit in found]
    assert len(dict(pairs)) == len(pairs), "a hit came twice"
    return dict(pairs)


def wait_until(what: str, condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.2)


class Case(unittest.TestCase):
    """Removes the indices and ends the programs that a test has started."""

    def index(self, name: str, server: str = URLS[0]) -> str:
        index = f"{PREFIX}-{name}"
        self.addCleanup(
            send, "DELETE", f"/{index}?ignore_unavailable=true", None, server
        )
        return index

    def start(self, *command: str | Path, env: dict[str, str] | None = None) -> None:
        process = subprocess.Popen(command, env=env or {})
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
