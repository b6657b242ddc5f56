//! Classes of characters, as Java draws them.

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};

use crate::standard;

pub(crate) type Class = fn(char) -> bool;

pub(crate) fn category(character: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(character)
}

pub(crate) fn is_letter(character: char) -> bool {
    character.is_ascii_alphabetic()
        || !character.is_ascii() && GeneralCategoryGroup::Letter.contains(category(character))
}

pub(crate) fn is_digit(character: char) -> bool {
    character.is_ascii_digit() || !character.is_ascii() && category(character) == GeneralCategory::DecimalNumber
}

/// Spaces that forbid a break are none.
pub(crate) fn is_whitespace(character: char) -> bool {
    match character {
        '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}' => false,
        '\u{1c}'..='\u{1f}' => true,
        _ => character.is_whitespace(),
    }
}

/// The class that `token_chars` and `tokenize_on_chars` know by this name.
pub(crate) fn class(name: &str) -> Option<Class> {
    Some(match name.to_ascii_lowercase().as_str() {
        "letter" => is_letter,
        "digit" => is_digit,
        "whitespace" => is_whitespace,
        "punctuation" => |character| GeneralCategoryGroup::Punctuation.contains(category(character)),
        "symbol" => |character| GeneralCategoryGroup::Symbol.contains(category(character)),
        _ => return None,
    })
}

pub(crate) fn lowercase(term: &mut String) {
    if term.is_ascii() {
        term.make_ascii_lowercase();
    } else {
        *term = term.chars().map(standard::lowercase).collect();
    }
}

/// One character for one, so `ß` stays.
pub(crate) fn uppercase(term: &mut String) {
    let upper = |character: char| Some(character.to_uppercase()).filter(|upper| upper.len() == 1)?.next();
    *term = term.chars().map(|character| upper(character).unwrap_or(character)).collect();
}

/// The offset of each character of `text`, and of its end.
pub(crate) fn boundaries(text: &str) -> impl Iterator<Item = usize> + Clone {
    text.char_indices().map(|(at, _)| at).chain([text.len()])
}
