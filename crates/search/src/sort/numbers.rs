//! A sort key's numbers in one segment, and how a document's several make one.

use std::cell::RefCell;

use mapping::code;
use tantivy::DocId;

use super::key::Mode;
use super::kind::Kind;
use super::order::Key;
use super::values::Values;

pub(super) struct Numbers<'a> {
    key: &'a Key,
    pub(super) values: Values<'a>,
    pub(super) missing: u64,
    /// Turns the column's codes into those of the key, in the same order, if they differ.
    conversion: Option<fn(u64) -> u64>,
    several: Several,
}

impl<'a> Numbers<'a> {
    /// The column holds numbers of the kind `own`.
    pub(super) fn new(key: &'a Key, values: Values<'a>, own: &Kind, missing: u64) -> Self {
        Self { key, values, missing, conversion: own.conversion_to(&key.kind), several: Several::default() }
    }

    /// Whether each document's code is the one value that the column has for it.
    pub(super) fn is_plain(&self) -> bool {
        self.values.is_full() && self.conversion.is_none()
    }

    #[inline]
    pub(super) fn pick(&self, doc: DocId) -> Option<u64> {
        match self.key.mode {
            mode @ (Mode::Min | Mode::Max) => self.values.end(doc, mode).map(|code| self.convert(code)),
            _ => {
                self.several.combine(self.key, |codes| self.values.for_each(doc, |code| codes.push(self.convert(code))))
            }
        }
    }

    /// Appends the code of each of `docs`, which ascend.
    pub(super) fn pick_all(&self, docs: &[DocId], out: &mut Vec<u64>) {
        let Some(mut stretch) = self.values.stretch(docs) else {
            return out.extend(docs.iter().map(|&doc| self.pick(doc).unwrap_or(self.missing)));
        };
        if let Some(convert) = self.conversion {
            stretch.values.iter_mut().for_each(|code| *code = convert(*code));
        }
        out.extend(docs.iter().map(|&doc| combine(self.key, stretch.of(doc)).unwrap_or(self.missing)));
    }

    #[inline]
    fn convert(&self, code: u64) -> u64 {
        self.conversion.map_or(code, |convert| convert(code))
    }

    /// Bounds on what is picked from values within these.
    pub(super) fn span(&self, (min, max): (u64, u64)) -> (u64, u64) {
        let bounded = match self.key.mode {
            Mode::Min | Mode::Max => true,
            // Rounding can carry a mean of real numbers past the greatest of them.
            Mode::Avg | Mode::Median => !self.key.kind.is_real(),
            Mode::Sum => false,
        };
        if bounded || !self.values.may_have_several() { (self.convert(min), self.convert(max)) } else { (0, u64::MAX) }
    }
}

/// Room for the codes of one document.
#[derive(Default)]
pub(super) struct Several(RefCell<Vec<u64>>);

impl Several {
    /// What the key's mode makes of the codes that `gather` gives, if it gives any.
    pub(super) fn combine(&self, key: &Key, gather: impl FnOnce(&mut Vec<u64>)) -> Option<u64> {
        let mut codes = self.0.borrow_mut();
        codes.clear();
        gather(&mut codes);
        combine(key, &mut codes)
    }
}

/// What the key's mode makes of a document's codes, if it has any.
#[inline]
fn combine(key: &Key, codes: &mut [u64]) -> Option<u64> {
    match (key.mode, codes.len()) {
        (_, 0 | 1) => codes.first().copied(),
        (Mode::Min, _) => codes.iter().copied().min(),
        (Mode::Max, _) => codes.iter().copied().max(),
        (Mode::Sum, _) => Some(quotient(&key.kind, codes, 1)),
        (Mode::Avg, count) => Some(quotient(&key.kind, codes, count)),
        (Mode::Median, count) => {
            codes.sort_unstable();
            let middle = &codes[(count - 1) / 2..=count / 2];
            Some(quotient(&key.kind, middle, middle.len()))
        }
    }
}

/// The sum of `codes` over `divisor`, rounded to the kind so that its printed value leads back to it.
#[inline]
fn quotient(kind: &Kind, codes: &[u64], divisor: usize) -> u64 {
    if kind.is_real() {
        return kind.real_code(codes.iter().copied().map(code::to_f64).sum::<f64>() / divisor as f64);
    }
    let zero = i128::from(if matches!(kind, Kind::Unsigned) { 0 } else { code::from_i64(0) });
    let (sum, divisor) = (codes.iter().map(|&code| i128::from(code) - zero).sum::<i128>(), divisor as i128);
    let rounded = if divisor == 1 { sum } else { (2 * sum + divisor).div_euclid(2 * divisor) };
    (rounded + zero).clamp(0, u64::MAX.into()) as u64
}
