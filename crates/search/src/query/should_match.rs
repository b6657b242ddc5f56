//! `minimum_should_match`: how many of a query's optional clauses a document must match.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::options::Options;

/// Steps such as `3<90%`: with more than 3 clauses, 90% are needed. Before the first step, all are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ShouldMatch(Vec<(i32, Amount)>);

/// If negative, it is what may be missing.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Amount {
    Clauses(i32),
    Percent(i32),
}

impl ShouldMatch {
    pub(super) fn parse(options: &mut Options) -> Result<Option<Self>, Error> {
        let expected = "a count, a percentage, or steps such as [3<90%]";
        options.read("minimum_should_match", expected, |value| Self::from_text(&mapping::scalar_text(value)?))
    }

    fn from_text(text: &str) -> Option<Self> {
        if !text.contains('<') {
            return Some(Self(vec![(-1, Amount::parse(text.trim())?)]));
        }
        let text = text.split('<').map(str::trim).collect::<Vec<_>>().join("<");
        let step = |step: &str| {
            let (above, amount) = step.split_once('<')?;
            Some((above.parse().ok()?, Amount::parse(amount)?))
        };
        text.split_whitespace().map(step).collect::<Option<_>>().map(Self)
    }

    /// It may be more than there are clauses.
    pub(super) fn of(&self, clauses: usize) -> usize {
        let clauses = clauses as i64;
        let step = self.0.iter().take_while(|(above, _)| clauses > i64::from(*above)).last();
        let needed = match step.map(|(_, amount)| *amount) {
            None => clauses,
            Some(Amount::Clauses(count)) => i64::from(count) + if count < 0 { clauses } else { 0 },
            Some(Amount::Percent(share)) => clauses * i64::from(share) / 100 + if share < 0 { clauses } else { 0 },
        };
        needed.max(0) as usize
    }
}

impl Amount {
    fn parse(text: &str) -> Option<Self> {
        match text.strip_suffix('%') {
            Some(percent) => percent.parse().ok().map(Self::Percent),
            None => text.parse().ok().map(Self::Clauses),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_percentages_and_steps() {
        for (text, needed) in [
            ("2", [2, 2, 2, 2]),
            ("-2", [0, 1, 2, 8]),
            ("67%", [0, 2, 2, 6]),
            ("-25%", [1, 3, 3, 8]),
            ("3<50%", [1, 3, 2, 5]),
            ("2 < -25%  9<-3", [1, 3, 3, 7]),
        ] {
            let spec = ShouldMatch::from_text(text).unwrap();
            assert_eq!([1, 3, 4, 10].map(|clauses| spec.of(clauses)), needed, "{text}");
        }
        for text in ["", "most", "1.5", "2<", "1<2<3"] {
            assert!(ShouldMatch::from_text(text).is_none(), "{text}");
        }
    }
}
