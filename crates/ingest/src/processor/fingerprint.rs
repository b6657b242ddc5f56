//! `fingerprint`, which hashes the same bytes as Elasticsearch does, so that ids made from it stay the same.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::digest::{self, Context};
use serde_json::Value;

use super::Edit;
use crate::Result;
use crate::options::Options;

pub(super) fn fingerprint(options: &mut Options) -> Result<Edit> {
    let methods =
        [("SHA-1", &digest::SHA1_FOR_LEGACY_USE_ONLY), ("SHA-256", &digest::SHA256), ("SHA-512", &digest::SHA512)];
    let method = options.choice("method", &methods)?.unwrap_or(methods[0].1);
    let mut fields = options.some_texts("fields")?;
    fields.sort();
    let target = options.text("target_field")?.unwrap_or("fingerprint".into());
    let (salt, ignore_missing) = (options.text("salt")?.unwrap_or_default(), options.flag("ignore_missing", false)?);
    Ok(Box::new(move |document| {
        let values = fields.iter().filter_map(|field| document.input(field, ignore_missing).transpose());
        let values = values.collect::<Result<Vec<_>>>()?;
        if values.is_empty() {
            return Ok(());
        }
        let mut hash = Context::new(method);
        hash.update(salt.as_bytes());
        values.into_iter().for_each(|value| feed(value, &mut hash));
        document.set(&target, STANDARD.encode(hash.finish()).into())
    }))
}

fn feed(value: &Value, hash: &mut Context) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| feed(item, hash)),
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|&(key, _)| key);
            for (key, member) in members {
                feed_leaf(key.as_bytes(), hash);
                feed(member, hash);
            }
        }
        Value::Null => feed_leaf(&[], hash),
        Value::Bool(truth) => feed_leaf(&[if *truth { 1 } else { 2 }], hash),
        Value::String(text) => feed_leaf(text.as_bytes(), hash),
        Value::Number(number) => match number.as_i64().map(|whole| i32::try_from(whole).or(Err(whole))) {
            Some(Ok(short)) => feed_leaf(&short.to_le_bytes(), hash),
            Some(Err(long)) => feed_leaf(&long.to_le_bytes(), hash),
            None => feed_leaf(&number.as_f64().unwrap_or_default().to_le_bytes(), hash),
        },
    }
}

fn feed_leaf(bytes: &[u8], hash: &mut Context) {
    hash.update(&[0]);
    hash.update(bytes);
}
