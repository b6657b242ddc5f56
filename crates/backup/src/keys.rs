//! The keys to a bucket. They come from a node's own files, and go nowhere but into the signatures of its requests.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

/// It has no `Debug`, so that no log can show it.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Keys {
    pub(crate) access: String,
    pub(crate) secret: String,
    pub(crate) token: Option<String>,
}

impl Keys {
    /// Reads the files in one client's directory. The error is a reason.
    pub(crate) fn read(dir: &Path) -> Result<Self, String> {
        let optional = |name: &str| {
            let fault = |why: &dyn std::fmt::Display| format!("cannot use {}: {why}", dir.join(name).display());
            match fs::read_to_string(dir.join(name)).map(|text| text.trim().to_owned()) {
                Ok(text) if !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic()) => Ok(Some(text)),
                Ok(_) => Err(fault(&"it must hold one word")),
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
                Err(error) => Err(fault(&error)),
            }
        };
        let required = |name| optional(name)?.ok_or_else(|| format!("the key {} is missing", dir.join(name).display()));
        Ok(Self { access: required("access_key")?, secret: required("secret_key")?, token: optional("session_token")? })
    }

    /// An error of the store, fit to be shown. S3 quotes the request that it refuses, in hexadecimal too, so of its
    /// reply only the code is kept.
    pub(crate) fn redact(&self, message: &str) -> String {
        let (own, reply) = message.split_once('<').unwrap_or((message, ""));
        let code = reply.split_once("Code>").and_then(|(_, rest)| rest.split_once('<')).map_or("", |(code, _)| code);
        let keys = [&self.access, &self.secret].into_iter().chain(&self.token).filter(|key| !key.is_empty());
        keys.fold(format!("{own}{code}"), |message, key| message.replace(key, "[redacted]"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_keeps_its_code_and_loses_the_keys() {
        let keys = Keys { access: "AKID".into(), secret: "hunter2".into(), token: Some("tok".into()) };
        let reply = "403: <?xml?><Error><Code>SignatureDoesNotMatch</Code><Id>AKID</Id><Bytes>74 6f 6b</Bytes></Error>";
        assert_eq!(keys.redact(reply), "403: SignatureDoesNotMatch");
        assert_eq!(keys.redact("403: who is AKID with tok?"), "403: who is [redacted] with [redacted]?");
    }
}
