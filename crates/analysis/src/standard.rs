//! The `standard` analyzer: words by Unicode's rules (UAX #29), in lower case.
//!
//! It gives Lucene's tokens, which go beyond those rules in three ways: emoji are words, a run of a script without
//! spaces (Thai, Lao, Khmer, Myanmar) is one word, and a long word is cut every 255 UTF-16 units.
//!
//! For ASCII the rules come down to a table of six classes. The general ones are used only for the stretches, from one
//! space to the next, that hold something else.

use std::ops::Range;

use icu_properties::props::{ExtendedPictographic, LineBreak, Script, WordBreak};
use icu_properties::{CodePointMapData, CodePointSetData};
use unicode_segmentation::UnicodeSegmentation;

/// The longest word, in UTF-16 units.
pub(crate) const MAX_WORD: usize = 255;

const SHOW_AS_TEXT: char = '\u{fe0e}';

/// What Lucene calls a token of this kind.
pub(crate) fn token_type(term: &str) -> &'static str {
    if term.is_ascii() {
        return if term.bytes().any(|byte| byte.is_ascii_alphabetic()) { "<ALPHANUM>" } else { "<NUM>" };
    }
    let script = |character| CodePointMapData::<Script>::new().get(character);
    let letters = || term.chars().filter(|&character| !is_attached(character));
    let is_digit = |character| word_break(character) == WordBreak::Numeric;
    match term.chars().next().map(script) {
        _ if is_emoji(term) || term.contains('\u{20e3}') => "<EMOJI>",
        _ if term.starts_with(is_unspaced) => "<SOUTHEAST_ASIAN>",
        _ if letters().all(|character| is_digit(character) || !is_wordy(character)) => "<NUM>",
        _ if letters().all(|character| word_break(character) == WordBreak::Katakana) => "<KATAKANA>",
        _ if letters().all(|character| script(character) == Script::Hangul) => "<HANGUL>",
        _ if letters().any(|character| word_break(character) == WordBreak::ALetter) => "<ALPHANUM>",
        Some(Script::Han) => "<IDEOGRAPHIC>",
        Some(Script::Hiragana) => "<HIRAGANA>",
        _ => "<ALPHANUM>",
    }
}

pub struct Word {
    pub(crate) offsets: Range<usize>,
    /// Whether it is known to be ASCII.
    ascii: bool,
}

impl Word {
    #[inline]
    pub fn lowercase_into(self, text: &str, out: &mut Vec<u8>) {
        if self.ascii {
            out.extend(text.as_bytes()[self.offsets].iter().map(u8::to_ascii_lowercase));
        } else {
            for character in text[self.offsets].chars() {
                out.extend_from_slice(lowercase(character).encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
    }
}

/// One character for one, whatever surrounds it, as Java does it.
pub fn lowercase(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// Calls `emit` for each word of `text`, in order.
#[inline]
pub fn split(text: &str, emit: impl FnMut(Word)) {
    split_at_most(text, MAX_WORD, emit);
}

/// The same, with words cut at `longest` UTF-16 units.
#[inline]
pub(crate) fn split_at_most(text: &str, longest: usize, mut emit: impl FnMut(Word)) {
    let bytes = text.as_bytes();
    let is_space = |byte: &u8| matches!(byte, b' ' | b'\n');
    let mut at = 0;
    while at < bytes.len() {
        let general = match first_non_ascii(&bytes[at..]).map(|found| at + found) {
            None => bytes.len()..bytes.len(),
            Some(found) => {
                let start = bytes[at..found].iter().rposition(is_space).map_or(at, |space| at + space);
                start..bytes[found..].iter().position(is_space).map_or(bytes.len(), |space| found + space)
            }
        };
        split_ascii(text, at..general.start, longest, &mut emit);
        at = general.end;
        if !general.is_empty() {
            split_general(text, general, longest, &mut emit);
        }
    }
}

#[inline]
fn first_non_ascii(bytes: &[u8]) -> Option<usize> {
    const CHUNK: usize = 64;
    let start = bytes.chunks(CHUNK).position(|chunk| !chunk.is_ascii())? * CHUNK;
    bytes[start..].iter().position(|byte| !byte.is_ascii()).map(|found| start + found)
}

const LETTER: u8 = 1;
const DIGIT: u8 = 2;
const UNDERSCORE: u8 = 4;
const IN_WORD: u8 = LETTER | DIGIT | UNDERSCORE;
/// A class shifted by this is that of the characters that join two of it, as the dot does in `3.14`.
const JOINS: u8 = 4;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' => LETTER,
            b'0'..=b'9' => DIGIT,
            b'_' => UNDERSCORE,
            b':' => LETTER << JOINS,
            b',' | b';' => DIGIT << JOINS,
            b'.' | b'\'' => (LETTER | DIGIT) << JOINS,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn split_ascii(text: &str, stretch: Range<usize>, longest: usize, emit: &mut impl FnMut(Word)) {
    let bytes = &text.as_bytes()[..stretch.end];
    let class = |at: usize| bytes.get(at).map_or(0, |&byte| CLASSES[usize::from(byte)]);
    let mut at = stretch.start;
    while at < bytes.len() {
        let start = at;
        let mut seen = class(at);
        at += 1;
        if seen & IN_WORD == 0 {
            continue;
        }
        loop {
            let next = class(at);
            if next & IN_WORD == 0 && (next == 0 || (next >> JOINS) & class(at - 1) & class(at + 1) == 0) {
                break;
            }
            seen |= next;
            at += 1;
        }
        if at - start > longest {
            split_general(text, start..at, longest, emit);
        } else if seen != UNDERSCORE {
            emit(Word { offsets: start..at, ascii: true });
        }
    }
}

#[inline(never)]
fn split_general(text: &str, stretch: Range<usize>, longest: usize, emit: &mut impl FnMut(Word)) {
    let mut at = stretch.start;
    while at < stretch.end {
        // No UTF-16 unit takes more than three bytes, so this is at least as much as a word may take.
        let ahead = &text[at..text.floor_char_boundary(stretch.end.min(at + 3 * longest + 4))];
        let (mut segment, mut is_word) = first_segment(ahead);
        if segment.len() > longest {
            (segment, is_word) = first_segment(first_units(segment, longest));
        }
        if is_word {
            emit(Word { offsets: at..at + segment.len(), ascii: false });
        }
        at += segment.len();
    }
}

/// The longest start of `text` that has at most `units` UTF-16 units, and at least its first character.
fn first_units(text: &str, units: usize) -> &str {
    let mut taken = 0;
    let end = text.find(|character: char| {
        taken += character.len_utf16();
        taken > units
    });
    &text[..end.unwrap_or(text.len()).max(text.ceil_char_boundary(1))]
}

/// The first segment of `text`, which is not empty, and whether it is a word.
fn first_segment(text: &str) -> (&str, bool) {
    if text.starts_with(is_unspaced) {
        return (cut(text, |character| !is_unspaced(character) && !is_attached(character)), true);
    }
    let segment = text.split_word_bounds().next().unwrap_or(text);
    if is_emoji(segment) {
        return (cut(segment, |character| character == SHOW_AS_TEXT), true);
    }
    // An emoji that clings to anything else begins a word of its own, and so does a Thai mark on a space or a sign.
    let segment = cut(segment, |character| is_picture(character) && !is_attached(character));
    if segment.contains(is_wordy) {
        return (segment, true);
    }
    (cut(segment, |character| is_unspaced(character) || is_picture(character)), false)
}

/// `text` up to the first character after its first for which `ends` holds.
fn cut(text: &str, ends: impl Fn(char) -> bool) -> &str {
    text.char_indices().skip(1).find(|&(_, character)| ends(character)).map_or(text, |(end, _)| &text[..end])
}

fn word_break(character: char) -> WordBreak {
    CodePointMapData::<WordBreak>::new().get(character)
}

fn is_attached(character: char) -> bool {
    matches!(word_break(character), WordBreak::Extend | WordBreak::Format | WordBreak::ZWJ)
}

fn is_unspaced(character: char) -> bool {
    CodePointMapData::<LineBreak>::new().get(character) == LineBreak::ComplexContext
}

fn is_wordy(character: char) -> bool {
    matches!(
        word_break(character),
        WordBreak::ALetter | WordBreak::HebrewLetter | WordBreak::Numeric | WordBreak::Katakana
    ) || matches!(CodePointMapData::<Script>::new().get(character), Script::Han | Script::Hiragana)
}

fn is_emoji(segment: &str) -> bool {
    let is_flag_half = |character: char| word_break(character) == WordBreak::RegionalIndicator;
    match segment.chars().next() {
        Some('#' | '*') => segment.contains('\u{20e3}'),
        Some(first) if is_flag_half(first) => segment.chars().skip(1).any(is_flag_half),
        first => first.is_some_and(is_picture),
    }
}

fn is_picture(character: char) -> bool {
    // Lucene follows Unicode 12, which still counted stars, notes, chessmen and cards as pictographs.
    let was_pictographic = matches!(
        character,
        '\u{2605}' | '\u{2607}'..='\u{2612}' | '\u{2614}'..='\u{2685}' | '\u{2690}'..='\u{2705}'
            | '\u{2708}'..='\u{2712}' | '\u{2763}'..='\u{2767}' | '\u{1f000}'..='\u{1f0ff}'
            | '\u{1f300}'..='\u{1f53d}' | '\u{1f546}'..='\u{1f64f}' | '\u{1f680}'..='\u{1f6ff}'
    );
    // The skin tones lie within those ranges too.
    (was_pictographic || CodePointSetData::new::<ExtendedPictographic>().contains(character)) && !is_wordy(character)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn standard_tokens(text: &str) -> Vec<crate::Token> {
        crate::Analyzer::standard().tokens(text).unwrap()
    }

    fn terms(text: &str) -> String {
        standard_tokens(text).into_iter().map(|token| token.term).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn tokens_are_lucenes() {
        for (text, expected) in [
            ("The baker's dogs' o’clock", "the|baker's|dogs|o’clock"),
            ("wi-fi max_retry _id __ 1,250.50 v2.10.3 1e-5", "wi|fi|max_retry|_id|1,250.50|v2.10.3|1e|5"),
            ("https://a.example.org/app2.log?k:v", "https|a.example.org|app2|log|k:v"),
            ("ΟΔΟΣ İzmir Straße cafe\u{301}", "οδοσ|izmir|straße|cafe\u{301}"),
            ("東京のホテル 서울 여행", "東|京|の|ホテル|서울|여행"),
            ("good🙂day 👍🏽 🇳🇴🇸🇪 #️⃣ ½ →", "good|🙂|day|👍🏽|🇳🇴|🇸🇪|#️⃣"),
            ("★♪ ☺\u{fe0e} a\u{200d}🙂", "★|♪|☺|a\u{200d}|🙂"),
            ("ภาษาไทย ok", "ภาษาไทย|ok"),
        ] {
            assert_eq!(terms(text), expected);
        }
    }

    #[test]
    fn a_long_word_is_cut_every_255_units() {
        let lengths = |text: String| standard_tokens(&text).iter().map(|t| t.term.chars().count()).collect::<Vec<_>>();
        assert_eq!(lengths("a".repeat(600)), [255, 255, 90]);
        assert_eq!(lengths("é".repeat(260)), [255, 5]);
        assert_eq!(lengths("𐐀".repeat(130)), [127, 3]);
        assert_eq!(lengths("a".repeat(254) + ".bc"), [254, 2]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn the_fast_path_gives_the_words_of_the_general_rules(
            text in r"([aZ07_:,;.' \n-]{0,8}|[\x00-\x7f]|[é東ホא’🙂\u{301}\u{200d}ไ]|(ab\.){90}){0,12}"
        ) {
            let (mut fast, mut general) = (Vec::new(), Vec::new());
            split(&text, |word| fast.push(word.offsets));
            split_general(&text, 0..text.len(), MAX_WORD, &mut |word| general.push(word.offsets));
            prop_assert_eq!(fast, general);
        }
    }
}
