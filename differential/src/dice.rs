//! Seeded choices. They take `&self`, so that several can stand in one `json!`.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use fastrand::Rng;
use serde_json::Value;

pub(crate) struct Dice(RefCell<Rng>);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(RefCell::new(Rng::with_seed(seed)))
    }

    pub(crate) fn int(&self, range: RangeInclusive<i64>) -> i64 {
        self.0.borrow_mut().i64(range)
    }

    pub(crate) fn one_in(&self, n: i64) -> bool {
        self.int(1..=n) == 1
    }

    pub(crate) fn choose<T>(&self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        self.0.borrow_mut().choice(Vec::from_iter(choices))
    }

    pub(crate) fn pick<T>(&self, choices: impl IntoIterator<Item = T>) -> T {
        self.choose(choices).expect("there is something to pick")
    }

    /// One item of a JSON array.
    pub(crate) fn any(&self, choices: Value) -> Value {
        self.pick(choices.as_array().into_iter().flatten()).clone()
    }

    pub(crate) fn several<T>(&self, count: RangeInclusive<i64>, make: impl FnMut() -> T) -> Vec<T> {
        std::iter::repeat_with(make).take(self.int(count) as usize).collect()
    }

    /// Gives `object` about one in three of the `optional` members. Each is a list of the values that it may have.
    pub(crate) fn with(&self, mut object: Value, optional: Value) -> Value {
        for (key, choices) in optional.as_object().into_iter().flatten() {
            if self.one_in(3) {
                object[key] = self.any(choices.clone());
            }
        }
        object
    }
}
