// The console and the page's guards, on a node that is alone.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { launch, open, press, rows, run, screenshot, shows } from "./browser.js";
import { BOOKS, cleanUp, eventually, makeUsers, startNode } from "./nodes.js";

const SEARCH = { size: 20, sort: ["year", "_id"] };
const MARKUP = `</pre><img src=x onerror=alert(1)><script>alert(2)</script>&amp;`;
let browser, node, oldestFirst;

before(async () => {
  [browser, node] = [await launch(), await startNode(`--node-name=${MARKUP}`)];
  await node.send("POST", "/books/_bulk?refresh", BOOKS);
  oldestFirst = (await node.send("POST", "/books/_search", { ...SEARCH, size: 100 })).hits.hits.map((hit) => hit._id);
});

after(async () => {
  cleanUp();
  await browser?.close();
});

const ids = (page) => page.locator(".hit strong").allTextContents();

async function readToTheEnd(page) {
  const pages = [await ids(page)];
  while (await page.isEnabled("#next")) {
    assert.match(await press(page, "#next"), /^200/);
    const shown = await ids(page);
    // Where no total tells the end, the last page stays.
    if (shown[0] !== pages.at(-1)[0]) pages.push(shown);
  }
  return pages.flat();
}

test("a search pages forth and back", async (t) => {
  const page = await open(t, browser, node.url);
  assert.match(await run(page, "POST", "books/_search", SEARCH), /^200 in \d+ ms, hits 1–20 of 48$/);
  assert(await page.isDisabled("#previous"));
  assert.deepEqual(await readToTheEnd(page), oldestFirst);
  assert.match(await press(page, "#previous"), /hits 21–40 of 48$/);
  assert.deepEqual(await ids(page), oldestFirst.slice(20, 40));
  await screenshot(page, "console");
  assert.match(await run(page, "GET", "/books/_search?size=0"), / ms, total 48$/);
  assert(await page.isHidden("#next"));

  await run(page, "POST", "/books/_search", { ...SEARCH, from: 5 });
  assert.deepEqual(await readToTheEnd(page), oldestFirst.slice(5));
  await run(page, "GET", "/books/_search?sort=year,_id&size=16&from=3&track_total_hits=false");
  assert.deepEqual(await readToTheEnd(page), oldestFirst.slice(3));
});

test("a scroll keeps its snapshot, and the next request frees it", async (t) => {
  const page = await open(t, browser, node.url);
  await node.send("POST", "/shelf/_bulk?refresh", BOOKS);
  await run(page, "POST", "/shelf/_search?scroll=5m", SEARCH);
  await node.send("POST", "/shelf/_delete_by_query?refresh&q=*");
  assert.deepEqual(await readToTheEnd(page), oldestFirst);
  assert.equal((await node.send("GET", "/_cat/contexts/shelf?format=json")).length, 1);
  await run(page, "GET", "/");
  await eventually(async () => assert.deepEqual(await node.send("GET", "/_cat/contexts/shelf?format=json"), []));
});

test("search_after goes past the result window, with numbers that no double holds", async (t) => {
  const page = await open(t, browser, node.url);
  const numbers = Array.from({ length: 7 }, (_, n) => String(2n ** 62n + BigInt(n)));
  await node.send("PUT", "/large", { settings: { max_result_window: 2 } });
  await run(
    page,
    "POST",
    "/large/_bulk?refresh",
    numbers.map((n) => `{"index":{"_id":"${n}"}}\n{"n":${n}}`).join("\n"),
  );
  await run(page, "POST", "/large/_search", `{"size": 2, "sort": "n", "search_after": [${numbers[0]}]}`);
  assert.equal(await page.innerText("#reply li pre"), `{ "n": ${numbers[1]} }`);
  assert.deepEqual(await readToTheEnd(page), numbers.slice(1));

  const { id } = await node.send("POST", "/large/_pit?keep_alive=1m");
  await run(page, "POST", "/_search", { size: 2, sort: "n", pit: { id } });
  assert.deepEqual(await readToTheEnd(page), numbers);

  await run(page, "POST", "/large/_search", { size: 2, sort: "n" });
  assert.match(await press(page, "#next"), /^400/);
  await shows(page, "#reply", /max_result_window/);
});

test("documents, names and errors stay text", async (t) => {
  const index = "a&lt;b'%41";
  const path = `/${encodeURIComponent(index)}`;
  await node.send("PUT", `${path}/_doc/${encodeURIComponent(MARKUP)}?refresh`, { text: MARKUP, [MARKUP]: 1 });
  const page = await open(t, browser, node.url);
  await run(page, "POST", `${path}/_search`, {
    query: { match: { text: "img" } },
    highlight: { fields: { text: {} } },
  });
  assert.deepEqual(await ids(page), [MARKUP]);
  assert.deepEqual(JSON.parse(await page.innerText("#reply li pre")), { text: MARKUP, [MARKUP]: 1 });
  await shows(page, "#reply", /<em>img<\/em>/);
  await shows(page, "#indices", /a&lt;b'%41/);
  assert((await page.innerText("#identity")).includes(MARKUP));
  assert.equal(await page.locator("body script, main img, main em, #identity img").count(), 0);

  assert.match(await run(page, "POST", "/_search", { query: { [MARKUP]: {} } }), /^400/);
  assert((await page.innerText("#reply")).includes(MARKUP));
  await run(page, "GET", "/_cat/nodes?h=name");
  assert.equal((await page.innerText("#reply")).trim(), MARKUP);
});

test("a request goes to the path that was typed, or nowhere", async (t) => {
  const page = await open(t, browser, node.url);
  for (const path of ["/books/_doc/..", "/books/_doc/%2E%2e", "/books/.", "/books/_doc/.. "]) {
    assert.match(await run(page, "DELETE", path), /cannot send a path/);
  }
  for (const path of ["/books#x", "/books\\", "//127.0.0.1:1/books", "http://127.0.0.1:1/books"]) {
    assert.match(await run(page, "DELETE", path), /^40/, path);
  }
  await page.fill("#body", "{}");
  await run(page, "GET", "/books/_doc/war-and-peace");
  await shows(page, "#reply", /"_version": 1,/);
  assert.equal((await node.send("GET", "/books/_count")).count, 48);
});

test("the policy stops markup, inline scripts, other origins and frames", async (t) => {
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(`${node.url}/_ui/`);
  await shows(page, "#health", /Documents/);
  await assert.rejects(page.evaluate("document.body.innerHTML = '<b>'"), /TrustedHTML/);
  await assert.rejects(page.evaluate("document.createElement('script').text = '1'"), /TrustedScript/);
  const violation = (url) =>
    new Promise((resolve) => {
      addEventListener(
        "securitypolicyviolation",
        (it) => it.blockedURI.startsWith(url) && resolve(it.violatedDirective),
      );
      fetch(url, { mode: "no-cors" }).then(
        () => resolve("sent"),
        () => {},
      );
    });
  assert.equal(await page.evaluate(violation, node.url.replace("127.0.0.1", "localhost")), "connect-src");
  assert.match((await fetch(`${node.url}/_ui`)).headers.get("content-security-policy"), /frame-ancestors 'none'/);
  assert.equal((await fetch(`${node.url}/_ui/..%2Fnothing.js`)).status, 404);
});

test("a user sees and does what their privileges allow", async (t) => {
  const users = makeUsers();
  const guarded = await startNode(`--users-dir=${users}`);
  await guarded.send("POST", "/books/_bulk?refresh", BOOKS);
  await guarded.send("PUT", "/salaries/_doc/1?refresh", {});
  for (const path of ["/_ui", "/_ui/console.js"]) assert.equal((await fetch(guarded.url + path)).status, 401);

  const reader = await open(t, browser, guarded.url, "reader");
  assert.match(await run(reader, "POST", "/_search?scroll=5m", SEARCH), /hits 1–20 of 48$/);
  await shows(reader, "#contexts", /scroll\s+books/);
  await shows(reader, "#health", /^Health of your indices\s+\w+\s+Documents\s+48\s/);
  await shows(reader, "#limits", /^Not shown to you: .*monitor/);
  assert.deepEqual(
    (await rows(reader, "#shards")).map(([name]) => name),
    ["books"],
  );
  assert.doesNotMatch(await reader.content(), /salaries/);
  await screenshot(reader, "reader");
  assert.match(await run(reader, "DELETE", "/books"), /^403/);

  const nobody = await open(t, browser, guarded.url, "nobody");
  await shows(nobody, "#indices", /^Not shown to you: /);
  assert.match(await run(nobody, "GET", "/_security/_authenticate"), /^200/);
  writeFileSync(`${users}/nobody.password`, "battery staple");
  await shows(nobody, "#outage", /no longer takes your credentials/);

  guarded.kill();
  await shows(reader, "#outage", /does not answer/);
  assert.match(await run(reader, "GET", "/"), /Failed to fetch/);
});
