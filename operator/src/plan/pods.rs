//! Says why a pod does not serve, and what a person can do about it.

use kube::ResourceExt;
use kubernetes::Phase;

use super::{Note, View};
use crate::manifests::VOLUME;
use crate::observed::{Binding, Stage};
use crate::slot::Slot;

/// `waiting` is the phase for a pod that needs only time.
pub(super) fn diagnose(view: &View, slot: &Slot, waiting: Phase) -> Note {
    let name = view.pod_name(slot);
    let wait = |what: &str| Note::new(waiting, "PodNotReady", format!("pod {name} {what}"));
    let blocked = |reason, what: String| Note::new(Phase::Blocked, reason, format!("pod {name} {what}"));
    let Some(pod) = view.observed.pods.get(slot) else {
        let set = slot.pool.set_name(view.name);
        return wait(&format!("does not exist yet; if that lasts, see `kubectl describe statefulset {set}`"));
    };
    match &pod.stage {
        Stage::HostLost(host) => {
            let fix = replacement(view, slot);
            blocked("HostLost", format!("is on the host {host}, which is not ready; if it is lost, {fix}"))
        }
        _ if pod.seen.terminating => wait("is stopping"),
        Stage::Unscheduled(_) if view.observed.claims.get(slot).is_some_and(|it| it.binding == Binding::Lost) => {
            blocked("VolumeLost", format!("is Pending, since its volume no longer exists: {}", replacement(view, slot)))
        }
        Stage::Unscheduled(verdict) => match (class_fix(view, slot), verdict) {
            (Some(fix), _) => blocked("NoStorageClass", format!("is Pending: {fix}")),
            (None, Some(verdict))
                if !verdict.contains("PersistentVolumeClaims") && !verdict.contains("being deleted") =>
            {
                let fix = scheduling_fix(view, slot, verdict);
                blocked("Unschedulable", format!("is Pending: {fix}. The scheduler says: {verdict}"))
            }
            (None, _) => wait(&format!(
                "is waiting for a host and a volume; if that lasts, see `kubectl describe pvc {VOLUME}-{name}`"
            )),
        },
        Stage::NoImage(why) => blocked(
            "NoImage",
            format!("cannot get its image ({why}): correct spec.image, or make the image available to its host"),
        ),
        Stage::NoContainer(why) => blocked(
            "NoContainer",
            format!("cannot create a container ({why}): provide what it lacks, or correct the spec"),
        ),
        Stage::Crashing(why) if why == "OOMKilled" => {
            blocked("Crashing", "keeps running out of memory: raise spec.resources.limits.memory".to_owned())
        }
        Stage::Crashing(why) => blocked("Crashing", format!("keeps ending ({why}): see `kubectl logs -p {name}`")),
        Stage::Starting | Stage::Ended => {
            wait(&format!("is starting; if that lasts, see `kubectl describe pod {name}`"))
        }
        Stage::Ready if view.members.contains_key(slot) => wait("is marked down, and has yet to join again"),
        Stage::Ready => wait("has yet to join the cluster"),
    }
}

fn class_fix(view: &View, slot: &Slot) -> Option<String> {
    let classes = &view.observed.classes;
    let claim = view.observed.claims.get(slot).filter(|claim| claim.binding == Binding::Empty)?;
    let problem = match &claim.class {
        Some(class) if classes.contains_key(class) => return None,
        Some(class) => format!("there is no StorageClass \"{class}\""),
        None => "there is no default StorageClass".to_owned(),
    };
    Some(if classes.is_empty() {
        format!("{problem}, nor any other: install one, and name it in spec.storage.className")
    } else {
        let names: Vec<_> = classes.keys().map(String::as_str).collect();
        format!("{problem}: set spec.storage.className to one of: {}", names.join(", "))
    })
}

/// The one command that replaces a node whose volume is out of reach, and what it would cost.
fn replacement(view: &View, slot: &Slot) -> String {
    let (pod, namespace) = (view.pod_name(slot), view.cluster.namespace().unwrap_or_default());
    // Without --force, the pod would wait for its kubelet, and the claim for the pod.
    let command = format!("replace the node with `kubectl delete -n {namespace} pvc/{VOLUME}-{pod} pod/{pod} --force`");
    match (view.lost_with(slot), view.blind_spot()) {
        (Some(index), _) => {
            format!("{command}, which gives up the only in-sync copy of a shard of index {}", index.name)
        }
        (None, Some(why)) => format!("{command}, which may give up the only copy of a shard, since {why}"),
        (None, None) => command,
    }
}

/// The scheduler gives its reasons only as prose, one for each group of hosts.
fn scheduling_fix(view: &View, slot: &Slot, verdict: &str) -> String {
    let spread = format!(
        "each pod needs a host of its own, so add a host, lower {}, or set spec.antiAffinity to Preferred",
        slot.pool.size_field()
    );
    let fixes: [(&[&str], &str); 4] = [
        (&["anti-affinity"], &spread),
        (&["Insufficient cpu"], "lower spec.resources.requests.cpu, or add a host with more CPU"),
        (&["Insufficient memory"], "lower spec.resources.requests.memory, or add a host with more memory"),
        (
            &["available persistent volumes", "enough free storage"],
            "no host has a volume for it, so provide one of spec.storage.size, or change spec.storage.className",
        ),
    ];
    let says = |signs: &[&str]| signs.iter().any(|sign| verdict.contains(sign));
    let fix = fixes.into_iter().find(|(signs, _)| says(signs)).map(|(_, fix)| fix);
    if !says(&["volume node affinity", "PersistentVolume's node affinity"]) {
        return fix.unwrap_or("add a host that it may run on").to_owned();
    }
    // The verdict does not say whether another fault is that of the host with the volume.
    let replace = format!("uncordon that host if it was drained; if it is lost, {}", replacement(view, slot));
    match fix {
        Some(fix) => format!("{fix}. Or else the host with its volume is away; {replace}"),
        None => format!("the host with its volume cannot take it; {replace}"),
    }
}
