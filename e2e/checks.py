"""The checks of e2e/run that speak HTTP: checks.py PACKAGES CHECK [ARGUMENT...]"""

from __future__ import annotations

import itertools
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from access import CheckError, Client, forwarded, metric, pod_hosts

Documents = dict[str, dict[str, Any]]
Hit = dict[str, Any]

INDEX = "/packages"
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


def write_during(client: Client, documents: Documents, *command: str) -> None:
    """Writes go on while a command runs and for a while after, and none is lost."""
    client.ok("PUT", "/written")
    client.ok("GET", "/_cluster/health/written?wait_for_status=green&timeout=60s")
    written: Documents = {}
    after = 50
    with subprocess.Popen(command) as process:
        for batch in batches(documents, 20):
            bulk(client, "/written", batch)
            written |= batch
            after -= process.poll() is not None
            if after == 0:
                break
            time.sleep(0.05)
    expect(f"exit code of {command}", process.returncode, 0)
    client.ok("GET", "/_cluster/health/written?wait_for_status=green&timeout=90s")
    client.ok("POST", "/written/_refresh")
    expect_each_once("scroll", scroll(client, "/written", {}), written)
    client.ok("DELETE", "/written")


def main(packages: str, name: str, *arguments: str) -> None:
    checks: dict[str, Any] = {
        "load": load,
        "placement": placement,
        "documents": all_documents,
        "paging": paging,
        "scroll-limit": scroll_limit,
        "write-during": write_during,
    }
    # A forwarded port ends with its pod, and logs-0 is never the one that is deleted.
    target = "pod/logs-0" if name == "write-during" else "service/logs"
    try:
        documents = read_packages(Path(packages))
        with forwarded(target) as client:
            checks[name](client, documents, *arguments)
    except CheckError as error:
        sys.exit(f"FAILED: {name}: {error}")
    print(f"ok: {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
