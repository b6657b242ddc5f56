#!/usr/bin/env bash
# shellcheck disable=SC2154
# The steps of e2e/run. On the workers, each starts from three green nodes, and all but the last leave them so.

build_image() {
  helm lint --strict "$root/charts/ostraca-operator"
  "$root/e2e/build-image" ostraca-e2e-client
  docker tag ostraca:dev ostraca:next
}

# A node alone, as docs/install.md runs it.
container() {
  local id url
  mkdir -p "$work/users/admin"
  echo e2e-password >"$work/users/admin/password"
  echo superuser >"$work/users/admin/roles"
  id=$(docker run --detach --rm --publish 127.0.0.1::9200 --volume "$work/users:/users:ro" ostraca:dev --users-dir /users)
  url=http://admin:e2e-password@$(docker port "$id" 9200)
  await curl -fs --noproxy '*' -o /dev/null "$url"
  curl -fsS --noproxy '*' -o /dev/null --json @"$root/examples/books.ndjson" "$url/books/_bulk?refresh"
  prints '"count":2,' curl -sS --noproxy '*' "$url/books/_count?q=title:war" || fail "the container finds no books"
  docker stop "$id"
}

start_workers() {
  start_kind worker worker worker
  local start=$SECONDS
  apply_and_await_ready cluster.yaml
  measured "three nodes are Ready $((SECONDS - start)) s after kubectl apply"
  # A fourth host, for a fourth node.
  kubectl taint nodes "$kind_cluster-control-plane" node-role.kubernetes.io/control-plane-
  check load
  await_green 3
  check placement 3
}

refuses() {
  local refusal
  if refusal=$(patch_spec "$2" 2>&1); then fail "$2 was accepted"; fi
  [[ $refusal == *"$1"* ]] || fail "the refusal of $2 does not name $1: $refusal"
  echo "$refusal"
}

refusals() {
  refuses spec.nodes '{"nodes": 0}'
  refuses spec.http.secretName '{"http": {"tls": "Disabled", "secretName": "own"}}'
  refuses spec.antiAffinity '{"antiAffinity": "Sometimes"}'
  refuses spec.storage.size '{"storage": {"size": "10GB"}}'
  refuses spec.storage.size '{"storage": {"size": "1Gi"}}'
}

# Meanwhile the operator has nothing to do, for longer than it waits between passes.
paging() {
  local before start=$SECONDS
  before=$(operator_writes)
  ((before > 0)) || fail "the writes of the operator are not counted"
  check paging
  check scroll-limit
  while ((SECONDS - start < 32)); do sleep 1; done
  [[ $(operator_writes) == "$before" ]] || fail "a settled operator wrote to the API server"
  measured "a settled operator makes no write in $((SECONDS - start)) s"
}

# Changes the spec, and waits until every pod has been replaced.
roll_to() {
  local uid before
  before=$(of_pods .metadata.uid)
  patch_spec "$1"
  "${@:2}"
  await_green 3
  for uid in $before; do
    [[ $(of_pods .metadata.uid) != *$uid* ]] || fail "a pod was not restarted"
  done
}

idle_roll() {
  local start=$SECONDS
  roll_to '{"wordLists": "word-lists"}'
  measured "three idle nodes roll in $((SECONDS - start)) s"
  check synonyms jar
  # The kubelet takes up to a minute to pass these on.
  patch_spec '{"users": ["reader"]}'
  kubectl patch configmap word-lists --patch '{"data": {"synonyms.txt": "pot, urn"}}'
}

reloads() {
  await check synonyms urn
  await check reader
}

start_traffic() {
  start_client 'run, "https://logs:9200", /var/lib/ostraca/stop'
  await prints 'started|Error:' kubectl logs client
  await_green 3
}

authority() { kubectl get secret logs-admin -o 'jsonpath={.data.ca\.crt}'; }

has_new_authority() { [[ $(authority) != "$1" ]]; }

# Pods get the new certificates one by one during the next steps. The client keeps the authority's old one.
renew() {
  local before
  before=$(authority)
  kubectl patch secret logs-certificates --patch '{"data": {"issued.json": null}}'
  kubectl annotate --overwrite searchcluster logs renewed=$SECONDS
  await has_new_authority "$before"
}

scale() {
  local nodes
  # An autoscaler that gets no metrics still keeps to its least size.
  kubectl autoscale searchcluster logs --min 4 --max 4
  await_green 4
  kubectl delete horizontalpodautoscaler logs
  check placement 4
  for nodes in 2 3; do
    kubectl scale searchcluster logs --replicas $nodes
    await_green $nodes
    check placement $nodes
  done
}

roll() {
  roll_to '{"image": "ostraca:next"}'
  [[ $(of_pods '.spec.containers[0].image') == 'ostraca:next ostraca:next ostraca:next' ]] || fail "the image is old"
  prints 'PodRestarted.*restart pod logs-0' kubectl describe searchcluster logs || fail "a restart left no event"
}

bad_image() {
  local before never='{"spec": {"containers": [{"name": "node", "imagePullPolicy": "Never"}]}}'
  before=$(of_pods .metadata.uid)
  patch_spec "{\"image\": \"ostraca:typo\", \"podTemplate\": $never}"
  await_status '^3 2 yellow Blocked pod logs-2 cannot get its image'
  patch_spec '{"image": "ostraca:next", "podTemplate": null}'
  await_green 3
  [[ $(of_pods .metadata.uid) == "${before% *}"* ]] || fail "the bad image went past the first pod"
}

drain() {
  local host eviction='{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "logs-0"}}'
  host=$(host_of logs-1)
  kubectl drain "$host" --ignore-daemonsets --delete-emptydir-data --timeout 3m
  await_status '^3 2 yellow Blocked pod logs-1 is Pending: the host with its volume cannot take it'
  prints 'disruption budget' kubectl create --raw /api/v1/namespaces/default/pods/logs-0/eviction -f - <<<"$eviction" ||
    fail "a second pod could be evicted"
  kubectl uncordon "$host"
  await_green 3
}

kill_in_mid_roll() {
  await_status '[12] of 3 pods run an outdated spec'
  local peak
  # shellcheck disable=SC2016
  peak=$(beside_operator 'grep VmHWM /proc/$pid/status' | tr -dc 0-9)
  measured "the operator's memory has peaked at $peak kB"
  ((peak < 50000)) || fail "that is 50 MB or more"
  # shellcheck disable=SC2016
  beside_operator 'kill -KILL $pid'
}

kill_operator() {
  roll_to '{"image": null}' kill_in_mid_roll
}

stop_traffic() {
  kubectl exec client -- touch /var/lib/ostraca/stop
  await_client
  measured "the client's $(kubectl logs client | grep ^requests:)"
  kubectl logs client | sed -n 's/^documents: //p' >"$work/documents"
}

reapply() {
  delete_search_cluster
  apply_and_await_ready cluster.yaml
  await_green 3
  check documents
  check forget pots
  if [[ -s $work/documents ]]; then
    start_client "check, \"https://logs:9200\", \"$(<"$work/documents")\""
    await_client
    check forget traffic
  fi
}

pool() {
  patch_spec '{"pools": [{"name": "warm", "nodes": 1, "storage": {"size": "1Gi"}}]}'
  await_green 4
  check cool-down
  patch_spec '{"pools": null}'
  await_green 3
  check cooled-documents
  check forget cool
}

faults() {
  check write-during kubectl delete pod logs-2 --grace-period=0 --force
  await_green 3
  check kill-worker logs-1
  await_green 3
  check delete-volume logs-2
  await_green 3
  check write-during kubectl delete staterecords --selector "$selector" --wait=false
  await_green 3
  check documents
}

lose_host() {
  local command
  docker kill "$(host_of logs-1)"
  await_status 'Blocked pod logs-1 is on the host .* which is not ready'
  read -ra command <<<"$(cut -d '`' -f 2 <<<"$status")"
  "${command[@]}"
  await_green 3
  check placement 3
  check documents
}

# The volumes of kind cannot grow, but the StatefulSet is made anew all the same.
grow_volumes() {
  local before
  before=$(of_pods .metadata.uid)
  patch_spec '{"storage": {"size": "20Gi"}}'
  await_status '^3 3 green Blocked claim data-logs-0 cannot grow to 20Gi'
  await prints '^3 3$' kubectl get statefulset logs -o jsonpath='{.status.readyReplicas} {.status.updatedReplicas}'
  [[ $(of_pods .metadata.uid) == "$before" ]] || fail "a pod was restarted"
}

start_laptop() {
  start_kind
  install_packaged ostraca logs <<<'spec: {nodes: 2, antiAffinity: Preferred, storage: {size: 1Gi}}'
  kubectl wait --for=condition=Ready searchcluster/logs --timeout=3m
  check load
  await_green 2
}

laptop() {
  heading "The volumes alone bring the cluster back"
  delete_search_cluster
  kubectl delete staterecords --selector "$selector"
  apply_and_await_ready laptop.yaml
  await_green 2
  check documents
  delete_search_cluster
  kubectl delete pvc,staterecords,secrets --selector "$selector"

  heading "Status names the fix for a missing storage class, and the fix works"
  kubectl apply -f - <<<'{"apiVersion": "ostraca.dev/v1alpha1", "kind": "SearchCluster", "metadata": {"name": "logs"},
    "spec": {"nodes": 1, "storage": {"className": "missing"}}}'
  await_status 'Blocked pod logs-0 is Pending.*set spec.storage.className to one of: standard'
  patch_spec '{"storage": {"className": "standard"}}'
  await_green 1

  heading "One node is yellow, and says why"
  check load
  await_status '^1 1 yellow Ready unassigned replicas: 5;.*need 2 nodes'

  heading "Status names the fix for a pod that fits on no host, and the fix works"
  patch_spec '{"nodes": 2}'
  await_status 'Blocked pod logs-1 is Pending.*set spec.antiAffinity to Preferred'
  patch_spec '{"antiAffinity": "Preferred"}'
  await_green 2
  patch_spec '{"resources": {"requests": {"memory": "100Ti"}}}'
  await_status 'Blocked pod logs-1 is Pending: lower spec.resources.requests.memory'
  patch_spec '{"resources": null}'
  await_green 2
  check documents
}
