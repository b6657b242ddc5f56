"""prometheus-elasticsearch-exporter, with every collector that it has."""

import re
import socket
import unittest

from testbed import PROGRAMS, URLS, Case, fetch, load, pots, send, wait_until

COLLECTORS = [
    "all",
    "aliases",
    "cluster_settings",
    "data_stream",
    "indices",
    "indices_mappings",
    "indices_settings",
    "shards",
    "slm",
    "snapshots",
]


def values(page: str, name: str, label: str = "") -> list[float]:
    """Those of the series with such a name, and with `label` among their labels."""
    series = re.findall(rf"^elasticsearch_{name}({{.*}})? (\S+)$", page, re.MULTILINE)
    return [float(value) for labels, value in series if label in labels]


class ExporterTest(Case):
    def scrape(self, collectors: list[str]) -> str:
        with socket.create_server(("127.0.0.1", 0)) as vacant:
            port = vacant.getsockname()[1]
        self.start(
            PROGRAMS / "debian/usr/bin/prometheus-elasticsearch-exporter",
            f"--es.uri={URLS[1]}",
            f"--web.listen-address=127.0.0.1:{port}",
            "--log.level=warn",
            "--es.timeout=30s",
            *(f"--es.{collector}" for collector in collectors),
        )

        def listens() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        wait_until("the exporter listens", listens)
        page = fetch(f"http://127.0.0.1:{port}/metrics")
        self.assertEqual(re.findall(r"^\w+_up(?:{.*})? 0$", page, re.MULTILINE), [])
        self.assertEqual(set(values(page, r"\w+_json_parse_failures")), {0})
        return page

    def test_by_default_it_shows_the_cluster_and_one_node(self) -> None:
        page = self.scrape([])
        self.assertEqual(values(page, "cluster_health_number_of_nodes"), [3])
        self.assertEqual(values(page, "version", 'version="8.19.0"'), [1])
        [heap] = values(page, "jvm_memory_used_bytes", 'area="heap"')
        [limit] = values(page, "jvm_memory_max_bytes", 'area="heap"')
        self.assertTrue(1 << 20 < heap < limit, (heap, limit))
        for name in [
            "process_open_files_count",
            "process_cpu_seconds_total",
            "filesystem_data_available_bytes",
        ]:
            [value] = values(page, name)
            self.assertGreater(value, 0, name)

    def test_every_collector_works_and_shows_what_was_done(self) -> None:
        index = self.index("pots")
        settings = {"number_of_shards": 3, "number_of_replicas": 1}
        send("PUT", f"/{index}", {"settings": settings, "aliases": {f"{index}-a": {}}})
        send("GET", f"/_cluster/health/{index}?wait_for_status=green")
        load(index, pots(300))
        send("GET", f"/{index}/_search?q=kiln")

        page, ours = self.scrape(COLLECTORS), f'index="{index}"'
        self.assertGreaterEqual(len(values(page, r"\w+_up")), len(COLLECTORS))
        for name, total in [
            ("indices_docs_primary", 300),
            ("indices_docs_total", 600),
            ("indices_shards_docs", 600),
            ("indices_aliases", 1),
            ("index_stats_indexing_index_total", 300),
            ("index_stats_search_query_total", 3),
        ]:
            self.assertEqual(sum(values(page, name, ours)), total, name)
        self.assertGreater(sum(values(page, "indices_mappings_stats_fields", ours)), 5)
        by_node = values(page, "indices_indexing_index_total")
        self.assertEqual(len(by_node), 3)
        self.assertGreaterEqual(sum(by_node), 300)
        self.assertGreaterEqual(sum(values(page, "node_shards_total")), 6)


if __name__ == "__main__":
    unittest.main()
