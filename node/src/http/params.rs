//! Reads the path and the parameters of a URL into typed values.
//!
//! A struct takes the parameters that its fields name, and a tuple of structs lets each take its own. Whatever is
//! left is refused by name, so no handler can forget to.

use std::borrow::Cow;
use std::time::Duration;

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::Uri;
use axum::http::request::Parts;
use coordinator::Target;
use model::{Failure, Kind, units};
use serde::de::value::{Error as Fault, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Error as _, IntoDeserializer, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};

use super::Error;
use super::envelope::SHARED_PARAMETERS;

/// What a time of `-1` waits for.
const FOREVER: Duration = Duration::from_secs(365 * 86_400);

/// The parameters of the URL: a struct, a tuple of structs, or `()`.
pub(crate) struct Params<T>(pub(crate) T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        Ok(Self(read(&parts.uri)?))
    }
}

/// The `{index}` of the path, if it has one, with the parameters that say how to resolve it; and the others.
pub(crate) struct Indices<T>(pub(crate) Target, pub(crate) T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Indices<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        let path =
            RawPathParams::from_request_parts(parts, state).await.map_err(|error| bad_path(error.body_text()))?;
        let expression = path.iter().find(|(name, _)| *name == "index").map(|(_, text)| text.to_owned());
        let (options, others) = read(&parts.uri)?;
        Ok(Self(Target { expression, options }, others))
    }
}

/// The parts of the path, percent-decoded after it was split.
pub(crate) struct Path<T>(pub(crate) T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        Ok(Self(path.map_err(|error| bad_path(error.body_text()))?.0))
    }
}

fn bad_path(why: String) -> Failure {
    Kind::IllegalArgument.because(why)
}

/// A time such as `30s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Time(pub(crate) Duration);

impl TryFrom<String> for Time {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let time = units::parse_time("", &text).or(Err("expected a whole number and a unit, such as 30s"))?;
        Ok(Self(time.unwrap_or(FOREVER)))
    }
}

fn read<T: DeserializeOwned>(uri: &Uri) -> Result<T, Failure> {
    let mut query = Query::of(uri);
    let params = query.take()?;
    let is_shared = |name: &str, text: &str| SHARED_PARAMETERS.contains(&name) || (name, text) == ("format", "json");
    match query.0.iter().find(|(name, text)| !is_shared(name, text)) {
        None => Ok(params),
        Some((name, _)) => Err(Kind::IllegalArgument.because(format_args!(
            "request [{}] contains unrecognized parameter: [{name}], or one that Ostraca does not implement",
            uri.path()
        ))),
    }
}

/// The parameters that nothing has taken yet.
pub(super) struct Query<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Query<'a> {
    pub(super) fn of(uri: &'a Uri) -> Self {
        Self(form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).collect())
    }

    pub(super) fn take<T: DeserializeOwned>(&mut self) -> Result<T, Failure> {
        T::deserialize(self).map_err(|fault| Kind::IllegalArgument.because(fault))
    }
}

impl<'de> Deserializer<'de> for &mut Query<'_> {
    type Error = Fault;

    /// Of a parameter that is given twice, the last value counts.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let mut reading = ("", "");
        let given = fields.iter().filter_map(|&name| {
            let (_, text) = self.0.iter().rfind(|(given, _)| given == name)?;
            reading = (name, text);
            Some((name, Text(text)))
        });
        let value = visitor.visit_map(MapDeserializer::new(given)).map_err(|why| {
            let (name, text) = reading;
            Fault::custom(format_args!("failed to parse value [{text}] of parameter [{name}]: {why}"))
        })?;
        self.0.retain(|(name, _)| !fields.contains(&name.as_ref()));
        Ok(value)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_seq(self)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple_struct map enum identifier ignored_any
    }
}

impl<'de> de::SeqAccess<'de> for Query<'_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        seed.deserialize(self).map(Some)
    }
}

/// The text of a parameter, read as whatever its field wants.
#[derive(Clone, Copy)]
struct Text<'a>(&'a str);

macro_rules! parse_numbers {
    ($($method:ident => $visit:ident, $expected:literal;)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            visitor.$visit(self.0.parse().map_err(|_| Fault::custom(concat!("expected ", $expected)))?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Text<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_str(self.0)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0 {
            "" | "true" => visitor.visit_bool(true),
            "false" => visitor.visit_bool(false),
            _ => Err(Fault::custom("expected true or false")),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_seq(SeqDeserializer::new(self.0.split(',').filter(|part| !part.is_empty()).map(Text)))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_enum(self.0.into_deserializer())
    }

    parse_numbers! {
        deserialize_u32 => visit_u32, "a whole number from 0 to 4294967295";
        deserialize_u64 => visit_u64, "a whole number of zero or more";
        deserialize_i32 => visit_i32, "a whole number";
        deserialize_i64 => visit_i64, "a whole number";
        deserialize_f32 => visit_f32, "a number";
        deserialize_f64 => visit_f64, "a number";
    }

    forward_to_deserialize_any! {
        i8 i16 u8 u16 char str string bytes byte_buf unit unit_struct newtype_struct tuple tuple_struct map struct
        identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de> for Text<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default)]
    struct Paging {
        size: Option<u32>,
        scroll: Option<Time>,
    }

    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default)]
    struct Table {
        v: bool,
        h: Vec<String>,
    }

    fn both(uri: &str) -> Result<(Paging, Table), String> {
        read(&uri.parse().unwrap()).map_err(|failure| failure.reason)
    }

    #[test]
    fn each_struct_takes_its_own_parameters() {
        let paging = Paging { size: Some(2), scroll: Some(Time(Duration::from_secs(60))) };
        let table = Table { v: true, h: vec!["a b".into(), "c*".into()] };
        assert_eq!(both("/?size=1&v&pretty&h=a+b%2Cc%2A&scroll=1m&size=2"), Ok((paging, table)));
        assert_eq!(read(&Uri::from_static("/?pretty&format=json")), Ok(()));
    }

    #[test]
    fn an_unknown_or_ill_typed_parameter_is_refused_by_name() {
        for (uri, name) in [
            ("/?colour=red", "colour"),
            ("/?format=yaml", "format"),
            ("/?size=-1", "size"),
            ("/?v=1", "v"),
            ("/?scroll=60", "scroll"),
        ] {
            let reason = both(uri).unwrap_err();
            assert!(reason.contains(&format!("[{name}]")), "{reason}");
        }
    }
}
