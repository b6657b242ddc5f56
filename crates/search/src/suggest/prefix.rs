//! Which inputs a completion suggester finds, and how much each counts: its prefix, fuzziness and contexts.

use engine::TermDictionary;
use mapping::completion::{self, Completion};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::starts::{UpTo, starts};
use super::{Ask, Target};
use crate::Error;
use crate::options::{self, Options, one_or_many};
use crate::query::Neighbours;
use crate::regexp::{Bytewise, Effort, MAX_STATES, Operators, Regexp, Syntax, Utf8};

const MAX_CONTEXTS: usize = 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Prefix {
    reading: Reading,
    contexts: Vec<Context>,
}

/// How the suggester's text is read.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Reading {
    Exact,
    Fuzzy(Fuzzy),
    Regex { operators: u64, max_states: usize },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Fuzzy {
    edits: u8,
    transpositions: bool,
    min_length: usize,
    prefix_length: usize,
    /// Whether lengths and edits are in characters, and not in bytes.
    unicode_aware: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Context {
    name: String,
    value: String,
    is_prefix: bool,
    boost: f32,
}

/// A [`Prefix`] for one field.
pub(super) struct Sought {
    /// How the terms of each context start, and its boost. Without contexts there is one that is empty.
    contexts: Vec<(Vec<u8>, bool, f32)>,
    keys: Vec<Keys>,
}

enum Keys {
    /// With their boost.
    Exact(String, f32),
    Near {
        key: String,
        neighbours: Neighbours,
        unicode_aware: bool,
    },
    Regex(Regexp),
}

impl Prefix {
    pub(super) fn parse(options: &mut Options, is_regex: bool) -> Result<Self, Error> {
        let none = Value::from(serde_json::Map::new());
        let regex = options.take("regex").unwrap_or(&none);
        let reading = match options.take("fuzzy").filter(|fuzzy| **fuzzy != false) {
            Some(_) if is_regex => return Err(options.error("cannot use [fuzzy] with a [regex]")),
            Some(json) => Reading::Fuzzy(Fuzzy::parse(if *json == true { &none } else { json })?),
            None if is_regex => {
                let mut regex = Options::new("[regex] of a suggester".into(), regex)?;
                let named = regex.read("flags", "operators' names", |names| Operators::named(names.as_str()?))?;
                let Operators(operators) = named.unwrap_or(Operators::ALL);
                let max_states = regex.count("max_determinized_states", 1)?.map_or(MAX_STATES, |most| most as usize);
                regex.finish().map(|()| Reading::Regex { operators, max_states })?
            }
            None => Reading::Exact,
        };
        let mut contexts = Vec::new();
        for (name, listed) in options.read("contexts", "an object", Value::as_object)?.into_iter().flatten() {
            one_or_many(listed).iter().try_for_each(|json| Context::parse(name, json).map(|it| contexts.push(it)))?;
        }
        if contexts.len() > MAX_CONTEXTS {
            return Err(options.invalid("contexts", &format!("at most {MAX_CONTEXTS} values")));
        }
        Ok(Self { reading, contexts })
    }

    pub(super) fn bind(&self, ask: &Ask, target: &Target, completion: &Completion) -> Result<Sought, Error> {
        let keys = || completion.keys(&target.analyzer, &ask.text);
        let keys = match &self.reading {
            Reading::Exact => keys()?.into_iter().map(|key| Keys::Exact(key, 0.0)).collect(),
            Reading::Fuzzy(fuzzy) => keys()?.into_iter().map(|key| fuzzy.around(key)).collect(),
            Reading::Regex { .. } if ask.text.is_empty() => Vec::new(),
            Reading::Regex { operators, max_states } => {
                let syntax = Syntax::Regexp(Operators(*operators));
                vec![Keys::Regex(Regexp::new(&ask.text, syntax, false, *max_states, &mut Effort::default())?)]
            }
        };
        let contexts = self.contexts.iter().map(|Context { name, value, is_prefix, boost }| {
            let mut start = completion.context(name, value)?;
            start.pop_if(|_| *is_prefix);
            Ok((start, *is_prefix, *boost))
        });
        let contexts = match (completion.has_contexts(), self.contexts.is_empty()) {
            (false, true) => vec![(Vec::new(), false, 0.0)],
            (true, true) => return Err(Error::IllegalArgument("Missing mandatory contexts in context query".into())),
            (_, false) => contexts.collect::<Result<_, Error>>()?,
        };
        Ok(Sought { contexts, keys })
    }
}

impl Fuzzy {
    fn parse(json: &Value) -> Result<Self, Error> {
        let mut options = Options::new("[fuzzy] of a suggester".into(), json)?;
        // As in Elasticsearch, `AUTO` does not look at the length.
        let edits = |json| {
            options::text(json).filter(|text| text.eq_ignore_ascii_case("auto")).map(|_| 1).or(options::count(json))
        };
        // It bounds the work on a table of states, and none is built.
        options.count("max_determinized_states", 1)?;
        let fuzzy = Self {
            edits: options.read("fuzziness", "0, 1, 2 or AUTO", |json| edits(json).filter(|&it| it <= 2))?.unwrap_or(1)
                as u8,
            transpositions: options.flag("transpositions")?.unwrap_or(true),
            min_length: options.count("min_length", 0)?.unwrap_or(3) as usize,
            prefix_length: options.count("prefix_length", 0)?.unwrap_or(1) as usize,
            unicode_aware: options.flag("unicode_aware")?.unwrap_or(false),
        };
        options.finish().map(|()| fuzzy)
    }

    fn around(self, key: String) -> Keys {
        let Self { unicode_aware, .. } = self;
        let word: String = if unicode_aware { key.clone() } else { key.bytes().map(char::from).collect() };
        let length = word.chars().count();
        if length < self.min_length || length <= self.prefix_length {
            let boost = key.len() as f32;
            return Keys::Exact(key, boost);
        }
        Keys::Near {
            key,
            neighbours: Neighbours::new(&word, self.edits, self.prefix_length, self.transpositions),
            unicode_aware,
        }
    }
}

impl Context {
    fn parse(name: &str, json: &Value) -> Result<Self, Error> {
        let name = name.to_owned();
        if let Some(value) = options::text(json) {
            return Ok(Self { name, value, is_prefix: false, boost: 1.0 });
        }
        let mut options = Options::new(format!("the context [{name}]"), json)?;
        let (value, is_prefix) = (options.required_text("context")?, options.flag("prefix")?.unwrap_or(false));
        let boost = options.count("boost", 0)?.unwrap_or(1) as f32;
        options.finish().map(|()| Self { name, value, is_prefix, boost })
    }
}

impl Sought {
    /// How the terms that are found start, each with its boost. A fuzzy match gets the number of bytes that it has in
    /// common with the key before the first edit.
    pub(super) fn starts(&self, dictionary: &TermDictionary) -> Vec<(Vec<u8>, f32)> {
        let mut found = Vec::new();
        for &(ref start, is_prefix, boost) in &self.contexts {
            let bases = if is_prefix {
                starts(dictionary, start, UpTo(completion::END_OF_CONTEXT))
            } else {
                vec![start.clone()]
            };
            for (base, keys) in bases.iter().flat_map(|base| self.keys.iter().map(move |keys| (base, keys))) {
                match keys {
                    Keys::Exact(key, own) => found.push(([base, key.as_bytes()].concat(), boost + own)),
                    Keys::Regex(regexp) => {
                        found.extend(starts(dictionary, base, Utf8(regexp)).into_iter().map(|it| (it, boost)))
                    }
                    Keys::Near { key, neighbours, unicode_aware } => {
                        let near = match unicode_aware {
                            true => starts(dictionary, base, Utf8(neighbours)),
                            false => starts(dictionary, base, Bytewise(neighbours)),
                        };
                        found.extend(near.into_iter().map(|start| {
                            let common =
                                start[base.len()..].iter().zip(key.bytes()).take_while(|(a, b)| *a == b).count();
                            (start, boost + common as f32)
                        }));
                    }
                }
            }
        }
        found
    }
}
