//! Says why a pod does not serve, and what a person can do about it.

use kubernetes::Phase;

use super::{Note, View};
use crate::manifests::VOLUME;
use crate::observed::{Binding, Ordinal, Stage};

/// `waiting` is the phase for a pod that needs only time.
pub(super) fn diagnose(view: &View, ordinal: Ordinal, waiting: Phase) -> Note {
    let name = view.pod_name(ordinal);
    let wait = |what: &str| Note::new(waiting, "PodNotReady", format!("pod {name} {what}"));
    let blocked = |reason, what: String| Note::new(Phase::Blocked, reason, format!("pod {name} {what}"));
    let Some(pod) = view.observed.pods.get(&ordinal) else {
        return wait(&format!("does not exist yet; if that lasts, see `kubectl describe statefulset {}`", view.name));
    };
    match &pod.stage {
        _ if pod.seen.terminating => wait("is stopping"),
        Stage::Unscheduled(verdict) => match (class_fix(view, ordinal), verdict) {
            (Some(fix), _) => blocked("NoStorageClass", format!("is Pending: {fix}")),
            (None, Some(verdict))
                if !verdict.contains("PersistentVolumeClaims") && !verdict.contains("being deleted") =>
            {
                let fix = scheduling_fix(&name, verdict);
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
        Stage::Crashing(why) if why == "OOMKilled" => {
            blocked("Crashing", "keeps running out of memory: raise spec.resources.limits.memory".to_owned())
        }
        Stage::Crashing(why) => blocked("Crashing", format!("keeps ending ({why}): see `kubectl logs -p {name}`")),
        Stage::Starting | Stage::Ended => {
            wait(&format!("is starting; if that lasts, see `kubectl describe pod {name}`"))
        }
        Stage::Ready => wait("has yet to join the cluster"),
    }
}

fn class_fix(view: &View, ordinal: Ordinal) -> Option<String> {
    let classes = &view.observed.classes;
    let claim = view.observed.claims.get(&ordinal).filter(|claim| claim.binding == Binding::Empty)?;
    let problem = match &claim.volume.class {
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

/// The scheduler gives its reasons only as prose, one for each group of hosts.
fn scheduling_fix(pod: &str, verdict: &str) -> String {
    let replace = format!(
        "the host with its volume cannot take it; if that host is lost, replace the node with \
         `kubectl delete pvc/{VOLUME}-{pod} pod/{pod}`"
    );
    let fixes: [(&[&str], &str); 5] = [
        (
            &["anti-affinity"],
            "each pod needs a host of its own, so add a host, lower spec.nodes, or set spec.antiAffinity to Preferred",
        ),
        (&["Insufficient cpu"], "lower spec.resources.requests.cpu, or add a host with more CPU"),
        (&["Insufficient memory"], "lower spec.resources.requests.memory, or add a host with more memory"),
        (
            &["available persistent volumes", "enough free storage"],
            "no host has a volume for it, so provide one of spec.storage.size, or change spec.storage.className",
        ),
        (&["volume node affinity", "PersistentVolume's node affinity"], &replace),
    ];
    let apt = fixes.iter().filter(|(signs, _)| signs.iter().any(|sign| verdict.contains(sign)));
    // Only the first: the hosts that a volume rules out would otherwise hide the fault on the one that has it.
    apt.map(|(_, fix)| *fix).next().unwrap_or("add a host that it may run on").to_owned()
}
