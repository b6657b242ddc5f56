//! Finds, puts and removes values by dotted paths, in which a number steps into an array.
//!
//! A path never matches a key that has a dot in it. That is what `dot_expander` is for.

use analysis::preview;
use serde_json::{Map, Value};

use crate::{Result, fault};

pub(crate) fn get<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(root, |parent, step| match parent {
        Value::Array(items) => items.get(step.parse::<usize>().ok()?),
        _ => parent.get(step),
    })
}

pub(crate) fn get_mut<'a>(root: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    path.split('.').try_fold(root, |parent, step| match parent {
        Value::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
        _ => parent.get_mut(step),
    })
}

/// The other members keep their order.
pub(crate) fn remove(root: &mut Value, path: &str) -> Option<Value> {
    let (parent, last) = match path.rsplit_once('.') {
        Some((parent, last)) => (get_mut(root, parent)?, last),
        None => (root, path),
    };
    match parent {
        Value::Array(items) => last.parse().ok().filter(|&at| at < items.len()).map(|at| items.remove(at)),
        _ => parent.as_object_mut()?.shift_remove(last),
    }
}

/// The place of a value, which is made if need be, with the objects on the way to it. A new place holds null.
pub(crate) fn make<'a>(root: &'a mut Value, path: &str) -> Result<&'a mut Value> {
    if path.is_empty() {
        return Err(fault("the name of a field must not be empty"));
    }
    let (mut place, mut steps) = (root, path.split('.').peekable());
    while let Some(step) = steps.next() {
        let blocked = |why| fault(format_args!("cannot set [{}]: {why} [{}]", preview(path), preview(step)));
        place = match place {
            Value::Object(members) => members
                .entry(step)
                .or_insert_with(|| if steps.peek().is_some() { Map::new().into() } else { Value::Null }),
            Value::Array(items) => {
                let item = step.parse().ok().and_then(|at: usize| items.get_mut(at));
                item.ok_or_else(|| blocked("an array has no item"))?
            }
            _ => return Err(blocked("what is not an object cannot have the member")),
        };
    }
    Ok(place)
}
