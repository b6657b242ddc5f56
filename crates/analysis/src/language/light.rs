//! Light stemmers, which remove little more than inflection: Savoy's for European languages, Larkey's for Arabic and
//! Harman's for English. Elasticsearch's analyzers for these languages use them, and not Snowball's.

use unicode_normalization::UnicodeNormalization;

use crate::characters::is_letter;

/// In a word of more than so many characters, any of these suffixes gives way to the replacement.
type Rule = (usize, &'static str, &'static str);

const ACCENTED_VOWELS: &str = "àáâäòóôöèéêëùúûüìíîï";

fn length(word: &str) -> usize {
    word.chars().count()
}

/// Applies the first rule that fits, and says whether one did.
fn first(word: &mut String, rules: &[Rule]) -> bool {
    let length = length(word);
    let fitting = rules.iter().filter(|(least, ..)| length > *least).find_map(|(_, suffixes, replacement)| {
        Some((suffixes.split(' ').find_map(|suffix| word.strip_suffix(suffix))?.len(), replacement))
    });
    fitting.map(|(stem, replacement)| word.replace_range(stem.., replacement)).is_some()
}

/// Takes the accents off these letters.
fn fold(word: &mut String, letters: &str) {
    if !word.is_ascii() {
        let bare = |letter: char| letter.nfd().next().filter(|_| letters.contains(letter)).unwrap_or(letter);
        *word = word.chars().map(bare).collect();
    }
}

pub(super) fn possessive(word: &mut String) {
    if let Some(stem) = word.strip_suffix(['s', 'S']).and_then(|rest| rest.strip_suffix(['\'', '’', '＇'])) {
        word.truncate(stem.len());
    }
}

pub(super) fn minimal_english(word: &mut String) {
    let kept = ["us", "ss", "aies", "eies", "aes", "oes", "ees"].iter().any(|suffix| word.ends_with(suffix));
    if !kept && word != "ies" {
        first(word, &[(3, "ies", "y"), (2, "s", "")]);
    }
}

pub(super) fn minimal_french(word: &mut String) {
    if length(word) < 6 || first(word, &[(0, "aux", "al"), (0, "x", "")]) {
        return;
    }
    for ending in ["s", "r", "e", "é"] {
        first(word, &[(0, ending, "")]);
    }
    let mut backwards = word.chars().rev();
    if backwards.next().is_some_and(|last| is_letter(last) && backwards.next() == Some(last)) {
        word.pop();
    }
}

pub(super) fn minimal_german(word: &mut String) {
    if length(word) >= 5 {
        fold(word, "äöü");
        first(word, &[(6, "nen", ""), (5, "en se es er", ""), (0, "n e s r", "")]);
    }
}

pub(super) fn german(word: &mut String) {
    let drop_after_consonant = |word: &mut String, least, suffix: &str| {
        let stem = word.strip_suffix(suffix).filter(|stem| stem.ends_with(|last| "bdfghklmnt".contains(last)));
        if let Some(stem) = stem.filter(|_| length(word) > least) {
            word.truncate(stem.len());
        }
    };
    fold(word, "äàáâöòóôïìíîüùúû");
    if !first(word, &[(5, "ern", ""), (4, "em en er es", ""), (3, "e", "")]) {
        drop_after_consonant(word, 3, "s");
    }
    if !first(word, &[(5, "est", ""), (4, "er en", "")]) {
        drop_after_consonant(word, 4, "st");
    }
}

pub(super) fn spanish(word: &mut String) {
    if length(word) >= 5 {
        fold(word, ACCENTED_VOWELS);
        first(word, &[(0, "eses", "es"), (0, "ces", "z"), (0, "os as es o a e", "")]);
    }
}

pub(super) fn italian(word: &mut String) {
    if length(word) >= 6 {
        fold(word, ACCENTED_VOWELS);
        first(word, &[(0, "ie he hi ii ia io e i a o", "")]);
    }
}

pub(super) fn portuguese(word: &mut String) {
    #[rustfmt::skip]
    const PLURALS: &[Rule] = &[
        (4, "res", "r"), (4, "ses", "s"), (4, "les", "l"), (4, "zes", "z"), (3, "ns", "m"), (4, "eis éis", "el"),
        (4, "ais", "al"), (4, "óis", "ol"), (4, "is", "il"), (3, "ões ães", "ão"), (6, "mente", ""), (3, "s", ""),
    ];
    if length(word) >= 4 {
        first(word, PLURALS);
        first(word, &[(6, "ona", "ão"), (6, "ora", "or"), (6, "esa", "ês")]);
        first(word, &[(4, "e a o", "")]);
        fold(word, "àáâäãòóôöõèéêëùúûüìíîïç");
    }
}

pub(super) fn french(word: &mut String) {
    #[rustfmt::skip]
    const AGENTS: &[Rule] = &[
        (9, "issement", "ir"), (8, "issant", "ir"), (7, "ivement", "if"), (6, "ement", "e"),
        (11, "ficatrice", "fier"), (10, "ficateur", "fier"), (9, "catrice", "quer"), (8, "cateur", "quer"),
        (8, "atrice", "er"), (7, "ateur", "er"),
    ];
    #[rustfmt::skip]
    const FEMININES: &[Rule] = &[
        (5, "ième", ""), (7, "teuse", "ter"), (6, "teur", "ter"), (5, "euse", "eu"), (8, "ère", "er"), (7, "ive", "if"),
        (4, "folle", "fou"), (4, "molle", "mou"), (9, "nnelle nnel", "n"),
    ];
    const NOUNS: &[Rule] =
        &[(8, "esse", "e"), (7, "inage", "in"), (12, "ualisation", "uel"), (9, "isation", ""), (8, "ation ition", "")];

    first(word, &[(5, "eaux", "eau"), (5, "aux", "al"), (5, "x", "")]);
    first(word, &[(3, "x", "")]);
    first(word, &[(3, "s", "")]);
    if !first(word, AGENTS) {
        first(word, &[(6, "trice", "teur")]);
        if !first(word, FEMININES) {
            first(word, &[(4, "ète", "et")]);
            first(word, &[(8, "ique", "")]);
            first(word, NOUNS);
        }
    }
    if length(word) > 4 {
        fold(word, "àáâôèéêùûîç");
        let mut before = None;
        word.retain(|letter| before.replace(letter) != Some(letter) || !is_letter(letter));
    }
    first(word, &[(4, "ie", "")]);
    if length(word) > 4 {
        for ending in ["r", "e", "e"] {
            first(word, &[(0, ending, "")]);
        }
    }
}

pub(super) fn arabic(word: &mut String) {
    let fits = |prefix: &&str| word.starts_with(prefix) && length(word) >= (length(prefix) + 2).max(4);
    if let Some(prefix) = ["ال", "وال", "بال", "كال", "فال", "لل", "و"].into_iter().find(fits) {
        word.replace_range(..prefix.len(), "");
    }
    for suffix in ["ها", "ان", "ات", "ون", "ين", "يه", "ية", "ه", "ة", "ي"] {
        first(word, &[(length(suffix) + 1, suffix, "")]);
    }
}
