//! Arithmetic and comparisons, as in Java, except that whole numbers have 64 bits and may not overflow.

use std::cmp::Ordering;

use crate::heap::Heap;
use crate::value::Value;
use crate::{Result, failed};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Equal(bool),
    /// Holds if the sides compare in this way or, if `or_equal`, are equal.
    Compare {
        way: Ordering,
        or_equal: bool,
    },
}

impl Operator {
    pub(crate) fn named(symbol: &str) -> Option<Self> {
        Some(match symbol {
            "+" => Self::Add,
            "-" => Self::Subtract,
            "*" => Self::Multiply,
            "/" => Self::Divide,
            "%" => Self::Remainder,
            "==" | "!=" => Self::Equal(symbol == "=="),
            "<" | "<=" => Self::Compare { way: Ordering::Less, or_equal: symbol == "<=" },
            ">" | ">=" => Self::Compare { way: Ordering::Greater, or_equal: symbol == ">=" },
            _ => return None,
        })
    }

    pub(crate) fn apply<'a>(self, heap: &mut Heap, a: &Value<'a>, b: &Value<'a>) -> Result<Value<'a>> {
        let arithmetic = |whole: fn(i64, i64) -> Option<i64>, double: fn(f64, f64) -> f64| match (a, b) {
            (&Value::Whole(a), &Value::Whole(b)) => match whole(a, b) {
                Some(result) => Ok(Value::Whole(result)),
                None => failed(if b == 0 { "division by zero" } else { "a whole number overflows 64 bits" }),
            },
            _ => Ok(Value::Double(double(a.double()?, b.double()?))),
        };
        match self {
            Self::Add if matches!((a, b), (Value::Text(_), _) | (_, Value::Text(_))) => {
                let mut text = String::new();
                [a, b].into_iter().try_for_each(|side| heap.print(side, &mut text))?;
                Ok(Value::text(text))
            }
            Self::Add => arithmetic(i64::checked_add, |a, b| a + b),
            Self::Subtract => arithmetic(i64::checked_sub, |a, b| a - b),
            Self::Multiply => arithmetic(i64::checked_mul, |a, b| a * b),
            Self::Divide => arithmetic(i64::checked_div, |a, b| a / b),
            Self::Remainder => arithmetic(i64::checked_rem, |a, b| a % b),
            Self::Equal(wanted) => {
                let is_equal = match (a, b) {
                    (Value::Whole(_) | Value::Double(_), Value::Whole(_) | Value::Double(_)) => {
                        compare(a, b)? == Some(Ordering::Equal)
                    }
                    _ => heap.equal(a, b)?,
                };
                Ok(Value::Boolean(is_equal == wanted))
            }
            Self::Compare { way, or_equal } => {
                Ok(Value::Boolean(compare(a, b)?.is_some_and(|found| found == way || (or_equal && found.is_eq()))))
            }
        }
    }
}

fn compare(a: &Value, b: &Value) -> Result<Option<Ordering>> {
    match (a, b) {
        (Value::Whole(a), Value::Whole(b)) => Ok(Some(a.cmp(b))),
        _ => Ok(a.double()?.partial_cmp(&b.double()?)),
    }
}
