// The map of shard copies, with a row for each index and a column for each node, and the copies on their way.

import { lack } from "./indices.js";
import { MOST_ROWS, byName, count, element, leftOut, light, note, refusal, size, table } from "./view.js";

/** By zone. A user who may not list the nodes still sees those that hold their copies. */
function columns({ nodes, shards }) {
  const known = new Map(shards.value.filter((copy) => copy.node).map((copy) => [copy.node, { name: copy.node }]));
  nodes.value?.forEach((node) => known.set(node.name, node));
  return [...known.values()].sort((a, b) => byName(a.zone ?? "", b.zone ?? "") || byName(a.name, b.name));
}

function chip(copy) {
  const role = copy.prirep === "p" ? "primary" : "replica";
  const [kind, detail] = {
    STARTED: [role, `${count(copy.docs)} documents, ${size(copy.store)}`],
    INITIALIZING: ["arriving", "not yet in sync"],
    UNASSIGNED: ["missing", copy["unassigned.reason"] ?? "unassigned"],
  }[copy.state];
  return element("span", { class: `copy ${kind}`, title: `Shard ${copy.shard}, ${role}: ${detail}` }, copy.shard);
}

function head(nodes, hasMissing) {
  const zones = [...Map.groupBy(nodes, (node) => node.zone)].map(([zone, { length }]) =>
    element("th", { class: "zone", colspan: length, scope: "colgroup" }, zone ?? "no zone"),
  );
  const names = nodes.map(({ name, draining, "disk.used_percent": disk }) => {
    const facts = [disk != null && `disk ${disk}%`, draining === "true" && "draining"].filter(Boolean).join(", ");
    return element("th", { scope: "col" }, element("strong", {}, name), element("small", {}, facts));
  });
  return element(
    "thead",
    {},
    nodes.some((node) => node.zone) && element("tr", {}, element("td", {}), zones, hasMissing && element("td", {})),
    element("tr", {}, element("td", {}), names, hasMissing && element("th", { scope: "col" }, "Unassigned")),
  );
}

export function shardMap(answers, indices) {
  const excuse = lack(answers, indices) || (!answers.shards.value && refusal(answers.shards));
  if (excuse) return excuse;
  const nodes = columns(answers);
  const byIndex = Map.groupBy(answers.shards.value, (copy) => copy.index);
  const hasMissing = indices.some(({ index }) => byIndex.get(index)?.some((copy) => !copy.node));
  const places = nodes.map((node) => node.name).concat(hasMissing ? [null] : []);
  const rows = indices.slice(0, MOST_ROWS).map(({ index, health }) => {
    const byNode = Map.groupBy(byIndex.get(index) ?? [], (copy) => copy.node);
    const cells = places.map((place) => element("td", {}, byNode.get(place)?.map(chip)));
    return element("tr", {}, element("th", { scope: "row", class: "name" }, light(health), index), cells);
  });
  const map = element("table", { class: "map" }, head(nodes, hasMissing), element("tbody", {}, rows));
  const first = indices
    .values()
    .flatMap(({ index }) => byIndex.get(index) ?? [])
    .find((it) => it["unassigned.reason"]);
  const why = first && note(`A copy of ${first.index}[${first.shard}] is unassigned: ${first["unassigned.reason"]}`);
  return [map, leftOut(indices), why];
}

function progress({ stage, bytes, bytes_recovered, translog_ops, translog_ops_recovered }) {
  const bar = (value, max, text) => [element("progress", { value, max, "aria-label": "Progress" }), text];
  if (stage === "index") return bar(bytes_recovered, bytes, `${size(bytes_recovered)} of ${size(bytes)}`);
  if (stage !== "translog") return "starting";
  return bar(translog_ops_recovered, translog_ops, `${count(translog_ops_recovered)} of ${count(translog_ops)} writes`);
}

/** A move adds the new copy before it drops the old one, so it shows as one copy more than the index asks for. */
export function moveTable({ shards, recoveries }, indices) {
  const replicas = new Map(indices.map((index) => [index.index, Number(index.rep)]));
  const arriving = (shards.value ?? []).filter((copy) => copy.state === "INITIALIZING" && replicas.has(copy.index));
  if (arriving.length === 0) return [];
  const nameOf = (copy) => `${copy.index}[${copy.shard}]`;
  const byShard = Map.groupBy(shards.value, nameOf);
  const isMove = (copy) => byShard.get(nameOf(copy)).length > 1 + replicas.get(copy.index);
  const recovery = (copy) =>
    recoveries.value?.find((it) => nameOf(it) === nameOf(copy) && it.target_node === copy.node);
  return table(
    [
      ["On its way", nameOf, "name"],
      ["Why", (copy) => (isMove(copy) ? "moving" : "catching up")],
      ["To", (copy) => copy.node],
      ["Fetching from", (copy) => recovery(copy)?.source_node ?? "–"],
      ["Progress", (copy) => progress(recovery(copy) ?? {})],
    ],
    arriving,
  );
}
