//! Kubernetes' part: StatefulSets, the scheduler, kubelets and evictions. Volumes follow their pods to any host.

use kubernetes::Bytes;

use super::{BAD_IMAGE, World};
use crate::manifests::DIGEST_ANNOTATION;
use crate::observed::{Binding, Claim, Pod, Stage};
use crate::slot::Slot;

/// Enough for every pod, and so few that pods come to hosts that others have left.
const HOSTS: u32 = 7;

impl World {
    /// Each missing pod is made, and each other one comes a step nearer to serving.
    pub(in crate::plan) fn run_pods(&mut self) {
        let sets = self.observed.sets.iter();
        let slots: Vec<_> = sets.flat_map(|(pool, set)| (0..set.replicas).map(|ordinal| pool.slot(ordinal))).collect();
        for slot in slots {
            self.make(&slot);
            let pod = &self.observed.pods[&slot];
            let stage = match &pod.stage {
                Stage::Unscheduled(_) => self.schedule(&slot),
                Stage::HostLost(_) => continue,
                _ if pod.revision.as_ref().unwrap().contains(BAD_IMAGE) => Stage::NoImage("ErrImagePull".to_owned()),
                _ => Stage::Ready,
            };
            self.observed.pods.get_mut(&slot).unwrap().stage = stage;
        }
    }

    fn make(&mut self, slot: &Slot) {
        let name = slot.pod_name("logs");
        let (for_claim, seen) = (self.new_object(format!("data-{name}")), self.new_object(name));
        let spec = &self.specs[&slot.pool];
        let claim = &spec["volumeClaimTemplates"][0]["spec"];
        self.observed.claims.entry(slot.clone()).or_insert_with(|| Claim {
            seen: for_claim,
            class: Some(claim["storageClassName"].as_str().unwrap_or("standard").to_owned()),
            requested: Bytes::new(claim["resources"]["requests"]["storage"].as_str().unwrap()).count(),
            capacity: None,
            resize_error: None,
            binding: Binding::Empty,
            is_ours: true,
        });
        self.observed.pods.entry(slot.clone()).or_insert_with(|| Pod {
            seen,
            created: self.ids as i64,
            revision: self.observed.sets[&slot.pool].revision.clone(),
            digest: spec["template"]["metadata"]["annotations"][DIGEST_ANNOTATION].as_str().unwrap().to_owned(),
            stage: Stage::Unscheduled(None),
            disk: None,
        });
    }

    /// Takes the first host that the rules of anti-affinity allow, and ignores preferences.
    fn schedule(&mut self, slot: &Slot) -> Stage {
        let claim = self.observed.claims.get_mut(slot).unwrap();
        if let Some(&verdict) = self.unschedulable.get(slot) {
            return Stage::Unscheduled(Some(verdict.to_owned()));
        } else if !self.observed.classes.contains_key(claim.class.as_ref().unwrap()) {
            return Stage::Unscheduled(None);
        }
        (claim.binding, claim.capacity) = (Binding::Bound, claim.capacity.or(claim.requested));
        let repels = self.observed.pods[slot].revision.as_ref().unwrap().contains("requiredDuringScheduling");
        let placed = self.observed.pods.iter().filter(|(_, pod)| pod.may_run()).map(|(slot, _)| self.hosts[slot]);
        let closed: Vec<_> = placed.filter(|&(_, other_repels)| repels || other_repels).map(|(host, _)| host).collect();
        self.hosts.insert(slot.clone(), ((0..HOSTS).find(|host| !closed.contains(host)).unwrap(), repels));
        Stage::Starting
    }

    pub(in crate::plan) fn may_evict(&self) -> bool {
        self.budget.is_none_or(|keep| self.observed.pods.values().filter(|pod| pod.is_ready()).count() > keep)
    }

    /// As `kubectl drain` would. Returns whether the pod went.
    pub(in crate::plan) fn evict(&mut self, slot: &Slot) -> bool {
        let goes = self.observed.pods.get(slot).is_some_and(|pod| !pod.is_ready() || self.may_evict());
        if goes {
            self.stop(slot);
        }
        goes
    }

    pub(in crate::plan) fn delete_pod(&mut self, slot: Slot) {
        self.observed.pods.remove(&slot);
    }

    pub(in crate::plan) fn delete_volume(&mut self, slot: Slot) {
        self.observed.pods.remove(&slot);
        self.observed.claims.remove(&slot);
        self.wipe(slot);
    }

    /// Empties a volume behind the back of Kubernetes.
    pub(in crate::plan) fn wipe(&mut self, slot: Slot) {
        self.disks.remove(&slot);
        self.mirrors.remove(&slot);
    }
}
