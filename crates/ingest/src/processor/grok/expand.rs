//! Turns grok patterns into one regular expression, whose only groups are those that fill fields.
//!
//! Patterns are in Ruby's dialect, in which `\w`, `\d` and `\s` are ASCII, and `(?m)` lets a dot match a line break.

use analysis::preview;

use super::library::Library;
use crate::processor::convert::Type;

/// These bound patterns that each use the next one twice.
const MAX_BYTES: usize = 512 << 10;
const MAX_NESTING: usize = 32;
const MAX_GROUPS: usize = 2000;

const REWRITTEN: [(&str, &str); 8] = [
    (r"\w", "[[:word:]]"),
    (r"\W", "[[:^word:]]"),
    (r"\d", "[0-9]"),
    (r"\D", "[^0-9]"),
    (r"\s", "[[:space:]]"),
    (r"\S", "[[:^space:]]"),
    ("[:alnum:]", r"[\p{Alphabetic}\p{Nd}]"),
    ("[:alpha:]", r"[\p{Alphabetic}]"),
];

#[derive(Default)]
pub(super) struct Expansion {
    pub(super) expression: String,
    pub(super) groups: Vec<Group>,
}

pub(super) enum Group {
    Field(String, Type),
    /// Around one of the processor's patterns.
    Pattern,
}

struct Expander<'a> {
    library: Library<'a>,
    out: Expansion,
    /// The names that are being expanded.
    open: Vec<&'a str>,
    /// How many character classes are open.
    classes: usize,
}

impl Expansion {
    pub(super) fn of(patterns: &[String], library: Library, traces: bool) -> Result<Self, String> {
        let mut expander = Expander { library, out: Self::default(), open: Vec::new(), classes: 0 };
        for (at, pattern) in patterns.iter().enumerate() {
            expander.out.expression += if at > 0 { "|" } else { "" };
            expander.group(traces.then_some(Group::Pattern), pattern)?;
        }
        Ok(expander.out)
    }
}

impl<'a> Expander<'a> {
    fn group(&mut self, group: Option<Group>, mut pattern: &'a str) -> Result<(), String> {
        self.begin(group);
        while !pattern.is_empty() {
            pattern = self.next(pattern)?;
            if self.out.expression.len() > MAX_BYTES || self.out.groups.len() > MAX_GROUPS {
                return Err(format!("expands to more than {} KB or {MAX_GROUPS} captures", MAX_BYTES >> 10));
            }
        }
        self.out.expression.push(')');
        Ok(())
    }

    fn begin(&mut self, group: Option<Group>) {
        self.out.expression += if group.is_some() { "(" } else { "(?:" };
        self.out.groups.extend(group);
    }

    /// Translates the start of `text`, and returns the rest.
    fn next(&mut self, text: &'a str) -> Result<&'a str, String> {
        let between = |start, end| text.strip_prefix(start).and_then(|rest: &'a str| rest.split_once(end));
        if let Some((reference, rest)) = between("%{", '}').filter(|(it, _)| it.starts_with(char::is_alphanumeric)) {
            return self.reference(reference).map(|()| rest);
        }
        if let Some((from, to)) = REWRITTEN.iter().find(|(from, _)| text.starts_with(from)) {
            self.out.expression += to;
            return Ok(&text[from.len()..]);
        }
        if let Some((name, rest)) = between(r"\k<", '>') {
            let is_named = |group: &Group| matches!(group, Group::Field(field, _) if field == name);
            let place = self.out.groups.iter().rposition(is_named);
            let place = place.ok_or_else(|| format!("refers back to the unknown group [{}]", preview(name)))?;
            self.out.expression += &format!(r"\k<{}>", place + 1);
            return Ok(rest);
        }
        let length = match text.as_bytes() {
            [b'\\', b'1'..=b'9', ..] => return Err(r"refers back to a group by number: use \k<name>".into()),
            [b'\\', ..] => text.ceil_char_boundary(2),
            [b'(', ..] if self.classes == 0 => return Ok(self.parenthesis(&text[1..])),
            [b'[', rest @ ..] => {
                self.classes += 1;
                // A bracket that comes first is a member of the class.
                1 + ["]", "^]"].iter().find(|start| rest.starts_with(start.as_bytes())).map_or(0, |start| start.len())
            }
            [b']', ..] => {
                self.classes = self.classes.saturating_sub(1);
                1
            }
            _ => text.ceil_char_boundary(1),
        };
        self.out.expression += &text[..length];
        Ok(&text[length..])
    }

    /// Translates what follows an opening parenthesis.
    fn parenthesis(&mut self, text: &'a str) -> &'a str {
        let Some(marked) = text.strip_prefix('?') else {
            self.begin(None);
            return text;
        };
        let named = |start, end| marked.strip_prefix(start).and_then(|rest: &'a str| rest.split_once(end));
        match named("<", '>').or_else(|| named("P<", '>')).or_else(|| named("'", '\'')) {
            Some((name, rest)) if !name.starts_with(['=', '!']) => {
                self.begin(Some(field(name.split_once(':').map_or(name, |(_, field)| field))));
                rest
            }
            _ => {
                let (flags, rest) = marked.split_at(marked.bytes().take_while(|byte| b"imx-".contains(byte)).count());
                self.out.expression.extend(["(?", &flags.replace('m', "s")]);
                rest
            }
        }
    }

    /// `NAME`, `NAME:field` or `NAME:field:type`.
    fn reference(&mut self, reference: &'a str) -> Result<(), String> {
        let (name, group) = reference.split_once(':').map_or((reference, None), |(name, to)| (name, Some(field(to))));
        if self.open.contains(&name) || self.open.len() == MAX_NESTING {
            return Err(format!("uses [{}] inside itself, or more than {MAX_NESTING} deep", preview(name)));
        }
        self.open.push(name);
        self.group(group, self.library.definition(name)?)?;
        self.open.pop();
        Ok(())
    }
}

/// Elasticsearch takes a type that it does not know for a string.
fn field(text: &str) -> Group {
    let (field, kind) = text.split_once(':').unwrap_or((text, ""));
    let kind = match kind {
        "int" => Type::Integer,
        "long" => Type::Long,
        "float" => Type::Float,
        "double" => Type::Double,
        "boolean" => Type::Boolean,
        _ => Type::String,
    };
    Group::Field(field.to_owned(), kind)
}
