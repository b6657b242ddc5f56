"""opensearch-py."""

# mypy: disable-error-code="import-not-found"

import unittest
from typing import Any

import opensearchpy
from opensearchpy import OpenSearch, helpers
from testbed import ODD_IDS, PATIENCE, URLS, Case, by_id, hits, load, pots

POTS = pots(1200)


class OpenSearchTest(Case):
    def setUp(self) -> None:
        self.client = OpenSearch(URLS, timeout=PATIENCE, http_compress=True)
        self.addCleanup(self.client.close)

    def test_it_sniffs_every_node(self) -> None:
        sniffer = OpenSearch(URLS[:1], sniff_on_start=True)
        self.addCleanup(sniffer.close)
        pool = sniffer.transport.connection_pool.connections
        self.assertCountEqual([connection.host for connection in pool], URLS)
        self.assertTrue(sniffer.ping())

    def test_documents_are_written_read_and_refused(self) -> None:
        client, index = self.client, self.index("documents")
        for key in ODD_IDS:
            client.index(index=index, id=key, body={"key": key})
            self.assertEqual(client.get(index=index, id=key)["_source"], {"key": key})
        with self.assertRaises(opensearchpy.ConflictError):
            client.create(index=index, id="*", body={})
        with self.assertRaises(opensearchpy.NotFoundError):
            client.get(index=index, id="absent")
        with self.assertRaisesRegex(opensearchpy.RequestError, "already_exists"):
            client.indices.create(index=index)

    def test_the_helpers_load_scan_and_reindex(self) -> None:
        source, target = self.index("source"), self.index("target")
        actions = [{"_index": source, "_id": k, "_source": v} for k, v in POTS.items()]
        bad = {"_index": source, "_id": "bad", "n": "many"}
        done, failed = helpers.bulk(self.client, [*actions, bad], raise_on_error=False)
        statuses = [item["index"]["status"] for item in failed]
        self.assertEqual((done, statuses), (len(POTS), [400]))
        self.client.indices.refresh(index=source)
        self.assertEqual(by_id(helpers.scan(self.client, index=source, size=250)), POTS)
        self.assertEqual(helpers.reindex(self.client, source, target), (len(POTS), 0))
        self.assertEqual(by_id(hits(target)), POTS)

    def test_a_point_in_time_pages_and_is_deleted(self) -> None:
        client, index = self.client, self.index("pit")
        load(index, POTS)
        pit = client.create_pit(index=index, keep_alive="1m")["pit_id"]
        body: dict[str, Any] = {"pit": {"id": pit}, "sort": ["n"], "size": 500}
        found = []
        while page := client.search(body=body)["hits"]["hits"]:
            found += page
            body["search_after"] = page[-1]["sort"]
        self.assertEqual([hit["_id"] for hit in found], list(POTS))
        deleted = client.delete_pit(body={"pit_id": [pit]})["pits"]
        self.assertEqual(deleted, [{"successful": True, "pit_id": pit}])


if __name__ == "__main__":
    unittest.main()
