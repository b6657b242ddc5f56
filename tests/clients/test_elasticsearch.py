"""elasticsearch-py, in whichever of 8 and 9 is on the path."""

# mypy: disable-error-code="import-not-found"

import unittest
from typing import Any

import elasticsearch
from elasticsearch import Elasticsearch, dsl, helpers
from testbed import ODD_IDS, PATIENCE, PREFIX, URLS, Case, by_id, hits, load, pots

POTS = pots(1200)


class ElasticsearchTest(Case):
    def setUp(self) -> None:
        self.client = self.connect(URLS)

    def connect(self, urls: list[str], **options: object) -> Any:
        client = Elasticsearch(urls, request_timeout=PATIENCE, **options)
        self.addCleanup(client.close)
        return client

    def loaded(self, name: str) -> str:
        index = self.index(name)
        load(index, POTS)
        return index

    def test_it_accepts_the_server_and_sniffs_every_node(self) -> None:
        self.assertTrue(self.client.ping())
        self.assertEqual(self.client.info()["version"]["number"], "8.19.0")
        self.assertEqual(self.client.license.get()["license"]["status"], "active")
        sniffer = self.connect(URLS[:1], sniff_on_start=True)
        pool = sniffer.transport.node_pool.all()
        self.assertCountEqual([node.base_url for node in pool], URLS)

    def test_documents_are_written_read_and_refused(self) -> None:
        client, index = self.client, self.index("documents")
        self.assertFalse(client.indices.exists(index=index))
        client.indices.create(index=index, mappings={"dynamic": True})
        for key in ODD_IDS:
            made = client.create(index=index, id=key, document={"key": key})
            self.assertEqual((made["_id"], made["result"]), (key, "created"))
            client.update(index=index, id=key, doc={"seen": True})
            source = client.get(index=index, id=key)["_source"]
            self.assertEqual(source, {"key": key, "seen": True})
        with self.assertRaises(elasticsearch.ConflictError):
            client.create(index=index, id="*", document={})
        client.delete(index=index, id="*")
        self.assertFalse(client.exists(index=index, id="*"))
        with self.assertRaises(elasticsearch.NotFoundError):
            client.get(index=index, id="*")
        with self.assertRaisesRegex(elasticsearch.BadRequestError, "colour"):
            client.search(index=index, query={"colour": {}})
        found = client.mget(index=index, ids=["a/b", "*"])["docs"]
        self.assertEqual([document["found"] for document in found], [True, False])

    def test_bulk_helpers_load_all_and_report_each_failure(self) -> None:
        index = self.index("bulk")
        actions = [{"_index": index, "_id": k, "_source": v} for k, v in POTS.items()]
        gzipping = self.connect(URLS, http_compress=True)
        self.assertEqual(helpers.bulk(gzipping, actions[:600]), (600, []))
        parallel = helpers.parallel_bulk(self.client, actions[600:], chunk_size=100)
        self.assertEqual([ok for ok, _ in parallel], [True] * 600)
        self.assertEqual(by_id(hits(index)), POTS)

        mixed: list[dict[str, object]] = [
            {"_op_type": "create", "_id": "10", "n": 1},
            {"_op_type": "index", "_id": "bad", "n": "many"},
            {"_op_type": "update", "_id": "11", "doc": {"n": -1}},
            {"_op_type": "delete", "_id": "absent"},
        ]
        results = helpers.streaming_bulk(
            self.client, mixed, index=index, raise_on_error=False
        )
        seen = [(ok, op, it["status"]) for ok, r in results for op, it in r.items()]
        expected = [
            (False, "create", 409),
            (False, "index", 400),
            (True, "update", 200),
            (False, "delete", 404),
        ]
        self.assertEqual(seen, expected)

    def test_scan_reads_each_document_once(self) -> None:
        client = self.connect(URLS, http_compress=True)
        index = self.loaded("scan")

        def scan(query: object = None, **options: object) -> list[Any]:
            return list(helpers.scan(client, query, index=index, size=250, **options))

        self.assertEqual(by_id(scan()), POTS)
        slices = [scan({"slice": {"id": n, "max": 2}}) for n in range(2)]
        self.assertTrue(all(slices))
        self.assertEqual(by_id(slices[0] + slices[1]), POTS)
        ordered = scan({"sort": {"n": "desc"}}, preserve_order=True)
        self.assertEqual([hit["_id"] for hit in ordered], list(POTS)[::-1])

    def test_the_reindex_helper_copies_what_a_query_matches(self) -> None:
        source, target = self.loaded("source"), self.index("target")
        query = {"query": {"term": {"glaze": "salt"}}}
        self.assertEqual(helpers.reindex(self.client, source, target, query), (400, 0))
        salted = {key: pot for key, pot in POTS.items() if pot["glaze"] == "salt"}
        self.assertEqual(by_id(hits(target)), salted)

    def test_the_reindex_helper_fills_a_data_stream(self) -> None:
        source, stream = self.index("events"), f"logs-{PREFIX}"
        events = {str(n): {"@timestamp": f"2024-03-{n}"} for n in range(10, 20)}
        load(source, events)
        self.client.indices.create_data_stream(name=stream)
        self.addCleanup(self.client.indices.delete_data_stream, name=stream)
        self.assertEqual(helpers.reindex(self.client, source, stream), (10, 0))
        self.assertEqual(by_id(hits(stream)), events)

    def test_a_point_in_time_pages_through_what_was_there(self) -> None:
        client, index = self.client, self.loaded("pit")
        pit = client.open_point_in_time(index=index, keep_alive="1m")["id"]
        client.delete_by_query(index=index, query={"match_all": {}}, refresh=True)
        found: list[Any] = []
        while page := client.search(
            pit={"id": pit, "keep_alive": "1m"},
            sort=["fired"],
            size=500,
            search_after=found[-1]["sort"] if found else None,
        )["hits"]["hits"]:
            found += page
        self.assertEqual(by_id(found), POTS)
        self.assertTrue(client.close_point_in_time(id=pit)["succeeded"])
        self.assertEqual(client.count(index=index)["count"], 0)

    def test_the_query_builder_searches_and_aggregates(self) -> None:
        search = dsl.Search(using=self.client, index=self.loaded("dsl"))
        search = search.query("match", note="kiln").filter("range", n={"lt": 30})
        search.aggs.bucket("glazes", "terms", field="glaze.keyword").metric(
            "most", "max", field="n"
        )
        reply = search.sort("-n")[:2].execute()
        self.assertEqual([hit.n for hit in reply], [29, 28])
        buckets = reply.aggregations.glazes.buckets
        self.assertEqual(
            [(bucket.key, bucket.doc_count, bucket.most.value) for bucket in buckets],
            [("ash", 10, 27), ("salt", 10, 28), ("tin", 10, 29)],
        )


if __name__ == "__main__":
    unittest.main()
