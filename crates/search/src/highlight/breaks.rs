//! Where sentences and words end, for cutting fragments.
//!
//! The rules are close to Java's, which Elasticsearch uses, and not Unicode's: a line break ends no sentence, and a
//! hyphen no word.

/// Ascending places in a text, from 0 to its length.
pub(super) struct Breaks(Vec<usize>);

impl Breaks {
    pub(super) fn sentences(text: &[char]) -> Self {
        let (mut breaks, mut at) = (vec![0], 0);
        while at < text.len() {
            let (next, ends) = after_stop(text, at);
            breaks.extend((ends && next < text.len()).then_some(next));
            at = next;
        }
        breaks.push(text.len());
        Self(breaks)
    }

    pub(super) fn words(text: &[char]) -> Self {
        Self((0..=text.len()).filter(|&at| at == 0 || at == text.len() || !is_inside_word(text, at)).collect())
    }

    /// The last break before `offset`, or else the start.
    pub(super) fn before(&self, offset: usize) -> usize {
        self.0[self.0.partition_point(|&at| at < offset).saturating_sub(1)]
    }

    /// The first break after `offset`, or else the end.
    pub(super) fn after(&self, offset: usize) -> usize {
        self.0[self.0.partition_point(|&at| at <= offset).min(self.0.len() - 1)]
    }
}

const PERIODS: &str = ".．";
const STOPS: &str = "!?。！？।॥";
const CLOSERS: &str = "\"')]}”’»›」』）】》〉";
const OPENERS: &str = "\"'([{“‘„«‹「『（【《〈";

/// Skips the character at `at`, or the run of punctuation and space that starts there. Says if that ends a sentence.
fn after_stop(text: &[char], at: usize) -> (usize, bool) {
    let skip =
        |from: usize, fits: &dyn Fn(char) -> bool| from + text[from..].iter().take_while(|&&it| fits(it)).count();
    let is_stop = |char| PERIODS.contains(char) || STOPS.contains(char);
    if text[at].is_ascii_alphanumeric() || !is_stop(text[at]) {
        return (at + 1, text[at] == '\u{2029}');
    }
    let closed = skip(at, &|char| is_stop(char) || CLOSERS.contains(char));
    let next = skip(closed, &char::is_whitespace);
    if text[at..closed].iter().any(|&char| STOPS.contains(char)) {
        return (next, true);
    }
    // A period may end an abbreviation, or be part of a number or a name.
    let is_symbol = |char: char| !(char.is_alphanumeric() || char.is_whitespace() || is_stop(char) || char == ',');
    let word = skip(next, &|char| OPENERS.contains(char) || (is_symbol(char) && !CLOSERS.contains(char)));
    let starts = |char: &char| char.is_alphabetic() && (word > next || (next > closed && !char.is_lowercase()));
    (next, text.get(word).is_some_and(starts))
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    Digit,
    Space,
    Han,
    Hiragana,
    Katakana,
    /// Accents and joiners, which belong to what they follow.
    Extender,
    Other,
}

fn class(char: char) -> Class {
    match char {
        '\u{300}'..='\u{36f}' | '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}' => {
            Class::Extender
        }
        '\u{3005}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' => Class::Han,
        '\u{3041}'..='\u{309e}' => Class::Hiragana,
        '\u{30a1}'..='\u{30fa}' | '\u{30fc}'..='\u{30fe}' => Class::Katakana,
        _ if char.is_alphabetic() => Class::Letter,
        _ if char.is_numeric() => Class::Digit,
        _ if char.is_whitespace() => Class::Space,
        _ => Class::Other,
    }
}

/// Whether the characters on both sides of `at` belong together.
fn is_inside_word(text: &[char], at: usize) -> bool {
    let class_at = |at: Option<usize>| text.get(at?).copied().map(class);
    let joins = |at: usize| match (class_at(at.checked_sub(1)), class_at(Some(at + 1))) {
        (Some(Class::Letter), Some(Class::Letter)) => "-_‐‑–—'\".".contains(text[at]),
        (Some(Class::Digit), Some(Class::Digit)) => "'\",.".contains(text[at]),
        _ => false,
    };
    match (class(text[at - 1]), class(text[at])) {
        (_, Class::Extender) | (Class::Letter | Class::Digit | Class::Extender, Class::Letter | Class::Digit) => true,
        (Class::Space, Class::Space) => text[at - 1] != '\n',
        (Class::Digit, Class::Other) if "%&#".contains(text[at]) => true,
        (Class::Other, Class::Digit) if "$€£¥#.".contains(text[at - 1]) => true,
        (Class::Other, _) => joins(at - 1),
        (_, Class::Other) => joins(at),
        (before, after) => before == after,
    }
}
