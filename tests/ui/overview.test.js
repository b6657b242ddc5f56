// The panels, on four nodes in two zones. Each test goes on from the one before.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, before, test } from "node:test";

import { launch, open, rows, run, screenshot, shows } from "./browser.js";
import { BOOKS, cleanUp, eventually, foundCluster } from "./nodes.js";

const ZONES = { "logs-0": "west-a", "logs-1": "west-b", "logs-2": "west-a", "logs-3": "west-b" };
let browser, cluster, nodes, send;

const events = (length) =>
  Array.from({ length }, () => `{"index":{}}\n{"trace":"${randomBytes(48).toString("hex")}"}\n`).join("");

before(async () => {
  [browser, cluster] = [await launch(), await foundCluster()];
  nodes = await Promise.all(Object.keys(ZONES).map(cluster.join));
  ({ send } = nodes[0]);
  await cluster.changeRecord("cluster", ({ members }) => {
    for (const member of Object.values(members)) member.zone = ZONES[member.profile.name];
  });
  await eventually(async () => {
    assert.deepEqual(
      await send("GET", "/_cat/nodes?format=json&h=zone&s=name"),
      Object.values(ZONES).map((zone) => ({ zone })),
    );
  });
  for (const [index, number_of_shards, documents] of [
    ["books", 1, BOOKS],
    ["events", 8, events(2000)],
    ["traces", 3, events(6000)],
  ]) {
    await send("PUT", `/${index}`, { settings: { number_of_shards } });
    await send("POST", `/${index}/_bulk?refresh`, documents);
  }
  await send("GET", "/_cluster/health?wait_for_status=green");
});

after(async () => {
  cleanUp();
  await browser?.close();
});

/** Checks that each copy of `_cat/shards` is in the map, under its node, and that no other is. */
async function assertMapIsTrue(page) {
  const kind = ({ state, prirep }) =>
    ({ INITIALIZING: "arriving", UNASSIGNED: "missing" })[state] ?? (prirep === "p" ? "primary" : "replica");
  const copies = await send("GET", "/_cat/shards?format=json");
  const expected = copies.map((it) => `${it.index} ${it.shard} ${it.node ?? "Unassigned"} ${kind(it)}`);
  const shown = await page.$$eval(".map .copy", (chips) =>
    chips.map((chip) => {
      const head = chip.closest("table").tHead.lastChild.cells[chip.parentNode.cellIndex];
      return [chip.closest("tr").firstChild, chip, head.firstChild]
        .map((it) => it.textContent)
        .concat(chip.classList[1])
        .join(" ");
    }),
  );
  assert.deepEqual(shown.sort(), expected.sort());
}

test("the panels show health, each copy by node and zone, and the indices", async (t) => {
  const page = await open(t, browser, nodes[1].url, "superuser");
  await shows(page, "#health", /^Health\s+green\s+Nodes\s+4\s+Active copies\s+24\s.*Documents\s+8,048\s/s);
  await assertMapIsTrue(page);
  const zones = await page.$$eval(".zone", (all) => all.map((it) => [it.textContent, it.colSpan]));
  assert.deepEqual(zones, [
    ["west-a", 2],
    ["west-b", 2],
  ]);
  assert.deepEqual(await page.locator(".map thead strong").allTextContents(), ["logs-0", "logs-2", "logs-1", "logs-3"]);
  const indices = (await rows(page, "#indices")).map((row) => row.slice(0, 4).join(" "));
  assert.deepEqual(indices, ["books 1 1 48", "events 8 1 2,000", "traces 3 1 6,000"]);

  await page.fill("#filter", "OOK");
  assert.deepEqual(
    (await rows(page, "#shards")).map(([name]) => name),
    ["books"],
  );
});

test("open contexts show against their limit", async (t) => {
  await send("PUT", "/_cluster/settings", { persistent: { "search.max_open_scroll_context": 10 } });
  for (const index of ["events", "events"]) await send("GET", `/${index}/_search?scroll=10m`);
  await send("POST", "/books/_pit?keep_alive=30m");
  const page = await open(t, browser, nodes[0].url, "superuser");
  await shows(page, "#limits", /^Scrolls\s+2 of 10 on logs-\d\s+Points in time\s+1 of 10,000 on logs-\d/);
  const contexts = (await rows(page, "#contexts")).map((row) => row.slice(0, 2).join(" "));
  assert.deepEqual(contexts, ["scroll events", "scroll events", "pit books"]);
});

test("a move shows with its progress", async (t) => {
  const throttle = (rate) =>
    send("PUT", "/_cluster/settings", { persistent: { "indices.recovery.max_bytes_per_sec": rate } });
  await send("POST", "/traces/_flush");
  await throttle("10kb");
  const [{ uuid }] = await send("GET", "/_cat/indices/traces?format=json");
  const members = await send("GET", "/_cat/nodes?format=json&h=id,name");
  let target;
  await cluster.changeRecord(`index-${uuid}`, ({ shards: [{ copies }] }) => {
    target = members.find(({ id }) => copies.every((copy) => copy.node !== id));
    copies.push({ id: randomBytes(16).toString("hex"), node: target.id, in_sync: false, failure: null });
  });
  const page = await open(t, browser, nodes[0].url, "superuser");
  await shows(
    page,
    "#moves",
    new RegExp(`traces\\[0\\]\\s+moving\\s+${target.name}\\s+logs-\\d\\s+[\\d.]+ K?B of [\\d.]+ KB`),
  );
  await shows(page, "#health", /Moving\s+1\s+Catching up\s+0/);
  await assertMapIsTrue(page);

  await run(page, "POST", "/books/_search", { size: 3, query: { match: { language: "french" } }, sort: "year" });
  await screenshot(page, "overview");
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 400, height: 800 });
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 400);
  await screenshot(page, "narrow");
  await throttle(null);
});

test("an open page follows the loss of a node", async (t) => {
  const page = await open(t, browser, nodes[0].url, "superuser");
  await shows(page, "#health", /^Health\s+green/);
  nodes[3].kill();
  await shows(page, "#health", /^Health\s+yellow\s+Nodes\s+3\s/);
  await eventually(() => assertMapIsTrue(page));
  await shows(page, "#shards", /is unassigned: .*logs-3/);
  await screenshot(page, "yellow");
});
