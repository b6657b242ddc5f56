"""Reaches the SearchCluster `logs` as a person would: through kubectl."""

from __future__ import annotations

import base64
import json
import re
import ssl
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPSConnection
from typing import Any

SELECTOR = "ostraca.dev/cluster=logs"


class CheckError(Exception):
    """The cluster did not do what it should."""


def kubectl(*arguments: str) -> str:
    return subprocess.check_output(["kubectl", *arguments], text=True)


def pod_hosts() -> dict[str, str]:
    pods = json.loads(kubectl("get", "pods", "--selector", SELECTOR, "-o", "json"))
    return {pod["metadata"]["name"]: pod["spec"]["nodeName"] for pod in pods["items"]}


def metric(name: str) -> list[float]:
    """The value of a metric on each pod, read where Prometheus would."""
    values = []
    for pod in pod_hosts():
        path = f"/api/v1/namespaces/default/pods/{pod}:9600/proxy/metrics"
        found = re.search(
            rf"^{name} (\S+)$", kubectl("get", "--raw", path), re.MULTILINE
        )
        if not found:
            raise CheckError(f"{pod} has no metric {name}")
        values.append(float(found[1]))
    return values


def secret(name: str) -> dict[str, str]:
    data = json.loads(kubectl("get", "secret", name, "-o", "jsonpath={.data}"))
    return {key: base64.b64decode(value).decode() for key, value in data.items()}


class Client:
    """The admin, unless it is given another `login`."""

    def __init__(self, port: int) -> None:
        admin = secret("logs-admin")
        tls = ssl.create_default_context(cadata=admin["ca.crt"])
        tls.verify_flags |= ssl.VERIFY_X509_STRICT
        self._connection = HTTPSConnection("127.0.0.1", port, timeout=120, context=tls)
        self.login = f"{admin['username']}:{admin['password']}"

    def send(self, method: str, path: str, body: Any = None) -> tuple[int, Any]:
        """Sends a list as one JSON value to a line, and anything else as JSON."""
        if isinstance(body, list):
            kind, text = "x-ndjson", "".join(json.dumps(line) + "\n" for line in body)
        else:
            kind, text = "json", "" if body is None else json.dumps(body)
        headers = {
            "Authorization": f"Basic {base64.b64encode(self.login.encode()).decode()}",
            "Content-Type": f"application/{kind}",
        }
        self._connection.request(method, path, text.encode(), headers)
        reply = self._connection.getresponse()
        return reply.status, json.load(reply)

    def ok(self, method: str, path: str, body: Any = None) -> Any:
        status, reply = self.send(method, path, body)
        if status not in (200, 201):
            raise CheckError(f"{method} {path} gave {status}: {reply}")
        return reply


@contextmanager
def forwarded(target: str) -> Iterator[Client]:
    command = ["kubectl", "port-forward", "--address", "127.0.0.1", target, ":9200"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            port = re.search(r":(\d+) ->", process.stdout.readline())
            if not port:
                raise CheckError(f"cannot forward a port to {target}")
            # kubectl would stop once its pipe was full.
            threading.Thread(target=process.stdout.read, daemon=True).start()
            yield Client(int(port[1]))
        finally:
            process.terminate()
