//! The documents with a point in a region.
//!
//! Points sort by latitude, so the region's band of latitudes is a range of the column like any other. Where points
//! come in no order, sketches of both coordinates narrow them down to the region's bounds. Only what is left is read.

use std::sync::Arc;

use engine::{Bins, SegmentView};
use mapping::FieldId;
use mapping::geo::Steps;

use super::column::ColumnValues;
use super::conjunction::Conjunction;
use super::matcher::{Clause, Matcher, Size};
use super::node::{Leaf, Node};
use super::window::{Slots, Window};
use crate::geo::Region;

pub(in crate::query) struct Points {
    field: FieldId,
    region: Arc<Region>,
    band: Node,
}

impl Points {
    pub(in crate::query) fn within(field: FieldId, region: Region) -> Node {
        let band = ColumnValues::codes(field, vec![region.bounds().band()]);
        Node::leaf(Self { field, region: Arc::new(region), band })
    }
}

impl Leaf for Points {
    fn may_match(&self, segment: &SegmentView, zone: usize) -> bool {
        self.band.may_match(segment, zone)
    }

    fn open(&self, segment: &SegmentView, number: usize) -> Option<Clause> {
        let (column, band) = (segment.column(self.field)?, self.band.open(segment, number)?);
        let (bounds, docs) = (self.region.bounds(), u64::from(segment.max_doc()));
        let check = |bins, size| {
            Clause::new(Check { segment: segment.clone(), field: self.field, region: self.region.clone(), bins, size })
        };
        Some(match column.sketch().zip(column.sketch_of_meridians()) {
            Some((codes, meridians)) => {
                let bins = [codes.bins([bounds.band()].into_iter()), meridians.bins(bounds.meridians().into_iter())];
                check(Some(bins), Size { cost: docs, ..band.size() })
            }
            None => Clause::new(Conjunction::new(vec![band, check(None, Size { matches: docs, cost: 8 * docs })])),
        })
    }
}

struct Check {
    segment: SegmentView,
    field: FieldId,
    region: Arc<Region>,
    /// Of its bounds in the two sketches, if the column has them.
    bins: Option<[Vec<Bins>; 2]>,
    size: Size,
}

impl Matcher for Check {
    fn size(&self) -> Size {
        self.size
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        (from.doc(0) < self.segment.max_doc()).then_some(from)
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        let Some(column) = self.segment.column(self.field) else { return *docs = Slots::EMPTY };
        let (mut may, mut sure) =
            (*docs, if matches!(*self.region, Region::Rectangle(_)) { *docs } else { Slots::EMPTY });
        let is_within = |point| self.region.contains(Steps::from_code(point));
        let Some(bins) = &self.bins else { return docs.retain_by_value(window, column, is_within) };
        for (sketch, bins) in column.sketch().into_iter().chain(column.sketch_of_meridians()).zip(bins) {
            let (met, covered) = Slots::sifted(window, sketch, bins);
            may &= &met;
            sure &= &covered;
        }
        docs.settle((may, sure), |unsure| unsure.retain_by_value(window, column, is_within));
    }
}
