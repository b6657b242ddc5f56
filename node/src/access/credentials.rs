//! The `Authorization` header.

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;

pub(super) enum Credentials {
    Basic { user: String, password: String },
    ApiKey { id: String, secret: String },
}

impl Credentials {
    /// An error quotes nothing, since any part of a malformed header may be the secret.
    pub(super) fn of(headers: &HeaderMap) -> Result<Self, &'static str> {
        const MALFORMED: &str = "expected Basic or ApiKey, and the base64 of two parts around a colon, as credentials";
        let header = headers.get(AUTHORIZATION).ok_or("missing authentication credentials")?;
        let (scheme, token) = header.to_str().ok().and_then(|it| it.split_once(' ')).ok_or(MALFORMED)?;
        let pair = BASE64.decode(token.trim()).ok().and_then(|it| String::from_utf8(it).ok()).ok_or(MALFORMED)?;
        match pair.split_once(':').map(|(name, secret)| (name.to_owned(), secret.to_owned())) {
            Some((user, password)) if scheme.eq_ignore_ascii_case("basic") => Ok(Self::Basic { user, password }),
            Some((id, secret)) if scheme.eq_ignore_ascii_case("apikey") => Ok(Self::ApiKey { id, secret }),
            _ => Err(MALFORMED),
        }
    }
}
