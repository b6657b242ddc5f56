// The open scrolls and points in time.

import { byName, count, element, note, refusal, size, table } from "./view.js";

const KINDS = [
  ["Scrolls", "scroll_current", "search.max_open_scroll_context"],
  ["Points in time", "point_in_time_current", "search.max_open_pit_context"],
];

/** Each limit holds for each node, so the fullest node is the one to show. */
export function contextLimits({ searches, settings }) {
  if (!searches.value || !settings.value) return refusal(searches.value ? settings : searches);
  const { defaults, persistent, transient } = settings.value;
  const nodes = Object.values(searches.value.nodes).sort((a, b) => byName(a.name, b.name));
  if (nodes.length === 0) return note("No node has told its contexts.");
  return KINDS.map(([title, figure, setting]) => {
    const limit = Number({ ...defaults, ...persistent, ...transient }[setting]);
    const open = (node) => node.indices.search[figure];
    const fullest = nodes.reduce((most, node) => (open(node) > open(most) ? node : most));
    const where = nodes.length > 1 && open(fullest) > 0 && element("span", { class: "quiet" }, ` on ${fullest.name}`);
    const level = open(fullest) >= 0.8 * limit ? "full" : "";
    return element(
      "div",
      { class: "limit", title: setting },
      element("span", {}, title),
      element("span", {}, `${count(open(fullest))} of ${count(limit)}`, where),
      element("progress", { class: level, value: open(fullest), max: limit, "aria-label": title }),
    );
  });
}

function duration(seconds) {
  const [length, unit] = [
    [3600, "h"],
    [60, "min"],
  ].find(([length]) => seconds >= 2 * length) ?? [1, "s"];
  return `${Math.floor(seconds / length)} ${unit}`;
}

const COLUMNS = [
  ["Type", (row) => row.type],
  ["Indices", (row) => row.index, "name"],
  ["Age", (row) => duration(row.age), "number"],
  ["Expires in", (row) => duration(Math.max(row.keep_alive - row.idle, 0)), "number"],
  ["Pinned", (row) => size(row.pinned), "number"],
];

export function contextList({ contexts }) {
  if (!contexts.value) return refusal(contexts);
  return contexts.value.length ? table(COLUMNS, contexts.value) : note("None is open.");
}
