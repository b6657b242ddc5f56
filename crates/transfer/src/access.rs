//! Where a cluster is, and what proves each side to the other.
//!
//! Credentials leave the URL as it is read, so no message that names a cluster can show them.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Args;
use percent_encoding::percent_decode_str;
use ureq::http::{HeaderValue, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

const HIDDEN: &str = "***";

#[derive(Args)]
pub(crate) struct Access {
    /// The cluster, as http[s]://[USER:PASSWORD@]HOST:PORT
    #[arg(long, env = "OSTRACA_URL", hide_env_values = true)]
    pub(crate) url: String,

    /// The user to sign in as
    #[arg(long, env = "OSTRACA_USER", hide_env_values = true, value_name = "NAME[:PASSWORD]")]
    pub(crate) user: Option<String>,

    /// The user's password; the variable keeps it out of the list of processes
    #[arg(long, env = "OSTRACA_PASSWORD", hide_env_values = true, allow_hyphen_values = true)]
    pub(crate) password: Option<String>,

    /// An encoded API key, instead of a user
    #[arg(long, env = "OSTRACA_API_KEY", hide_env_values = true, value_name = "KEY")]
    pub(crate) api_key: Option<String>,

    /// The certificates to trust, as PEM [default: the system's]
    #[arg(long, env = "OSTRACA_CA_FILE", value_name = "FILE")]
    pub(crate) ca_file: Option<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Credentials {
    pub(crate) authorization: Option<HeaderValue>,
    secrets: Vec<String>,
}

impl Access {
    /// The URL without credentials or a last slash, and the credentials. Those in the URL come first.
    pub(crate) fn split(&self) -> Result<(String, Credentials)> {
        let Some((scheme @ ("http" | "https"), rest)) = self.url.split_once("://") else {
            bail!("the URL of a cluster must start with http:// or https://");
        };
        let (user, place) = rest.rsplit_once('@').map_or((None, rest), |(user, place)| (Some(user), place));
        let url = format!("{scheme}://{}", place.trim_end_matches('/'));
        ensure!(
            !url.contains(['?', '#']) && url.parse::<Uri>().is_ok(),
            "the URL of a cluster must have the form {scheme}://HOST:PORT, with a path at most"
        );
        let user = user.map(|user| percent_decode_str(user).decode_utf8_lossy());
        Ok((url, self.credentials(user.as_deref().or(self.user.as_deref()))?))
    }

    fn credentials(&self, user: Option<&str>) -> Result<Credentials> {
        let (scheme, token, password) = match (user, &self.api_key) {
            (Some(_), Some(_)) => bail!("give a user or an API key, and not both"),
            (None, Some(key)) => ("ApiKey", key.clone(), None),
            (Some(user), None) => {
                let given = user.split_once(':').or_else(|| Some((user, self.password.as_deref()?)));
                let (name, password) = given.context("the user has no password")?;
                ("Basic", BASE64_STANDARD.encode(format!("{name}:{password}")), Some(password.to_owned()))
            }
            (None, None) if self.password.is_some() => bail!("a password is given without a user"),
            (None, None) => return Ok(Credentials::default()),
        };
        let header = HeaderValue::try_from(format!("{scheme} {token}")).context("the API key is not valid")?;
        let secrets = [token].into_iter().chain(password).filter(|secret| !secret.is_empty()).collect();
        Ok(Credentials { authorization: Some(header), secrets })
    }

    pub(crate) fn tls(&self) -> Result<TlsConfig> {
        let roots = match &self.ca_file {
            None => RootCerts::PlatformVerifier,
            Some(path) => {
                let unreadable = || format!("cannot read the CA file {}", path.display());
                let mut certificates = Vec::new();
                for item in parse_pem(&fs::read(path).with_context(unreadable)?) {
                    if let PemItem::Certificate(certificate) = item.with_context(unreadable)? {
                        certificates.push(certificate);
                    }
                }
                ensure!(!certificates.is_empty(), "the CA file {} holds no PEM certificate", path.display());
                RootCerts::new_with_certs(&certificates)
            }
        };
        #[expect(deprecated, reason = "the Kubernetes client links ring, and one library for TLS is enough")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        Ok(TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(provider).build())
    }
}

impl Credentials {
    /// What a server said, without the secrets that it may have repeated.
    pub(crate) fn hide(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN))
    }
}

/// A message without the credentials of any URL in it, for those that repeat a misplaced argument.
pub fn redact(message: &str) -> String {
    let mut shown = String::new();
    for word in message.split_inclusive(char::is_whitespace) {
        match word.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1))) {
            Some((scheme, place)) => shown.extend([scheme, "://", HIDDEN, "@", place]),
            None => shown.push_str(word),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(url: &str, user: Option<&str>, password: Option<&str>) -> Result<(String, Option<HeaderValue>)> {
        let (user, password) = (user.map(String::from), password.map(String::from));
        let (url, credentials) = Access { url: url.into(), user, password, api_key: None, ca_file: None }.split()?;
        Ok((url, credentials.authorization))
    }

    #[test]
    fn every_way_to_give_a_password_means_the_same() {
        let basic = format!("Basic {}", BASE64_STANDARD.encode("admin:a/b@c:d"));
        for (url, user, password) in [
            ("https://admin:a%2Fb%40c%3Ad@host:1/es/", None, None),
            ("https://admin:a/b@c:d@host:1/es", Some("other"), Some("other")),
            ("https://admin@host:1/es", None, Some("a/b@c:d")),
            ("https://host:1/es", Some("admin:a/b@c:d"), None),
            ("https://host:1/es", Some("admin"), Some("a/b@c:d")),
        ] {
            assert_eq!(split(url, user, password).unwrap(), ("https://host:1/es".into(), basic.parse().ok()), "{url}");
        }
    }

    #[test]
    fn a_url_that_is_refused_is_not_repeated() {
        for url in ["admin:secret@host", "ftp://admin:secret@host", "http://host?key=secret", "http://secret@host"] {
            assert!(!format!("{:#}", split(url, None, None).unwrap_err()).contains("secret"), "{url}");
        }
    }
}
