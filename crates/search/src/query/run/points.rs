//! The documents with a point in a region.
//!
//! Points sort by latitude, so the region's band of latitudes is a range of the column like any other. Only what that
//! leaves is looked at more closely.

use std::sync::Arc;

use engine::SegmentView;
use mapping::FieldId;
use mapping::geo::Steps;

use super::column::ColumnValues;
use super::matcher::{Clause, Matcher, Size};
use super::node::{Leaf, Node};
use super::window::{Slots, Window};
use crate::geo::Region;

pub(in crate::query) struct Points {
    field: FieldId,
    region: Arc<Region>,
}

impl Points {
    pub(in crate::query) fn within(field: FieldId, region: Region) -> Node {
        let band = ColumnValues::codes(field, vec![region.bounds().band()]);
        Node::all_of(vec![band, Node::leaf(Self { field, region: Arc::new(region) })])
    }
}

impl Leaf for Points {
    fn open(&self, segment: &SegmentView, _: usize) -> tantivy::Result<Option<Clause>> {
        let (field, region) = (self.field, Arc::clone(&self.region));
        Ok(Some(Clause::new(Check { segment: segment.clone(), field, region })))
    }
}

struct Check {
    segment: SegmentView,
    field: FieldId,
    region: Arc<Region>,
}

impl Matcher for Check {
    fn size(&self) -> Size {
        let docs = u64::from(self.segment.max_doc());
        Size { matches: docs, cost: 8 * docs }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        Some(from)
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        let Some(column) = self.segment.column(self.field) else { return *docs = Slots::EMPTY };
        docs.retain_by_value(window, column, |point| self.region.contains(Steps::from_code(point)));
    }
}
