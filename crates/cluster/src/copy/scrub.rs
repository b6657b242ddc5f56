//! Looks for damage in the files of this node's copies, which searches read without checking them whole.

use std::sync::{Arc, Weak};
use std::time::Duration;

use engine::Scrub;
use tokio::time::sleep;

use super::{Copies, LocalCopy};
use crate::Result;

const STEP_BYTES: usize = 1 << 20;
/// Between rounds. Without the second, a node with many small copies would never be at rest.
const PAUSE: Duration = Duration::from_secs(10);
const PAUSE_PER_COPY: Duration = Duration::from_secs(1);

pub(crate) async fn keep_scrubbing(copies: Arc<Copies>) {
    loop {
        sleep(PAUSE.max(PAUSE_PER_COPY * copies.all().len() as u32)).await;
        // A round may take hours, and must not hold on to the files of a copy that is deleted meanwhile.
        let round: Vec<_> = copies.all().iter().map(Arc::downgrade).collect();
        for copy in round.iter().filter_map(Weak::upgrade) {
            // Damage fails the copy. Any other error means that it is not open.
            drop(scrub(&copy).await);
        }
    }
}

async fn scrub(copy: &Arc<LocalCopy>) -> Result<()> {
    let mut pass = Scrub::default();
    while let Some(rate) = copy.local.state().cluster.settings.scrub_rate() {
        let step_bytes = STEP_BYTES.min(rate as usize);
        let step = copy.on_disk(move |store| Ok(pass.step(store, step_bytes)?.map(|bytes| (pass, bytes))));
        let Some((rest, bytes)) = step.await? else { break };
        pass = rest;
        sleep(Duration::from_secs_f64(bytes as f64 / rate as f64)).await;
    }
    Ok(())
}
