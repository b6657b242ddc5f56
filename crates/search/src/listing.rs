//! How hits are listed: in which order, and what each shows.

use mapping::Mapping;
use serde::{Deserialize, Serialize};

use crate::fetch::InnerList;
use crate::sort::Order;
use crate::{Error, Fields, Request, Selection};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Listing {
    pub(crate) order: Order,
    pub(crate) fields: Fields,
    /// Whether hits show their score.
    pub(crate) scored: bool,
    pub(crate) shows_max_score: bool,
}

impl Listing {
    /// What `request` asks for, in the indices with these names and mappings.
    pub(crate) fn new(request: &Request, mappings: &[(&str, &Mapping)]) -> Result<Self, Error> {
        let order = Order::new(&request.sort, mappings)?;
        let inner_hits = InnerList::plan([&request.query].into_iter().chain(&request.post_filter), mappings)?;
        let fields = Fields { inner_hits, ..request.fields()? };
        // A field that cannot be shown is refused whether or not there is a hit.
        mappings.iter().try_for_each(|(_, mapping)| Selection::new(&fields.values, mapping).map(drop))?;
        Ok(Self {
            scored: request.track_scores || order.uses_score(),
            shows_max_score: request.track_scores || order.starts_with_best_score(),
            order,
            fields,
        })
    }
}
