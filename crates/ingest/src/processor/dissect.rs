//! `dissect`, which cuts a text at the delimiters of a pattern such as `[%{day} %{+day}] %{level->} %{text}`.

use analysis::preview;

use super::Edit;
use crate::options::Options;
use crate::{Result, fault};

const MAX_KEYS: usize = 1000;

struct Dissector {
    prefix: String,
    /// What follows each key, and whether it may repeat.
    delimiters: Vec<(String, bool)>,
    outputs: Vec<Output>,
}

/// Keys are named by their places in the pattern.
enum Output {
    /// A field, and the keys whose values are joined into it.
    Joined(String, Vec<usize>),
    /// `%{*name}` and `%{&name}`: one key gives the field, and the other its value.
    Pair(usize, usize),
}

struct Key<'a> {
    modifier: Option<char>,
    name: &'a str,
    order: u32,
}

pub(super) fn dissect(options: &mut Options) -> Result<Edit> {
    let (field, pattern) = (options.required("field", Options::text)?, options.required("pattern", Options::text)?);
    let separator = options.text("append_separator")?.unwrap_or_default();
    let ignore_missing = options.flag("ignore_missing", false)?;
    let dissector = Dissector::parse(&pattern).map_err(|problem| options.invalid("pattern", problem))?;
    Ok(Box::new(move |document| {
        let Some(text) = document.input_text(&field, ignore_missing)?.map(String::from) else { return Ok(()) };
        let values = dissector.cut(&text).ok_or_else(|| {
            let (pattern, text) = (preview(&pattern), preview(&text));
            fault(format_args!("Unable to find match for dissect pattern: {pattern} against source: {text}"))
        })?;
        dissector.outputs.iter().try_for_each(|output| match output {
            Output::Pair(name, value) => document.set(values[*name], values[*value].into()),
            Output::Joined(name, keys) => {
                let mut joined = String::from(values[keys[0]]);
                joined.extend(keys[1..].iter().flat_map(|&key| [&*separator, values[key]]));
                document.set(name, joined.into())
            }
        })
    }))
}

impl Dissector {
    fn parse(pattern: &str) -> Result<Self, String> {
        let mut pieces = pattern.split("%{");
        let prefix = pieces.next().unwrap_or_default().to_owned();
        let (mut keys, mut delimiters) = (Vec::new(), Vec::new());
        for piece in pieces {
            let (key, delimiter) = piece.split_once('}').ok_or("has a %{ that is not closed")?;
            keys.push(Key::parse(key.strip_suffix("->").unwrap_or(key))?);
            delimiters.push((delimiter.to_owned(), key.ends_with("->")));
        }
        match delimiters.split_last() {
            None => Err("has no key, such as %{name}".into()),
            Some(_) if keys.len() > MAX_KEYS => Err(format!("has more than {MAX_KEYS} keys")),
            Some((_, inner)) if inner.iter().any(|(it, _)| it.is_empty()) => Err("has nothing between two keys".into()),
            Some(_) => Ok(Self { prefix, delimiters, outputs: outputs(&keys)? }),
        }
    }

    /// The value of each key.
    fn cut<'a>(&self, text: &'a str) -> Option<Vec<&'a str>> {
        let mut rest = text.strip_prefix(&self.prefix)?;
        let next = |(delimiter, repeats): &(String, bool)| {
            let (value, after) = if delimiter.is_empty() { (rest, "") } else { rest.split_once(delimiter.as_str())? };
            rest = if *repeats { after.trim_start_matches(delimiter.as_str()) } else { after };
            Some(value)
        };
        self.delimiters.iter().map(next).collect()
    }
}

impl<'a> Key<'a> {
    fn parse(text: &'a str) -> Result<Self, String> {
        let modifier = text.chars().next().filter(|first| "+?*&".contains(*first));
        let name = &text[usize::from(modifier.is_some())..];
        let ordered = name.rsplit_once('/').filter(|_| modifier == Some('+'));
        let (name, order) = ordered.and_then(|(name, order)| Some((name, order.parse().ok()?))).unwrap_or((name, 0));
        if name.is_empty() && modifier.is_some_and(|modifier| modifier != '?') {
            return Err(format!("has the key [{text}], which needs a name"));
        }
        Ok(Self { modifier: if name.is_empty() { Some('?') } else { modifier }, name, order })
    }
}

fn outputs(keys: &[Key]) -> Result<Vec<Output>, String> {
    let mut outputs = Vec::new();
    for (at, key) in keys.iter().enumerate() {
        let namesakes = |wanted: &[Option<char>]| -> Vec<usize> {
            (0..keys.len()).filter(|&it| keys[it].name == key.name && wanted.contains(&keys[it].modifier)).collect()
        };
        match key.modifier {
            Some('?') => {}
            Some('*' | '&') => match (&namesakes(&[Some('*')])[..], &namesakes(&[Some('&')])[..]) {
                (&[name], &[value]) => outputs.extend((at == name).then_some(Output::Pair(name, value))),
                _ => return Err(format!("needs one %{{*{0}}} and one %{{&{0}}}", preview(key.name))),
            },
            _ if namesakes(&[Some('+')]).is_empty() => outputs.push(Output::Joined(key.name.to_owned(), vec![at])),
            _ => {
                let mut joined = namesakes(&[None, Some('+')]);
                let is_first = joined[0] == at;
                joined.sort_by_key(|&it| keys[it].order);
                outputs.extend(is_first.then(|| Output::Joined(key.name.to_owned(), joined)));
            }
        }
    }
    Ok(outputs)
}
