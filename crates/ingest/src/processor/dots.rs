//! `dot_expander`, which turns a key with dots in it into objects, so that other processors can reach its value.

use serde_json::Value;

use super::Edit;
use crate::Result;
use crate::document::{Document, mistyped};
use crate::options::Options;

pub(super) fn expand(options: &mut Options) -> Result<Edit> {
    let (field, parent) = (options.required("field", Options::text)?, options.text("path")?);
    let overrides = options.flag("override", false)?;
    if field != "*" && (!field.contains('.') || field.split('.').any(str::is_empty)) {
        return Err(options.invalid("field", "must be * or have dots between its parts"));
    }
    Ok(Box::new(move |document| {
        let Some(object) = object(document, parent.as_deref()) else { return Ok(()) };
        let wrong = || mistyped(parent.as_deref().unwrap_or_default(), "an object");
        let is_wanted = |key: &&String| if field == "*" { key.contains('.') } else { **key == field };
        let members = object.as_object().ok_or_else(wrong)?;
        let dotted: Vec<_> = members.keys().filter(is_wanted).map(|key| (key.clone(), members[key].clone())).collect();

        // The keys go in one pass, and only once their values are in place.
        let mut moved = foldhash::HashSet::default();
        let outcome = dotted.into_iter().try_for_each(|(key, value)| {
            let target = parent.as_ref().map_or(key.clone(), |parent| format!("{parent}.{key}"));
            let merges = !overrides && document.get(&target).is_some();
            if merges { document.append(&target, value, true) } else { document.set(&target, value) }?;
            moved.insert(key);
            Ok(())
        });
        if let Some(Value::Object(members)) = self::object(document, parent.as_deref()) {
            members.retain(|key, _| !moved.contains(key));
        }
        outcome
    }))
}

fn object<'a>(document: &'a mut Document, path: Option<&str>) -> Option<&'a mut Value> {
    match path {
        Some(path) => document.get_mut(path),
        None => Some(&mut document.ctx),
    }
}
