//! What a repository is registered with. None of it is secret.

use http::Uri;
use model::settings::Values;
use model::units;
use object_store::path::Path;
use serde::{Deserialize, Serialize};

use crate::{Result, fault};

const DEFAULT_SNAPSHOT_RATE: u64 = 40 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub name: String,
    pub(crate) place: Place,
    pub readonly: bool,
    pub(crate) compress: bool,
    /// Bytes a second, for each node. 0 sets no limit.
    pub snapshot_rate: u64,
    pub restore_rate: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Place {
    Directory(String),
    Bucket(Bucket),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bucket {
    pub(crate) name: String,
    pub(crate) base_path: String,
    pub(crate) region: String,
    /// A scheme and an authority, which has the bucket in it unless `is_path_style`.
    pub(crate) endpoint: Option<String>,
    pub(crate) is_path_style: bool,
    /// Says which of a node's keys open it.
    pub(crate) client: String,
}

/// The settings that nothing has taken yet. An error is a reason.
struct Given(Values);

impl Settings {
    pub fn parse(name: &str, kind: &str, values: &Values) -> Result<Self> {
        let mut given = Given(values.clone());
        let mut read = || {
            let place = match kind {
                "fs" => Place::Directory(given.required("location")?),
                "s3" => Place::Bucket(given.bucket()?),
                _ => return Err(format!("repository type [{kind:.100}] does not exist: there are [fs] and [s3]")),
            };
            let settings = Self {
                name: name.to_owned(),
                place,
                readonly: given.flag("readonly")?.unwrap_or(false),
                compress: given.flag("compress")?.unwrap_or(false),
                snapshot_rate: given.bytes("max_snapshot_bytes_per_sec")?.unwrap_or(DEFAULT_SNAPSHOT_RATE),
                restore_rate: given.bytes("max_restore_bytes_per_sec")?.unwrap_or(0),
            };
            match given.0.keys().next() {
                Some(name) => Err(format!("a repository of type [{kind}] does not take the setting [{name}]")),
                None => Ok(settings),
            }
        };
        read().map_err(|why| fault(name, why))
    }
}

impl Given {
    fn required(&mut self, name: &str) -> Result<String, String> {
        self.0.remove(name).filter(|text| !text.is_empty()).ok_or_else(|| format!("missing {name}"))
    }

    fn flag(&mut self, name: &str) -> Result<Option<bool>, String> {
        self.0.remove(name).map(|text| text.parse().map_err(|_| format!("[{name}] must be true or false"))).transpose()
    }

    fn bytes(&mut self, name: &str) -> Result<Option<u64>, String> {
        self.0.remove(name).map(|text| units::parse_bytes(name, &text).map_err(|failure| failure.reason)).transpose()
    }

    /// A value that becomes part of a host's or a file's name.
    fn word(&mut self, name: &str, default: Option<&str>) -> Result<String, String> {
        let word = self.required(name).or_else(|missing| default.map(str::to_owned).ok_or(missing))?;
        let is_plain = word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        if is_plain { Ok(word) } else { Err(format!("[{name}] must be letters and digits, with '.', '_' or '-'")) }
    }

    fn bucket(&mut self) -> Result<Bucket, String> {
        if let Some(key) = ["access_key", "secret_key", "session_token"].iter().find(|it| self.0.contains_key(**it)) {
            return Err(format!("[{key}] would be stored in the clear: give it to each node with --s3-keys-dir"));
        }
        let (name, endpoint) = (self.word("bucket", None)?, self.0.remove("endpoint"));
        let is_path_style = self.flag("path_style_access")?.unwrap_or(endpoint.is_some() || name.contains('.'));
        let base_path = self.0.remove("base_path").unwrap_or_default();
        Path::parse(&base_path).map_err(|error| format!("[base_path] is no path: {error}"))?;
        Ok(Bucket {
            endpoint: endpoint.map(|text| origin(&text, Some(&*name).filter(|_| !is_path_style))).transpose()?,
            region: self.word("region", Some("us-east-1"))?,
            client: self.word("client", Some("default"))?,
            name,
            base_path,
            is_path_style,
        })
    }
}

/// The error does not quote the text, which may hold a password.
fn origin(text: &str, subdomain: Option<&str>) -> Result<String, String> {
    let (scheme, rest) = text.split_once("://").unwrap_or(("https", text));
    let host = rest.strip_suffix('/').unwrap_or(rest);
    let origin = format!("{scheme}://{}{host}", subdomain.map(|name| format!("{name}.")).unwrap_or_default());
    let is_host = !host.is_empty() && !host.contains(['@', '/', '?', '#']);
    if ["http", "https"].contains(&scheme)
        && is_host
        && origin.parse::<Uri>().is_ok()
        && reqwest::Url::parse(&origin).is_ok()
    {
        return Ok(origin);
    }
    Err("[endpoint] must be like https://HOST or http://HOST:PORT, without a user or a path".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn s3(more: &[(&str, &str)]) -> Result<Settings> {
        let values = [("bucket", "pots")].iter().chain(more).map(|&(name, text)| (name.into(), text.into()));
        Settings::parse("r", "s3", &values.collect())
    }

    #[test]
    fn an_endpoint_has_the_bucket_in_its_path_unless_told_otherwise() {
        let endpoint = |more| match s3(more).unwrap().place {
            Place::Bucket(bucket) => (bucket.endpoint.unwrap(), bucket.is_path_style),
            Place::Directory(_) => unreachable!(),
        };
        assert_eq!(endpoint(&[("endpoint", "http://store:9000/")]), ("http://store:9000".into(), true));
        let hosted = [("endpoint", "store"), ("path_style_access", "false")];
        assert_eq!(endpoint(&hosted), ("https://pots.store".into(), false));
    }

    #[test]
    fn a_bad_setting_is_refused_by_name_and_no_secret_is_quoted() {
        for (name, text) in [
            ("access_key", "hunter2"),
            ("secret_key", "hunter2"),
            ("endpoint", "https://me:hunter2@store"),
            ("endpoint", "ftp://store"),
            ("endpoint", "store:port"),
            ("client", "../users"),
            ("region", "eu/"),
            ("bucket", "pots/lids"),
            ("base_path", "a/../b"),
            ("readonly", "maybe"),
            ("chunk_size", "1gb"),
        ] {
            let reason = s3(&[(name, text)]).unwrap_err().reason;
            assert!(reason.contains(&format!("[{name}]")) && !reason.contains("hunter2"), "{reason}");
        }
    }
}
