// Requests to the node that served the page. The browser adds the credentials.

const PATIENCE_MS = 20_000;

/** The URL of a path as it was typed. It is never another host's, nor another path's. */
export function urlOf(path) {
  const escaped = path.replace(/^\/+/, "").replace(/[#\\\t\r\n]/g, encodeURIComponent);
  // `DELETE /books/_doc/..` would delete the index.
  if (/(^|\/)(\.|%2e){1,2}(\/|$)/i.test(escaped.split("?")[0].trimEnd())) {
    throw new Error("A browser cannot send a path that has . or .. as a step.");
  }
  return new URL(`${location.origin}/${escaped}`);
}

/** Resolves to the reply, whatever its status. `options` are those of `fetch`. */
export async function send(method, url, body, options) {
  const started = performance.now();
  const headers = body ? { "Content-Type": "application/json" } : {};
  const reply = await fetch(url, { method, headers, body: body || undefined, cache: "no-store", ...options });
  const text = await reply.text();
  return { ok: reply.ok, status: reply.status, text, ms: Math.round(performance.now() - started) };
}

/** Resolves to the `value` at a path, or else to the `fault` and the `status`, which is 0 without a reply. */
export async function read(path) {
  try {
    const { ok, status, text } = await send("GET", urlOf(path), "", { signal: AbortSignal.timeout(PATIENCE_MS) });
    const value = JSON.parse(text);
    return ok ? { value } : { status, fault: value.error.reason };
  } catch (error) {
    return { status: 0, fault: error.message };
  }
}

/** As `JSON.parse`, but a number that a double would change stays as it was written. */
export function parseExactly(text) {
  const keep = (_, value, { source } = {}) =>
    typeof value === "number" && source && source !== String(value) ? JSON.rawJSON(source) : value;
  return JSON.parse(text, keep);
}
