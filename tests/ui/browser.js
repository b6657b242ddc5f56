// The page in Chromium.

import assert from "node:assert/strict";
import { createRequire } from "node:module";

import { PASSWORD, eventually } from "./nodes.js";

const { CHROMIUM, OUTPUT } = process.env;
const { chromium } = createRequire(`${OUTPUT}/`)("playwright-core");

export const launch = () =>
  chromium.launch({ executablePath: CHROMIUM, args: ["--disable-quic", "--no-proxy-server"] });

/** Opens /_ui. `test` fails if the page throws, breaks its policy, opens a dialog or asks another origin. */
export async function open(test, browser, url, username) {
  const httpCredentials = username && { username, password: PASSWORD };
  const context = await browser.newContext({ httpCredentials, viewport: { width: 1280, height: 800 } });
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (line) => /Content.Security.Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => new URL(request.url()).origin !== url && faults.push(request.url()));
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(`${url}/_ui`);
  return page;
}

export const shows = (page, selector, pattern) =>
  eventually(async () => assert.match(await page.innerText(selector), pattern));

/** The texts of the cells of each row. */
export const rows = (page, selector) =>
  page.$$eval(`${selector} tbody tr`, (all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));

export async function run(page, method, path, body = "") {
  await page.selectOption("#method", method);
  await page.fill("#path", path);
  if (method !== "GET") await page.fill("#body", typeof body === "object" ? JSON.stringify(body, null, 2) : body);
  return press(page, "#run");
}

/** Resolves to the console's status, once the reply is there. */
export async function press(page, button) {
  await page.click(button);
  await shows(page, "#status", /^(?!Running)/);
  return page.innerText("#status");
}

export const screenshot = (page, name) => page.screenshot({ path: `${OUTPUT}/${name}.png`, fullPage: true });
