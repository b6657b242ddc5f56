//! The `format` of numbers: the patterns of Java's `DecimalFormat`, such as `#,##0.00` or `0.0%`.

use serde::{Deserialize, Serialize};

use crate::Error;

const MAX_BYTES: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Decimal {
    prefix: String,
    suffix: String,
    factor: f64,
    least_whole: usize,
    /// How many digits lie between commas, or 0.
    group: usize,
    least_fraction: usize,
    most_fraction: usize,
}

impl Decimal {
    pub(crate) fn parse(pattern: &str) -> Result<Self, Error> {
        Self::read(pattern).filter(|_| pattern.len() <= MAX_BYTES).ok_or_else(|| {
            Error::IllegalArgument(format!(
                "the [format] of numbers must be a pattern of at most {MAX_BYTES} bytes such as [#,##0.00], without \
                 quotes, exponents or a part for negative numbers; found [{pattern:.MAX_BYTES$}]"
            ))
        })
    }

    fn read(pattern: &str) -> Option<Self> {
        let is_digit = |character| matches!(character, '#' | '0' | ',' | '.');
        let (prefix, rest) = pattern.split_at(pattern.find(is_digit)?);
        let (digits, suffix) = rest.split_at(rest.find(|character| !is_digit(character)).unwrap_or(rest.len()));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let well_formed = whole.trim_start_matches(['#', ',']).chars().all(|character| matches!(character, '0' | ','))
            && fraction.trim_start_matches('0').chars().all(|character| character == '#')
            && !digits.ends_with([',', '.'])
            && !suffix.contains(is_digit)
            && !pattern.contains(['\'', ';', '¤']);
        let zeros = |digits: &str| digits.matches('0').count();
        // Without any zero, the digit next to the point counts as one.
        let implied = usize::from(zeros(digits) == 0 && !fraction.is_empty());
        let signs = [('%', 100.0), ('‰', 1000.0)];
        well_formed.then(|| Self {
            prefix: prefix.to_owned(),
            suffix: suffix.to_owned(),
            factor: signs.into_iter().find(|(sign, _)| pattern.contains(*sign)).map_or(1.0, |(_, factor)| factor),
            least_whole: zeros(whole) + if whole.is_empty() { 0 } else { implied },
            group: whole.rsplit_once(',').map_or(0, |(_, last)| last.len()),
            least_fraction: zeros(fraction) + if whole.is_empty() { implied } else { 0 },
            most_fraction: fraction.len(),
        })
    }

    pub(crate) fn print(&self, number: f64) -> String {
        let Self { prefix, suffix, least_whole, least_fraction, most_fraction, .. } = self;
        let (sign, size) = (if number.is_sign_negative() { "-" } else { "" }, (number * self.factor).abs());
        if !size.is_finite() {
            return if size.is_nan() { "NaN".into() } else { format!("{sign}{prefix}∞{suffix}") };
        }
        let mut digits = size.to_string();
        if digits.split_once('.').is_some_and(|(_, fraction)| fraction.len() > *most_fraction) {
            digits = format!("{size:.most_fraction$}");
        }
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        let fraction = format!("{:0<least_fraction$}", fraction.trim_end_matches('0'));
        let least_whole = usize::max(*least_whole, fraction.is_empty().into());
        let mut whole = format!("{:0>least_whole$}", whole.trim_start_matches('0'));
        if self.group > 0 {
            (1..whole.len()).rev().skip(self.group - 1).step_by(self.group).for_each(|at| whole.insert(at, ','));
        }
        let point = if fraction.is_empty() { "" } else { "." };
        format!("{sign}{prefix}{whole}{point}{fraction}{suffix}")
    }
}
