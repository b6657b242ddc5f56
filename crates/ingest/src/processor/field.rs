//! `set`, `append`, `remove` and `rename`.

use analysis::preview;
use serde_json::{Map, Value};

use super::Edit;
use crate::document::{Document, is_metadata, missing};
use crate::options::Options;
use crate::template::{Escape, Shape, Template};
use crate::{Result, fault};

const MEDIA_TYPES: [(&str, Escape); 3] = [
    ("application/json", Escape::Json),
    ("text/plain", Escape::Nothing),
    ("application/x-www-form-urlencoded", Escape::Form),
];

/// Where `set` and `append` get their value.
enum Origin {
    Given(Shape),
    Copied(String),
}

impl Origin {
    fn read(options: &mut Options) -> Result<Self> {
        let escape = options.choice("media_type", &MEDIA_TYPES)?.unwrap_or(Escape::Json);
        match (options.value("value"), options.text("copy_from")?) {
            (Some(json), None) => {
                Shape::parse(json, escape).map(Self::Given).map_err(|why| options.invalid("value", why))
            }
            (None, Some(field)) => Ok(Self::Copied(field)),
            (None, None) => Err(options.invalid("value", "is required")),
            (Some(_), Some(_)) => Err(options.invalid("copy_from", "cannot go with [value]")),
        }
    }

    fn value(&self, document: &Document, may_be_missing: bool) -> Result<Value> {
        match self {
            Self::Given(shape) => shape.render(document),
            Self::Copied(field) => {
                document.get(field).cloned().or(may_be_missing.then_some(Value::Null)).ok_or_else(|| missing(field))
            }
        }
    }
}

pub(super) fn set(options: &mut Options) -> Result<Edit> {
    let (field, origin) = (options.required("field", Options::template)?, Origin::read(options)?);
    let (overrides, ignore_empty) = (options.flag("override", true)?, options.flag("ignore_empty_value", false)?);
    Ok(Box::new(move |document| {
        let field = field.render(document)?;
        if !overrides && document.get(&field).is_some_and(|value| !value.is_null()) {
            return Ok(());
        }
        let value = origin.value(document, ignore_empty)?;
        if ignore_empty && (value.is_null() || value == "") { Ok(()) } else { document.set(&field, value) }
    }))
}

pub(super) fn append(options: &mut Options) -> Result<Edit> {
    let (field, origin) = (options.required("field", Options::template)?, Origin::read(options)?);
    let allows_duplicates = options.flag("allow_duplicates", true)?;
    Ok(Box::new(move |document| {
        let (field, value) = (field.render(document)?, origin.value(document, false)?);
        document.append(&field, value, allows_duplicates)
    }))
}

pub(super) fn remove(options: &mut Options) -> Result<Edit> {
    let ignore_missing = options.flag("ignore_missing", false)?;
    let fields = match (options.templates("field")?, options.templates("keep")?) {
        (Some(fields), None) => fields,
        (None, Some(kept)) => return Ok(keep(kept)),
        (None, None) => return Err(options.invalid("field", "is required")),
        (Some(_), Some(_)) => return Err(options.invalid("keep", "cannot go with [field]")),
    };
    Ok(Box::new(move |document| {
        fields.iter().try_for_each(|field| {
            let field = field.render(document)?;
            if document.remove(&field).is_some() || ignore_missing { Ok(()) } else { Err(missing(&field)) }
        })
    }))
}

fn keep(fields: Vec<Template>) -> Edit {
    fn prune(members: &mut Map<String, Value>, kept: &[&str], is_root: bool) {
        members.retain(|key, value| {
            if kept.contains(&key.as_str()) || is_root && is_metadata(key) {
                return true;
            }
            let below: Vec<_> = kept.iter().filter_map(|path| path.strip_prefix(&**key)?.strip_prefix('.')).collect();
            if let Value::Object(inner) = value {
                prune(inner, &below, false);
            }
            !below.is_empty()
        });
    }
    Box::new(move |document| {
        let kept = fields.iter().map(|field| field.render(document)).collect::<Result<Vec<_>>>()?;
        prune(document.members(), &kept.iter().map(|field| &**field).collect::<Vec<_>>(), true);
        Ok(())
    })
}

pub(super) fn rename(options: &mut Options) -> Result<Edit> {
    let field = options.required("field", Options::template)?;
    let target = options.required("target_field", Options::template)?;
    let ignore_missing = options.flag("ignore_missing", false)?;
    // The second is OpenSearch's name.
    let overrides = options.flag("override", false)? | options.flag("override_target", false)?;
    Ok(Box::new(move |document| {
        let (field, target) = (field.render(document)?, target.render(document)?);
        if !overrides && document.get(&field).is_some() && document.get(&target).is_some() {
            return Err(fault(format_args!("field [{}] already exists", preview(&target))));
        }
        // It goes first, so that `a` can become `a.b`.
        let Some(value) = document.remove(&field) else {
            return if ignore_missing { Ok(()) } else { Err(missing(&field)) };
        };
        match document.place_for(&target, &value) {
            Ok(place) => *place = value,
            Err(failure) => return document.put_back(&field, value).and(Err(failure)),
        }
        Ok(())
    }))
}
