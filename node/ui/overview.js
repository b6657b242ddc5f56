// Asks the node what the panels show, every few seconds while the page is visible.
//
// Each question may be refused alone, so a user with few privileges gets the panels that those allow.

import { read } from "./api.js";
import { contextList, contextLimits } from "./contexts.js";
import { healthTiles, identity } from "./health.js";
import { chosenIndices, indexTable } from "./indices.js";
import { moveTable, shardMap } from "./shards.js";
import { show } from "./view.js";

const PAUSE_MS = 5000;

const QUESTIONS = {
  root: "/",
  health: "/_cluster/health",
  nodes: "/_cat/nodes?format=json&h=name,zone,draining,disk.used_percent",
  indices: "/_cat/indices?format=json&bytes=b&expand_wildcards=all",
  shards: "/_cat/shards?format=json&bytes=b&h=index,shard,prirep,state,docs,store,node,unassigned.reason",
  recoveries: "/_cat/recovery?format=json&bytes=b&active_only=true",
  contexts: "/_cat/contexts?format=json&bytes=b&time=s",
  searches: "/_nodes/stats/indices/search",
  settings: "/_cluster/settings?include_defaults&flat_settings&filter_path=*.search*",
};

const filter = document.getElementById("filter");
const outage = document.getElementById("outage");
let answers;

function draw() {
  if (!answers) return;
  const indices = chosenIndices(answers, filter.value);
  show("identity", identity(answers));
  show("health", healthTiles(answers));
  show("shards", shardMap(answers, indices));
  show("moves", moveTable(answers, indices));
  show("indices", indexTable(answers, indices));
  show("limits", contextLimits(answers));
  show("contexts", contextList(answers));
}

function report(fault) {
  outage.textContent = fault;
  outage.hidden = !fault;
  document.body.classList.toggle("stale", Boolean(fault));
}

async function refresh() {
  const ask = async ([name, path]) => [name, await read(path)];
  const fresh = Object.fromEntries(await Promise.all(Object.entries(QUESTIONS).map(ask)));
  if (fresh.root.status === 401) {
    // To ask again would have the browser prompt every few seconds.
    return report("The node no longer takes your credentials. Reload the page to sign in.");
  }
  setTimeout(refreshOnceVisible, PAUSE_MS);
  report(fresh.root.fault ? `The node does not answer, so the panels are out of date: ${fresh.root.fault}` : "");
  if (fresh.root.value) answers = fresh;
  draw();
}

function refreshOnceVisible() {
  if (document.hidden) document.addEventListener("visibilitychange", refreshOnceVisible, { once: true });
  else refresh();
}

filter.addEventListener("input", draw);
refreshOnceVisible();
