//! The methods of strings, lists and maps.

use std::cell::RefCell;

use crate::heap::Heap;
use crate::value::{Entries, Type, Value};
use crate::{Result, failed};

/// Each with the numbers of arguments that it takes.
const READING: &[(&str, &[usize])] = &[
    ("contains", &[1]),
    ("containsKey", &[1]),
    ("doubleValue", &[0]),
    ("endsWith", &[1]),
    ("equals", &[1]),
    ("equalsIgnoreCase", &[1]),
    ("get", &[1]),
    ("getOrDefault", &[2]),
    ("indexOf", &[1]),
    ("intValue", &[0]),
    ("isEmpty", &[0]),
    ("lastIndexOf", &[1]),
    ("length", &[0]),
    ("longValue", &[0]),
    ("replace", &[2]),
    ("size", &[0]),
    ("splitOnToken", &[1]),
    ("startsWith", &[1]),
    ("substring", &[1, 2]),
    ("toLowerCase", &[0]),
    ("toString", &[0]),
    ("toUpperCase", &[0]),
    ("trim", &[0]),
];
const EDITING: &[(&str, &[usize])] = &[
    ("add", &[1]),
    ("addAll", &[1]),
    ("clear", &[0]),
    ("put", &[2]),
    ("putAll", &[1]),
    ("putIfAbsent", &[2]),
    ("remove", &[1]),
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Method(&'static str);

impl Method {
    pub(crate) const PUT: Self = Self("put");

    pub(crate) fn exists(name: &str) -> bool {
        READING.iter().chain(EDITING).any(|(known, _)| *known == name)
    }

    pub(crate) fn named(name: &str, arguments: usize) -> Option<Self> {
        let mut all = READING.iter().chain(EDITING);
        all.find(|(known, counts)| *known == name && counts.contains(&arguments)).map(|(name, _)| Self(name))
    }

    pub(crate) fn edits(self) -> bool {
        EDITING.iter().any(|(name, _)| *name == self.0)
    }

    pub(crate) fn call<'a>(self, heap: &mut Heap, of: &Value<'a>, arguments: &[Value<'a>]) -> Result<Value<'a>> {
        if self.edits() {
            arguments.iter().try_for_each(|item| heap.check_acyclic(item, of))?;
        }
        let result = match (of, self.0, arguments) {
            (Value::Null, ..) => None,
            (_, "equals", [other]) => Some(Value::Boolean(heap.equal(of, other)?)),
            (_, "toString", []) => Some(heap.printed(of)?),
            (Value::Whole(_) | Value::Double(_), "intValue" | "longValue", []) => Some(of.clone().cast(Type::Whole)?),
            (Value::Whole(_) | Value::Double(_), "doubleValue", []) => Some(Value::Double(of.double()?)),
            (Value::Text(text), name, _) => of_text(heap, text, name, arguments)?,
            (Value::List(items), name, _) => of_list(heap, items, name, arguments)?,
            (Value::Map(entries), name, _) => of_map(heap, entries, name, arguments)?,
            _ => None,
        };
        result.map_or_else(|| failed(format_args!("cannot call [{}] on {}", self.0, of.kind())), Ok)
    }
}

fn count<'a>(count: Option<usize>) -> Value<'a> {
    Value::Whole(count.map_or(-1, |count| count as i64))
}

/// Lengths and places count UTF-16 units, as in Java.
fn of_text<'a>(heap: &mut Heap, text: &str, name: &str, arguments: &[Value<'a>]) -> Result<Option<Value<'a>>> {
    heap.charge(text.len())?;
    let units_before = |at: Option<usize>| count(at.map(|at| text[..at].encode_utf16().count()));
    Ok(Some(match (name, arguments) {
        ("contains", [part]) => Value::Boolean(text.contains(&**part.str()?)),
        ("startsWith", [part]) => Value::Boolean(text.starts_with(&**part.str()?)),
        ("endsWith", [part]) => Value::Boolean(text.ends_with(&**part.str()?)),
        ("equalsIgnoreCase", [Value::Null]) => Value::Boolean(false),
        ("equalsIgnoreCase", [other]) => Value::Boolean(text.to_lowercase() == other.str()?.to_lowercase()),
        ("isEmpty", []) => Value::Boolean(text.is_empty()),
        ("length", []) => units_before(Some(text.len())),
        ("indexOf", [part]) => units_before(text.find(&**part.str()?)),
        ("lastIndexOf", [part]) => units_before(text.rfind(&**part.str()?)),
        ("toLowerCase", []) => Value::text(text.to_lowercase()),
        ("toUpperCase", []) => Value::text(text.to_uppercase()),
        ("trim", []) => Value::text(text.trim_matches(|c| c <= ' ').to_owned()),
        ("replace", [old, new]) => {
            let (old, new) = (&**old.str()?, new.str()?);
            heap.charge(text.matches(old).count().saturating_mul(new.len()))?;
            Value::text(text.replace(old, new))
        }
        ("splitOnToken", [token]) if !token.str()?.is_empty() => {
            let parts = text.split(&**token.str()?);
            heap.charge_items(parts.clone().count())?;
            heap.list(parts.map(|part| Value::text(part.to_owned())).collect())?
        }
        ("substring", [start, end @ ..]) => {
            let units: Vec<_> = text.encode_utf16().collect();
            let (start, end) = (start.whole()?, end.first().map_or(Ok(units.len() as i64), Value::whole)?);
            let Some(part) = units.get(start as usize..end as usize) else {
                return failed(format_args!("[{start}, {end}] is outside a string of {}", units.len()));
            };
            Value::text(String::from_utf16_lossy(part))
        }
        _ => return Ok(None),
    }))
}

fn of_list<'a>(
    heap: &mut Heap,
    list: &RefCell<Vec<Value<'a>>>,
    name: &str,
    arguments: &[Value<'a>],
) -> Result<Option<Value<'a>>> {
    let len = list.borrow().len();
    let mut find = |wanted| {
        heap.charge(len)?;
        let items = list.borrow();
        let mut found = items.iter().enumerate().map(|(n, item)| Ok(heap.equal(item, wanted)?.then_some(n)));
        found.find_map(Result::transpose).transpose()
    };
    let place = |index: &Value| match index.whole()? {
        ..0 => failed("an index may not be negative"),
        _ => index.index(len),
    };
    Ok(Some(match (name, arguments) {
        ("size", []) => count(Some(len)),
        ("isEmpty", []) => Value::Boolean(len == 0),
        ("contains", [item]) => Value::Boolean(find(item)?.is_some()),
        ("indexOf", [item]) => count(find(item)?),
        ("get", [index]) => heap.read(list.borrow_mut().get_mut(place(index)?))?,
        ("remove", [index]) => heap.read(Some(&mut list.borrow_mut().remove(place(index)?)))?,
        ("add", [item]) => {
            list.borrow_mut().push(item.clone());
            Value::Boolean(true)
        }
        ("addAll", [Value::List(more)]) => {
            heap.charge_items(more.borrow().len())?;
            list.borrow_mut().extend(more.borrow().iter().cloned());
            Value::Boolean(!more.borrow().is_empty())
        }
        ("clear", []) => {
            list.borrow_mut().clear();
            Value::Null
        }
        _ => return Ok(None),
    }))
}

fn of_map<'a>(
    heap: &mut Heap,
    map: &RefCell<Entries<'a>>,
    name: &str,
    arguments: &[Value<'a>],
) -> Result<Option<Value<'a>>> {
    let mut map = map.borrow_mut();
    // A key that is no string is in no map.
    let place = arguments.first().and_then(|key| map.get_index_of(&**key.str().ok()?));
    Ok(Some(match (name, arguments) {
        ("size", []) => count(Some(map.len())),
        ("isEmpty", []) => Value::Boolean(map.is_empty()),
        ("containsKey", [_]) => Value::Boolean(place.is_some()),
        ("getOrDefault", [_, default]) if place.is_none() => default.clone(),
        ("get" | "getOrDefault", _) => heap.read(place.map(|place| &mut map[place]))?,
        ("remove", [_]) => heap.read(place.and_then(|place| Some(map.shift_remove_index(place)?.1)).as_mut())?,
        ("put" | "putIfAbsent", [key, item]) => {
            heap.charge(key.str()?.len())?;
            let before = heap.read(place.map(|place| &mut map[place]))?;
            if name == "put" || matches!(before, Value::Null) {
                map.insert(key.str()?.clone(), item.clone());
            }
            before
        }
        ("putAll", [Value::Map(more)]) => {
            more.borrow().keys().try_for_each(|key| heap.charge_items(1).and(heap.charge(key.len())))?;
            map.extend(more.borrow().clone());
            Value::Null
        }
        ("clear", []) => {
            map.clear();
            Value::Null
        }
        _ => return Ok(None),
    }))
}
