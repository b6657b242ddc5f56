#!/usr/bin/env bash
# shellcheck disable=SC2154
# What the steps of e2e/run do to kind, to the operator and to the SearchCluster `logs`.

selector=ostraca.dev/cluster=logs

heading() { printf '\n== %s (at %d s, %s)\n' "$1" "$SECONDS" "$(date -u +%T)"; }

fail() {
  echo "FAILED: $1" >&2
  exit 1
}

measured() { echo "measured: $1" | tee -a "$work/measurements"; }

# Runs a command until it succeeds.
await() {
  local deadline=$((SECONDS + 240))
  until "$@"; do
    ((SECONDS < deadline)) || fail "gave up waiting for: $*"
    sleep 1
  done
}

# Whether a command prints something that matches a pattern.
prints() { [[ $("${@:2}" 2>&1) =~ $1 ]]; }

check() { python3 -B "$root/e2e/checks.py" "$packages" "$@"; }

patch_spec() { kubectl patch searchcluster logs --type merge --patch "{\"spec\": $1}"; }

# Whether the status is about the latest spec, and "PODS READY HEALTH PHASE MESSAGE" matches a pattern.
has_status() {
  local fields='{.status.nodes} {.status.readyNodes} {.status.health} {.status.phase} {.status.message}' wanted observed
  read -r wanted observed status <<<"$(
    kubectl get searchcluster logs -o jsonpath="{.metadata.generation} {.status.observedGeneration} $fields"
  )"
  [[ $wanted == "$observed" && $status =~ $1 ]]
}

await_status() {
  await has_status "$1"
  echo "status: $status"
}

await_green() { await_status "^$1 $1 green Ready"; }

# Prints a field of every pod.
of_pods() { kubectl get pods --selector $selector -o jsonpath="{.items[*]$1}"; }

host_of() { kubectl get pod "$1" -o jsonpath='{.spec.nodeName}'; }

apply_and_await_ready() {
  kubectl apply -f "$root/examples/$1"
  kubectl wait --for=condition=Ready searchcluster/logs --timeout=3m
}

delete_search_cluster() {
  kubectl delete searchcluster logs
  kubectl wait --for=delete pod --selector $selector --timeout=3m
}

# Takes a chart and the name of a release, and reads values.
install_packaged() {
  helm package "$root/charts/$1" --destination "$work/$1"
  helm install "$2" "$work/$1"/*.tgz --values -
}

# Starts kind with a control plane and the given roles. The operator stays on the control plane, which is never killed.
start_kind() {
  local role nodes='{role: control-plane}'
  for role; do nodes+=", {role: $role}"; done
  kind create cluster --name "$kind_cluster" ${KIND_NODE_IMAGE:+--image "$KIND_NODE_IMAGE"} --config - \
    <<<"{kind: Cluster, apiVersion: kind.x-k8s.io/v1alpha4, nodes: [$nodes]}"
  kind load docker-image ostraca:dev ostraca:next --name "$kind_cluster"
  kubectl wait --for=condition=Ready nodes --all --timeout=3m
  kubectl label namespace default pod-security.kubernetes.io/enforce=restricted
  kubectl apply -f "$root/e2e/objects.yaml"
  install_packaged ostraca-operator ostraca <<<'{
    image: {repository: ostraca, tag: dev},
    nodeSelector: {node-role.kubernetes.io/control-plane: ""},
    tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]}'
  kubectl rollout status deployment/ostraca-operator --timeout=3m
}

stop_kind() {
  [[ ! -s $KUBECONFIG ]] || kind delete cluster --name "$kind_cluster"
  rm -f "$KUBECONFIG"
}

# Runs a shell command on the operator's host, with the id of its process in $pid.
beside_operator() {
  # shellcheck disable=SC2016
  local find='pid=$(grep -slx ostraca-operato /proc/[0-9]*/comm | cut -d / -f 3)'
  docker exec "$kind_cluster-control-plane" bash -c "$find; $1"
}

operator_writes() {
  kubectl get --raw /metrics |
    sed -n 's/^apiserver_flowcontrol_dispatched_requests_total{flow_schema="operator-writes".* //p'
}

start_client() {
  kubectl delete pod client --ignore-not-found
  sed "s|ARGUMENTS|$1|" "$root/e2e/client/pod.yaml" | kubectl create -f -
}

client_phase() { kubectl get pod client -o jsonpath='{.status.phase}'; }

await_client() {
  await prints 'Succeeded|Failed' client_phase
  kubectl logs client --timestamps --tail 60
  [[ $(client_phase) == Succeeded ]] || fail "the client saw a fault"
}

diagnose() {
  local pod
  heading Diagnostics
  kubectl get searchclusters -o yaml
  kubectl get nodes,pods,pvc,statefulsets,poddisruptionbudgets,staterecords -o wide
  kubectl get events --sort-by .metadata.creationTimestamp | tail -n 40
  for pod in $(kubectl get pods -o name); do
    echo "-- $pod"
    kubectl logs "$pod" --previous --tail 20 2>/dev/null
    kubectl logs "$pod" --tail 60
  done
}
