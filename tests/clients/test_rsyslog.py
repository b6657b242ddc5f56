"""rsyslog with omelasticsearch, which sends a type with each message by default."""

import json
import socket
import tempfile
import unittest
from pathlib import Path

from testbed import PROGRAMS, URLS, Case, hits, wait_until

DEBIAN = PROGRAMS / "debian"


class RsyslogTest(Case):
    def ship(self, index: str, options: str, messages: list[str]) -> None:
        work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        address, configuration = work / "socket", work / "rsyslog.conf"
        configuration.write_text(f"""
            module(load="imuxsock" SysSock.Use="off")
            module(load="omelasticsearch")
            input(type="imuxsock" Socket="{address}" Ruleset="ship")
            ruleset(name="ship") {{
              action(type="omelasticsearch" searchIndex="{index}" {options})
            }}
            action(type="omfile" file="/dev/stderr")
        """)
        modules = next(DEBIAN.glob("usr/lib/*/rsyslog"))
        flags = ["-n", "-iNONE", f"-f{configuration}", f"-M{modules}"]
        libraries = {"LD_LIBRARY_PATH": str(modules.parent)}
        self.start(DEBIAN / "usr/sbin/rsyslogd", *flags, env=libraries)
        wait_until("rsyslog listens", address.exists)

        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            for message in messages:
                sender.sendto(f"<134>kiln: {message}".encode(), str(address))
        wait_until("all have arrived", lambda: len(hits(index)) >= len(messages))
        sources = [hit["_source"] for hit in hits(index)]
        self.assertCountEqual([it["message"].strip() for it in sources], messages)
        self.assertEqual({it["facility"] for it in sources}, {"local0"})

    def test_messages_arrive_one_by_one(self) -> None:
        messages = [f'"shelf" {n} is full \\ Höhr' for n in range(20)]
        self.ship(self.index("single"), f'server="{URLS[0]}"', messages)

    def test_messages_arrive_in_bulks_through_every_node(self) -> None:
        # Enough for a bulk past 1 MB, before which it sends `Expect: 100-continue`.
        messages = [f"{n} {'clay ' * 400}end" for n in range(1500)]
        options = f"""server={json.dumps(URLS)} bulkmode="on"
            queue.type="LinkedList" queue.size="10000" queue.dequeueBatchSize="1000"
            queue.minDequeueBatchSize="1000" queue.minDequeueBatchSize.timeout="500"
        """
        self.ship(self.index("bulk"), options, messages)


if __name__ == "__main__":
    unittest.main()
