"""The checks of e2e/run that speak HTTP: checks.py PACKAGES CHECK [ARGUMENT...]"""

from __future__ import annotations

import itertools
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from access import CheckError, Client, forwarded, metric, pod_hosts

Documents = dict[str, dict[str, Any]]
Hit = dict[str, Any]

INDEX = "/packages"
WRITTEN = "/written"
COOL = "/cool"
MAX_DOCUMENTS = 30_000
PAGE = 1000
WINDOW = 10_000
SCROLL_LIMIT = 500
# Many packages have one size, so the order rests on both keys.
SORT = [{"size": "desc"}, {"name": "asc"}]


def expect(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise CheckError(f"{what}: expected {expected!r:.300}, got {actual!r:.300}")


def read_packages(path: Path) -> Documents:
    documents: Documents = {}
    for stanza in path.read_text(encoding="utf-8", errors="replace").split("\n\n"):
        lines = stanza.replace("\n ", " ").splitlines()
        fields = {key: value for key, _, value in (x.partition(": ") for x in lines)}
        if "Package" in fields and len(documents) < MAX_DOCUMENTS:
            documents[fields["Package"]] = {
                "name": fields["Package"],
                "size": int(fields.get("Installed-Size", 0)),
                "description": fields.get("Description", fields.get("Description-en")),
            }
    if len(documents) <= WINDOW:
        raise CheckError(f"{path} must list more than {WINDOW} packages")
    return documents


def bulk(client: Client, index: str, documents: Documents) -> None:
    lines: list[object] = []
    for name, source in documents.items():
        lines += [{"create": {"_id": name}}, source]
    items = client.ok("POST", f"{index}/_bulk", lines)["items"]
    failed = [item for item in items if item["create"]["status"] != 201]
    expect("items that failed", (len(items), failed), (len(documents), []))


def batches(documents: Documents, size: int) -> Iterator[Documents]:
    remaining = iter(documents.items())
    while batch := dict(itertools.islice(remaining, size)):
        yield batch


def scroll(client: Client, index: str, request: dict[str, Any]) -> list[Hit]:
    hits: list[Hit] = []
    reply = client.ok("POST", f"{index}/_search?scroll=1m", {"size": PAGE, **request})
    while page := reply["hits"]["hits"]:
        hits += page
        cursor = {"scroll": "1m", "scroll_id": reply["_scroll_id"]}
        reply = client.ok("POST", "/_search/scroll", cursor)
    client.ok("DELETE", "/_search/scroll", {"scroll_id": reply["_scroll_id"]})
    return hits


def search_after(client: Client) -> list[Hit]:
    hits: list[Hit] = []
    request: dict[str, Any] = {"size": PAGE, "sort": SORT}
    while page := client.ok("POST", f"{INDEX}/_search", request)["hits"]["hits"]:
        hits += page
        request["search_after"] = page[-1]["sort"]
    return hits


def ids(hits: list[Hit]) -> list[str]:
    return [hit["_id"] for hit in hits]


def expect_each_once(how: str, hits: list[Hit], documents: Documents) -> None:
    read = Counter(ids(hits))
    expect(f"missed by {how}", sorted(documents.keys() - read.keys()), [])
    expect(f"repeated by {how}", [name for name, n in read.items() if n > 1], [])
    changed = [hit for hit in hits if hit["_source"] != documents.get(hit["_id"])]
    expect(f"changed in {how}", changed, [])


def load(client: Client, documents: Documents) -> None:
    kinds = {"name": "keyword", "size": "long", "description": "text"}
    properties = {field: {"type": kind} for field, kind in kinds.items()}
    client.ok("PUT", INDEX, {"mappings": {"properties": properties}})
    for batch in batches(documents, 5000):
        bulk(client, INDEX, batch)
    client.ok("POST", f"{INDEX}/_refresh")
    expect("count", client.ok("GET", f"{INDEX}/_count")["count"], len(documents))


def placement(client: Client, _: Documents, nodes: str) -> None:
    """The default five shards and one replica lie evenly, each on two hosts."""
    client.ok("GET", f"/_cluster/health{INDEX}?wait_for_status=green&timeout=60s")
    hosts = pod_hosts()
    expect("pods and hosts", [len(hosts), len(set(hosts.values()))], [int(nodes)] * 2)
    copies = client.ok("GET", f"/_cat/shards{INDEX}?format=json")
    expect("copies", Counter(copy["state"] for copy in copies), {"STARTED": 10})
    for shard in "01234":
        pair = [copy for copy in copies if copy["shard"] == shard]
        expect(f"roles in shard {shard}", {copy["prirep"] for copy in pair}, {"p", "r"})
        expect(f"hosts of shard {shard}", len({hosts[c["node"]] for c in pair}), 2)
    loads = [sum(copy["node"] == pod for copy in copies) for pod in hosts]
    expect(f"evenness of {loads}", max(loads) - min(loads) <= 1, True)


def all_documents(client: Client, documents: Documents) -> None:
    expect_each_once("scroll", scroll(client, INDEX, {"sort": ["_doc"]}), documents)


def paging(client: Client, documents: Documents) -> None:
    all_documents(client, documents)
    order = sorted(documents, key=lambda name: (-documents[name]["size"], name))
    for how, hits in [
        ("sorted scroll", scroll(client, INDEX, {"sort": SORT})),
        ("search_after", search_after(client)),
    ]:
        expect_each_once(how, hits, documents)
        expect(f"order of {how}", ids(hits), order)
    for start in range(0, WINDOW, PAGE):
        request = {"from": start, "size": PAGE, "sort": SORT}
        page = client.ok("POST", f"{INDEX}/_search", request)["hits"]["hits"]
        expect(f"page from {start}", ids(page), order[start : start + PAGE])
    status, reply = client.send("POST", f"{INDEX}/_search", {"from": WINDOW, "size": 1})
    named = "index.max_result_window" in str(reply)
    expect(f"past the window, {reply}", (status, named), (400, True))

    query = {"query": {"match": {"description": "library"}}}
    by_score = ids(scroll(client, INDEX, query))
    page = client.ok("POST", f"{INDEX}/_search", {"from": 50, "size": 50, **query})
    expect("hits on a page by score", len(page["hits"]["hits"]), 50)
    expect("page by score", ids(page["hits"]["hits"]), by_score[50:100])


def await_metric(name: str, value: float) -> None:
    deadline = time.monotonic() + 30
    while set(metric(name)) != {value} and time.monotonic() < deadline:
        time.sleep(0.5)
    expect(name, set(metric(name)), {value})


def scroll_limit(client: Client, _: Documents) -> None:
    opening = f"{INDEX}/_search?scroll=10m&size=1"
    await_metric("ostraca_scroll_contexts_open", 0)
    for _count in range(SCROLL_LIMIT):
        client.ok("POST", opening)
    status, reply = client.send("POST", opening)
    named = "search.max_open_scroll_context" in str(reply)
    expect(f"one scroll too many, {reply}", (status, named), (429, True))
    await_metric("ostraca_scroll_contexts_open", SCROLL_LIMIT)
    await_metric("ostraca_scroll_contexts_limit", SCROLL_LIMIT)
    rejected = metric("ostraca_scroll_contexts_rejected_total")
    expect(f"rejections in {rejected}", max(rejected), 1)

    client.ok("DELETE", "/_search/scroll/_all")
    await_metric("ostraca_scroll_contexts_open", 0)


def synonyms(client: Client, _: Documents, word: str) -> None:
    """The word lists have `word` for "pot", once they are read again."""
    words = {"type": "synonym", "synonyms_path": "synonyms.txt", "updateable": True}
    analyzer = {"tokenizer": "standard", "filter": ["words"]}
    analysis = {"filter": {"words": words}, "analyzer": {"pots": analyzer}}
    if client.send("GET", "/pots")[0] == 404:
        client.ok("PUT", "/pots", {"settings": {"analysis": analysis}})
    client.ok("POST", "/pots/_reload_search_analyzers")
    reply = client.ok("POST", "/pots/_analyze", {"analyzer": "pots", "text": "pot"})
    expect("synonyms", {token["token"] for token in reply["tokens"]}, {"pot", word})


def reader(client: Client, _: Documents) -> None:
    """The user of e2e/objects.yaml may read and no more, and nobody else gets in."""
    for client.login, statuses in [
        ("reader:correct horse", [200, 403]),
        ("admin:correct horse", [401, 401]),
    ]:
        replies = [client.send(method, INDEX) for method in ("GET", "DELETE")]
        expect(client.login, [status for status, _ in replies], statuses)


def cool_down(client: Client, documents: Documents) -> None:
    """An index moves to the warm pool once it prefers that."""
    client.ok("PUT", COOL, {"settings": {"number_of_replicas": 0}})
    bulk(client, COOL, next(batches(documents, PAGE)))
    tiers = {"index.routing.allocation.include._tier_preference": "data_warm,data_hot"}
    client.ok("PUT", f"{COOL}/_settings", tiers)

    def nodes() -> set[str]:
        return {c["node"] for c in client.ok("GET", f"/_cat/shards{COOL}?format=json")}

    deadline = time.monotonic() + 120
    while nodes() != {"logs-warm-0"} and time.monotonic() < deadline:
        time.sleep(0.5)
    expect("nodes", nodes(), {"logs-warm-0"})


def cooled_documents(client: Client, documents: Documents) -> None:
    client.ok("POST", f"{COOL}/_refresh")
    expect_each_once("scroll", scroll(client, COOL, {}), next(batches(documents, PAGE)))


def forget(client: Client, _: Documents, indices: str) -> None:
    client.ok("DELETE", f"/{indices}")


class Load:
    """Writes to an index of its own. No write may fail, and none may be lost."""

    def __init__(self, client: Client, documents: Documents) -> None:
        client.ok("PUT", WRITTEN)
        client.ok("GET", f"/_cluster/health{WRITTEN}?wait_for_status=green")
        self._client = client
        self._nodes = len(pod_hosts())
        self._sources = itertools.cycle(documents.values())
        self._written: Documents = {}

    def write(self, bulks: int) -> None:
        for _ in range(bulks):
            start = len(self._written)
            batch = {str(n): next(self._sources) for n in range(start, start + 20)}
            bulk(self._client, WRITTEN, batch)
            self._written |= batch
            time.sleep(0.05)

    def write_until(self, what: str, holds: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 180
        while not holds():
            expect(f"{what} in time", time.monotonic() < deadline, True)
            self.write(1)

    def write_during(self, *command: str) -> None:
        self.write(10)
        with subprocess.Popen(command) as process:
            self.write_until(
                f"the end of {command}", lambda: process.poll() is not None
            )
        expect(f"exit code of {command}", process.returncode, 0)
        self.write(50)

    def finish(self) -> None:
        green = ("green", self._nodes)
        self.write_until("green health", lambda: health(self._client) == green)
        self._client.ok("POST", f"{WRITTEN}/_refresh")
        # Successive searches use different copies.
        for _ in range(2):
            expect_each_once("scroll", scroll(self._client, WRITTEN, {}), self._written)
        self._client.ok("DELETE", WRITTEN)


def health(client: Client) -> tuple[str, int]:
    reply = client.ok("GET", "/_cluster/health")
    return reply["status"], reply["number_of_nodes"]


def node_id(client: Client, pod: str) -> str | None:
    nodes = client.ok("GET", "/_cat/nodes?format=json&h=name,id")
    return next((node["id"] for node in nodes if node["name"] == pod), None)


def write_during(client: Client, documents: Documents, *command: str) -> None:
    writer = Load(client, documents)
    writer.write_during(*command)
    writer.finish()


def kill_worker(client: Client, documents: Documents, pod: str) -> None:
    """The host of a pod loses power under load, and comes back with its disk."""
    host, before = pod_hosts()[pod], node_id(client, pod)
    writer = Load(client, documents)
    writer.write_during("docker", "kill", host)
    expect("health without the worker", health(client), ("yellow", 2))
    writer.write_during("docker", "start", host)
    writer.finish()
    expect("the node that came back", node_id(client, pod), before)


def delete_volume(client: Client, documents: Documents, pod: str) -> None:
    """A pod loses its volume under load, and comes back as a new node."""
    before = node_id(client, pod)
    writer = Load(client, documents)
    writer.write_during("kubectl", "delete", f"pvc/data-{pod}", f"pod/{pod}")
    writer.write_until("a new node", lambda: node_id(client, pod) not in (before, None))
    writer.finish()


def main(packages: str, name: str, *arguments: str) -> None:
    checks: dict[str, Any] = {
        "load": load,
        "placement": placement,
        "documents": all_documents,
        "paging": paging,
        "scroll-limit": scroll_limit,
        "synonyms": synonyms,
        "reader": reader,
        "cool-down": cool_down,
        "cooled-documents": cooled_documents,
        "forget": forget,
    }
    disruptions: dict[str, Any] = {
        "write-during": write_during,
        "kill-worker": kill_worker,
        "delete-volume": delete_volume,
    }
    # A forwarded port ends with its pod, and logs-0 is never the one that is hit.
    target = "pod/logs-0" if name in disruptions else "service/logs"
    try:
        documents = read_packages(Path(packages))
        with forwarded(target) as client:
            (checks | disruptions)[name](client, documents, *arguments)
    except CheckError as error:
        sys.exit(f"FAILED: {name}: {error}")
    print(f"ok: {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
