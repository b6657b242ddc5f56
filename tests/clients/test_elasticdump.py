"""elasticdump, from OpenSearch to Ostraca and back."""

import os
import subprocess
import unittest
from typing import Any

from testbed import PATIENCE, PROGRAMS, URLS, Case, by_id, hits, load, pots, send

OPENSEARCH = os.environ["OPENSEARCH_URL"]

SETTINGS = {
    "number_of_shards": 2,
    "number_of_replicas": 1,
    "refresh_interval": "5s",
    "analysis": {
        "analyzer": {
            "plain": {
                "type": "custom",
                "tokenizer": "standard",
                "filter": ["lowercase", "asciifolding"],
            }
        }
    },
}
MAPPINGS = {
    "_meta": {"owner": "pottery"},
    "properties": {
        "n": {"type": "integer"},
        "glaze": {"type": "keyword", "ignore_above": 64},
        "note": {"type": "text", "analyzer": "plain"},
        "fired": {"type": "date"},
        "size": {"properties": {"litres": {"type": "double"}}},
    },
}


def copy(source: str, target: str) -> None:
    for part in ["settings", "mapping", "data"]:
        program = PROGRAMS / "node_modules/.bin/elasticdump"
        flags = [f"--input={source}", f"--output={target}", f"--type={part}"]
        command = [str(program), *flags, "--limit=500", "--quiet"]
        subprocess.run(command, check=True, timeout=PATIENCE)


def describe(index: str, server: str) -> dict[str, Any]:
    described = send("GET", f"/{index}", server=server)[index]
    settings = described["settings"]["index"]
    query = {"query": {"match": {"note": "HOHR"}}}
    return {
        "documents": by_id(hits(index, server)),
        "mappings": described["mappings"],
        "settings": {name: settings[name] for name in SETTINGS},
        "matches": send("POST", f"/{index}/_count", query, server)["count"],
    }


class ElasticdumpTest(Case):
    maxDiff = 2000

    def test_an_index_goes_there_and_back_unchanged(self) -> None:
        first, last = self.index("first", OPENSEARCH), self.index("last", OPENSEARCH)
        middle, documents = self.index("middle"), pots(1200)
        definition = {"settings": SETTINGS, "mappings": MAPPINGS}
        send("PUT", f"/{first}", definition, OPENSEARCH)
        load(first, documents, OPENSEARCH)
        original = describe(first, OPENSEARCH)
        self.assertEqual(original["documents"], documents)
        self.assertEqual(original["matches"], len(documents))

        copy(f"{OPENSEARCH}/{first}", f"{URLS[0]}/{middle}")
        self.assertEqual(describe(middle, URLS[1]), original)
        copy(f"{URLS[2]}/{middle}", f"{OPENSEARCH}/{last}")
        self.assertEqual(describe(last, OPENSEARCH), original)


if __name__ == "__main__":
    unittest.main()
