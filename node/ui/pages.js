// The replies to one request of the console: its own, and the further pages if it is a search.
//
// The request says how to go on: by its scroll, by `search_after` if it has that or a point in time, or else by `from`.
// So the console opens no context that was not asked for.

import { parseExactly, send, urlOf } from "./api.js";

function parseIfJson(text) {
  try {
    return parseExactly(text);
  } catch {
    return undefined;
  }
}

export class Pages {
  /** Those read so far. Each has its `json`, its `hits` if it has any, and the `offset` of the first. */
  replies = [];
  #request;
  #abort = new AbortController();
  #isExhausted = false;

  constructor(method, path, body) {
    this.#request = { method, url: urlOf(path), body, search: parseIfJson(body) ?? {} };
  }

  async start() {
    const { method, url, body, search } = this.#request;
    this.replies.push(await this.#fetch(method, url, body, Number(url.searchParams.get("from") ?? search.from) || 0));
  }

  get hasMore() {
    const { hits, offset, json } = this.replies.at(-1);
    if (this.#isExhausted || !hits?.length) return false;
    return json.hits.total?.relation !== "eq" || offset + hits.length < json.hits.total.value;
  }

  /** Resolves to the reply. It is kept only if it has hits, so that a failure can be tried again. */
  async readMore() {
    const last = this.replies.at(-1);
    const offset = last.offset + last.hits.length;
    const reply = await this.#fetch(...this.#sequel(last, offset), offset);
    if (reply.hits?.length) this.replies.push(reply);
    else this.#isExhausted = reply.ok;
    return reply;
  }

  /** Breaks off the request that is under way, and frees the scroll. */
  close() {
    this.#abort.abort();
    const scroll_id = this.replies.at(-1)?.json?._scroll_id;
    if (!scroll_id || !this.#isSearch) return;
    // If this fails, the scroll expires.
    send("DELETE", urlOf("/_search/scroll"), JSON.stringify({ scroll_id }), { keepalive: true }).catch(() => {});
  }

  get #isSearch() {
    return /\/_search\/?$/.test(this.#request.url.pathname);
  }

  #sequel({ json, hits }, offset) {
    const { method, body, search } = this.#request;
    const url = new URL(this.#request.url);
    if (json._scroll_id) return ["POST", urlOf("/_search/scroll"), JSON.stringify({ scroll_id: json._scroll_id })];
    const search_after = hits.at(-1).sort;
    if (search_after && (search.search_after || (search.pit && !search.collapse))) {
      url.searchParams.delete("from");
      return [method, url, JSON.stringify({ ...search, from: undefined, search_after })];
    }
    url.searchParams.set("from", offset);
    return [method, url, body];
  }

  async #fetch(method, url, body, offset) {
    const reply = await send(method, url, body, { signal: this.#abort.signal });
    const json = parseIfJson(reply.text);
    return { ...reply, json, offset, hits: reply.ok && this.#isSearch ? json?.hits?.hits : undefined };
  }
}
