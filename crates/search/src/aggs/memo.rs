//! Numbers the buckets that times fall in, and asks the calendar about each bucket rather than each time.
//!
//! Time is cut into cells of a power of two, no longer than a bucket, so that a cell meets two buckets at most while
//! clocks do not change. A time then costs a shift and three comparisons, in whatever order times come.

use foldhash::HashMap;
use mapping::code;

use super::Result;
use super::collector::Scope;
use super::field::ValueType;
use super::rounding::{MAX_MS, Rounding};
use super::source::Source;
use crate::Error;

const MAX_CELLS: u64 = 1 << 15;

pub(super) struct Memo {
    /// Whether the source's codes are those of floats.
    floats: bool,
    /// How far every bucket is moved. The cells and spans are not.
    offset: i64,
    rounding: Rounding,
    cell_bits: u32,
    /// The bucket that a cell starts in, and a later one. Where time has more cells than this, they take turns.
    cells: Vec<[Span; 2]>,
    numbers: HashMap<i64, u64>,
    starts: Vec<i64>,
}

#[derive(Clone, Copy)]
struct Span {
    start: i64,
    end: i64,
    number: u64,
}

impl Memo {
    pub(super) fn new(source: &Source, rounding: Rounding, offset: i64, scope: Scope) -> Result<Self> {
        let floats = source.field_type().values == ValueType::Float;
        let (first, last) = source.range().map_or((0, 0), |all| (time(*all.start(), floats), time(*all.end(), floats)));
        let cell_bits = rounding.interval.shortest().ilog2();
        let needed = (within_reach(last)?.abs_diff(within_reach(first)?) >> cell_bits) + 2;
        let count = needed.min(scope.shard.checkpoint.live_docs()).min(MAX_CELLS).next_power_of_two();
        let cells = vec![[Span { start: i64::MAX, end: i64::MIN, number: 0 }; 2]; count as usize];
        scope.budget.spend(size_of_val(cells.as_slice()))?;
        Ok(Self { floats, offset, rounding, cell_bits, cells, numbers: HashMap::default(), starts: Vec::new() })
    }

    /// The number of the bucket of one of the source's codes.
    #[inline]
    pub(super) fn number(&mut self, code: u64) -> u64 {
        let time = time(code, self.floats) - self.offset;
        let position = (time >> self.cell_bits) as usize & (self.cells.len() - 1);
        let cell = &self.cells[position];
        let span = &cell[usize::from(time >= cell[1].start)];
        if span.start <= time && time < span.end { span.number } else { self.learn(time, position) }
    }

    #[cold]
    fn learn(&mut self, time: i64, position: usize) -> u64 {
        let (start, end) = (self.rounding.floor(time), self.rounding.next(time));
        let number = *self.numbers.entry(start).or_insert_with(|| {
            self.starts.push(start);
            self.starts.len() as u64 - 1
        });
        let (span, cell) = (Span { start, end, number }, &mut self.cells[position]);
        if start > time >> self.cell_bits << self.cell_bits {
            cell[1] = span;
        } else {
            cell[0] = span;
            // A bucket from another turn must not hide this one.
            if cell[1].start < end {
                cell[1].start = i64::MAX;
            }
        }
        number
    }

    /// The least code of the bucket `later`, if that comes straight after `earlier` and codes are whole milliseconds.
    pub(super) fn border(&mut self, earlier: u64, later: u64) -> Option<u64> {
        let border = Some(code::from_i64(self.start(later))).filter(|_| !self.floats && earlier != later)?;
        (self.number(border - 1) == earlier).then_some(border)
    }

    pub(super) fn start(&self, number: u64) -> i64 {
        self.starts[number as usize] + self.offset
    }
}

pub(super) fn within_reach(time: i64) -> Result<i64> {
    if (-MAX_MS..=MAX_MS).contains(&time) {
        return Ok(time);
    }
    Err(Error::IllegalArgument(format!("[{time}] is too far from the epoch for a [date_histogram]")))
}

/// The milliseconds that a source's code stands for.
#[inline]
pub(super) fn time(code: u64, floats: bool) -> i64 {
    if floats { code::to_f64(code) as i64 } else { code::to_i64(code) }
}
