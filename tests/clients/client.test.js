// The Node.js client 8, and its helpers.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { after, before, test } from "node:test";

const { OSTRACA_URLS, PREFIX, PROGRAMS } = process.env;
const { Client, errors } = createRequire(`${PROGRAMS}/`)("@elastic/elasticsearch");

const nodes = OSTRACA_URLS.split(",");
const client = new Client({ nodes, compression: true });
const [source, target, copied] = ["source", "target", "copied"].map((name) => `${PREFIX}-${name}`);
const pots = Array.from({ length: 1200 }, (_, n) => ({ n, key: `pot/${n} ö`, glaze: ["ash", "salt", "tin"][n % 3] }));

const byNumber = (documents) => documents.toSorted((a, b) => a.n - b.n);

async function scan(index) {
  const documents = [];
  for await (const document of client.helpers.scrollDocuments({ index, size: 250 })) documents.push(document);
  return byNumber(documents);
}

const load = (index, datasource, options) =>
  client.helpers.bulk({
    datasource,
    flushBytes: 20_000,
    refreshOnCompletion: index,
    onDocument: (pot) => ({ index: { _index: index, _id: pot.key } }),
    ...options,
  });

before(async () => {
  await client.indices.create({ index: source, mappings: { properties: { n: { type: "long" } } } });
  const dropped = [];
  const onDrop = ({ status, document }) => dropped.push([status, document.key]);
  const { successful } = await load(source, [...pots, { key: "bad", n: "many" }], { onDrop });
  assert.deepEqual([successful, dropped], [pots.length, [[400, "bad"]]]);
});

after(async () => {
  await client.indices.delete({ index: [source, target, copied], ignore_unavailable: true });
  await client.close();
});

test("it accepts the server and sniffs every node", async (context) => {
  const sniffer = new Client({ node: nodes[0], sniffOnStart: true });
  context.after(() => sniffer.close());
  await new Promise((done, fail) => sniffer.diagnostic.on("sniff", (error) => (error ? fail(error) : done())));
  assert.deepEqual(sniffer.connectionPool.connections.map(({ url }) => url.origin).sort(), nodes.toSorted());
  assert.equal(await sniffer.ping(), true);
});

test("a document is read, and errors carry their status and type", async () => {
  assert.deepEqual((await client.get({ index: source, id: pots[7].key }))._source, pots[7]);
  assert.equal(await client.exists({ index: source, id: "bad" }), false);
  await assert.rejects(client.create({ index: source, id: pots[7].key, document: {} }), (error) => {
    assert.ok(error instanceof errors.ResponseError);
    assert.deepEqual([error.statusCode, error.body.error.type], [409, "version_conflict_engine_exception"]);
    return true;
  });
});

test("the scroll helper reads what the bulk helper wrote", async () => {
  assert.deepEqual(await scan(source), pots);
});

test("the two helpers together reindex", async () => {
  await load(target, client.helpers.scrollDocuments({ index: source, size: 500 }));
  assert.deepEqual(await scan(target), pots);
});

test("a reindex runs as a task", async () => {
  const request = { source: { index: source, query: { term: { glaze: "tin" } } }, dest: { index: copied } };
  const { task } = await client.reindex({ ...request, refresh: true, wait_for_completion: false });
  const { response } = await client.tasks.get({ task_id: task, wait_for_completion: true });
  assert.equal(response.created, 400);
  assert.deepEqual(await scan(copied), pots.filter((pot) => pot.glaze === "tin"));
});

test("the search and msearch helpers give documents", async () => {
  const query = (n) => ({ query: { term: { n } } });
  const [found] = await client.helpers.search({ index: source, ...query(5) });
  assert.deepEqual(found, { ...pots[5], _id: pots[5].key });
  const searcher = client.helpers.msearch({ operations: 2 });
  const replies = await Promise.all([1, 2].map((n) => searcher.search({ index: source }, query(n))));
  searcher.stop();
  assert.deepEqual(replies.map((reply) => reply.documents), [[pots[1]], [pots[2]]]);
});
