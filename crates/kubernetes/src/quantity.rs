//! Kubernetes quantities whose schema refuses what makes no sense, such as `512m` (thousandths) of memory.

use std::borrow::Cow;

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

macro_rules! quantity {
    ($(#[$doc:meta])* $name:ident, suffix: $suffix:literal, message: $message:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct $name(pub Quantity);

        impl $name {
            pub fn new(text: &str) -> Self {
                Self(Quantity(text.to_owned()))
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                schema($suffix, $message)
            }
        }
    };
}

quantity! {
    /// An amount of memory or storage.
    Bytes, suffix: "[KMGTP]i|[kMGTP]", message: "must be a positive number of bytes, such as 512Mi or 10Gi"
}
quantity! {
    /// An amount of CPU.
    Cores, suffix: "m", message: "must be a positive number of cores, such as 2 or 500m"
}

fn schema(suffix: &str, message: &str) -> Schema {
    let well_formed = format!("self.matches('^[0-9]{{1,18}}([.][0-9]{{1,3}})?({suffix})?$') && self.matches('[1-9]')");
    json_schema!({
        "x-kubernetes-int-or-string": true,
        "maxLength": 32,
        "x-kubernetes-validations": [{"rule": format!("type(self) == int ? self > 0 : {well_formed}"), "message": message}],
    })
}

impl Bytes {
    /// The number of bytes, for comparing sizes that are spelled differently; `None` if it is no quantity.
    pub fn count(&self) -> Option<u128> {
        let text = &self.0.0;
        let (number, suffix) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(text.len()));
        let power = |letter: &str| ["K", "M", "G", "T", "P", "E"].iter().position(|unit| *unit == letter);
        let (unit, divisor) = match suffix {
            "" => (1, 1),
            "m" => (1, 1000),
            "k" => (1000, 1),
            _ => match suffix.strip_suffix('i') {
                Some(letter) => (1024u128.pow(power(letter)? as u32 + 1), 1),
                None => (1000u128.pow(power(suffix)? as u32 + 1), 1),
            },
        };
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
        let divisor = 10u128.checked_pow(fraction.len() as u32)?.checked_mul(divisor)?;
        Some(digits.checked_mul(unit)?.div_ceil(divisor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_equals_the_spelling_that_the_api_server_gives_it() {
        for (written, stored) in [("1024Mi", "1Gi"), ("1.5Gi", "1536Mi"), ("1.1Gi", "1181116006400m"), ("2000", "2k")] {
            assert_eq!(Bytes::new(written).count(), Bytes::new(stored).count());
        }
        assert_eq!(Bytes::new("3G").count(), Some(3_000_000_000));
        assert_eq!(Bytes::new("10GB").count(), None);
    }
}
