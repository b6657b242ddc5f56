// Runs the request in the form, and shows its reply a page at a time.

import { Pages } from "./pages.js";
import { count, element, show } from "./view.js";

/** The most characters that one block shows. */
const MOST_TEXT = 200_000;

const IDS = ["request", "method", "path", "body", "paging", "previous", "next"];
const [form, method, path, body, paging, previous, next] = IDS.map((id) => document.getElementById(id));
let pages;
let number = 0;

function block(text) {
  const rest = text.length > MOST_TEXT && `\n… and ${count(text.length - MOST_TEXT)} more characters`;
  return element("pre", {}, text.slice(0, MOST_TEXT), rest);
}

function hitItem({ _index, _id, _score, sort, _source, ...rest }) {
  const rank = sort ? `sort ${JSON.stringify(sort)}` : _score != null && `score ${JSON.stringify(_score)}`;
  const title = [element("strong", {}, _id), element("span", {}, _index), element("span", {}, rank)];
  const parts = [_source, Object.keys(rest).length > 0 && rest].filter(Boolean);
  // With spaces at which a line can wrap. A string's own line breaks are escaped.
  const blocks = parts.map((part) => block(JSON.stringify(part, null, 1).replace(/\n */g, " ")));
  return element("li", {}, element("div", { class: "hit" }, title), blocks);
}

function summary({ hits, offset, json }) {
  if (!hits) return "";
  const { total } = json.hits;
  const all = total != null && `${total.relation === "gte" ? "at least " : ""}${count(total.value ?? total)}`;
  const range = `hits ${count(offset + 1)}–${count(offset + hits.length)}${all ? ` of ${all}` : ""}`;
  const parts = [hits.length ? range : all && `total ${all}`, (json.timed_out || json._shards?.failed) && "incomplete"];
  return ["", ...parts.filter(Boolean)].join(", ");
}

function showReply(reply) {
  const whole = block(reply.json === undefined ? reply.text : JSON.stringify(reply.json, null, 2));
  const status = element("strong", { class: reply.ok ? "good" : "bad" }, reply.status);
  show("status", status, ` in ${count(reply.ms)} ms${summary(reply)}`);
  if (!reply.hits?.length) return show("reply", whole);
  const details = element("details", {}, element("summary", {}, "The whole reply"), whole);
  show("reply", element("ol", {}, reply.hits.map(hitItem)), details);
  document.getElementById("reply").scrollTop = 0;
}

/** Shows the reply that `step` resolves to, unless another request has been run meanwhile. */
async function attend(step) {
  const own = pages;
  previous.disabled = next.disabled = true;
  show("status", "Running…");
  const outcome = await step().catch((error) => error);
  if (own !== pages) return;
  if (outcome instanceof Error) fail(outcome);
  else showReply(outcome);
  paging.hidden = !pages.replies[0]?.hits?.length;
  previous.disabled = number === 0;
  next.disabled = paging.hidden || (number === pages.replies.length - 1 && !pages.hasMore);
}

function fail(error) {
  show("status", element("strong", { class: "bad" }, error.message));
  show("reply");
}

function run() {
  pages?.close();
  [pages, number, paging.hidden] = [undefined, 0, true];
  const text = body.disabled ? "" : body.value.trim();
  try {
    // A bulk must end with a newline.
    pages = new Pages(method.value, path.value.trim(), text && `${text}\n`);
  } catch (error) {
    return fail(error);
  }
  const own = pages;
  attend(() => own.start().then(() => own.replies[0]));
}

async function turnTo(wanted) {
  const own = pages;
  const fetched = wanted === own.replies.length && (await own.readMore());
  if (fetched && !fetched.ok) return fetched;
  if (own === pages) number = Math.min(wanted, own.replies.length - 1);
  return own.replies[number];
}

/** A browser sends no body with GET, and to send POST in its place could write a document. */
function suitBody() {
  body.disabled = method.value === "GET";
  body.title = body.disabled ? "A browser sends no body with GET. Use POST." : "";
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});
body.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
});
method.addEventListener("change", suitBody);
previous.addEventListener("click", () => attend(() => turnTo(number - 1)));
next.addEventListener("click", () => attend(() => turnTo(number + 1)));
addEventListener("pagehide", () => pages?.close());
addEventListener("pageshow", suitBody);
