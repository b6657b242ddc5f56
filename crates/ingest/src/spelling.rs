//! Keeps the numbers of a source as they were written, wherever processors move them.
//!
//! Parsing turns `1.50` and every whole number past 64 bits into a double. So each double's text is remembered, by its
//! bits, and written out in its place. Texts with more digits than a double holds may round to the same one, and are
//! then given neighbouring doubles.

use std::io::{self, Write};

use foldhash::HashMap;
use serde_json::Value;
use serde_json::ser::{CompactFormatter, Formatter};

/// Two shorter texts that give the same double are the same number.
const EXACT_DIGITS: usize = 15;

#[derive(Default)]
pub(crate) struct Spellings(HashMap<u64, Box<str>>);

impl Spellings {
    /// Learns from the `text` that `json` has just been parsed from. It must not repeat a key.
    pub(crate) fn learn(&mut self, text: &[u8], json: &mut Value) {
        let mut numbers = Vec::new();
        collect(json, &mut numbers);
        if !numbers.iter().any(|number| number.is_f64()) {
            return;
        }
        let mut doubles: Vec<_> = numbers.into_iter().zip(tokens(text)).filter(|(it, _)| it.is_f64()).collect();
        doubles.sort_by_key(|(_, text)| is_long(text));
        let mut moved = HashMap::<u64, u64>::default();
        for (number, text) in doubles {
            let mut bits = number.as_f64().unwrap_or_default().to_bits();
            let is_taken = |bits: u64| self.0.get(&bits).is_some_and(|other| **other != *text);
            if is_long(text) && is_taken(bits) {
                let last = moved.entry(bits).or_insert(bits);
                let Some(free) = (*last..).take_while(|&it| f64::from_bits(it).is_finite()).find(|&it| !is_taken(it))
                else {
                    continue;
                };
                (*last, bits, *number) = (free, free, f64::from_bits(free).into());
            }
            self.0.entry(bits).or_insert_with(|| text.into());
        }
    }

    /// The digits of a whole number that is too large for 64 bits.
    pub(crate) fn of_whole(&self, number: &Value) -> Option<&str> {
        let text = self.0.get(&number.as_f64().filter(|_| number.is_f64())?.to_bits())?;
        (!text.contains(['.', 'e', 'E'])).then_some(text)
    }
}

impl Formatter for &Spellings {
    fn write_f64<W: Write + ?Sized>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        match self.0.get(&number.to_bits()) {
            Some(text) => out.write_all(text.as_bytes()),
            None => CompactFormatter.write_f64(out, number),
        }
    }
}

fn is_long(text: &str) -> bool {
    text.bytes().filter(u8::is_ascii_digit).count() > EXACT_DIGITS
}

fn collect<'a>(json: &'a mut Value, numbers: &mut Vec<&'a mut Value>) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| collect(item, numbers)),
        Value::Object(members) => members.values_mut().for_each(|member| collect(member, numbers)),
        Value::Number(_) => numbers.push(json),
        _ => {}
    }
}

/// The numbers of well-formed JSON, in order.
fn tokens(mut json: &[u8]) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (mut at, mut in_string) = (0, false);
        loop {
            match json.get(at)? {
                b'\\' => at += 1,
                b'"' => in_string = !in_string,
                b'-' | b'0'..=b'9' if !in_string => break,
                _ => {}
            }
            at += 1;
        }
        let length = json[at..].iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
        let token;
        (token, json) = json[at..].split_at(length);
        str::from_utf8(token).ok()
    })
}
