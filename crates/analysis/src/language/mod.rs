//! What is particular to languages: stop words, stemmers and spelling.

mod greek;
mod light;
mod porter;
mod scandinavian;
mod snowball;

use std::borrow::Cow;

use frostem::Algorithm;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub(crate) use self::scandinavian::{fold_scandinavian, normalize_scandinavian};
use crate::characters::lowercase;

const ENGLISH_STOP_WORDS: &str = "a an and are as at be but by for if in into is it no not of on or such that the \
                                  their then there these they this to was will with";

pub(crate) const FRENCH_ARTICLES: [&str; 13] =
    ["l", "m", "t", "qu", "n", "s", "j", "d", "c", "jusqu", "quoiqu", "lorsqu", "puisqu"];

/// The languages that have an analyzer, each with its code.
pub(crate) const LANGUAGES: [(&str, &str); 21] = [
    ("arabic", "ar"),
    ("basque", "eu"),
    ("catalan", "ca"),
    ("danish", "da"),
    ("dutch", "nl"),
    ("english", "en"),
    ("finnish", "fi"),
    ("french", "fr"),
    ("german", "de"),
    ("greek", "el"),
    ("hungarian", "hu"),
    ("italian", "it"),
    ("nepali", "ne"),
    ("norwegian", "no"),
    ("portuguese", "pt"),
    ("romanian", "ro"),
    ("russian", "ru"),
    ("spanish", "es"),
    ("swedish", "sv"),
    ("tamil", "ta"),
    ("turkish", "tr"),
];

/// Where Elasticsearch's stop words are nearly NLTK's: those that only it has, and those that it lacks.
const AMENDMENTS: [(&str, &str, &str); 8] = [
    ("finnish", "tuota tällä", "tuotä tallä"),
    (
        "french",
        "ceci cela celà cet cette ici leurs quel quelle quelles quels sans soi",
        "as aura auras avions ayante ayantes ayants est fût sommes son étante étantes étants été étés",
    ),
    ("german", "unse unsem unsen unses", "dass unsere unserem unseren unseres"),
    ("hungarian", "első elő először előtt ő ők őket", "elsõ elõ elõször elõtt õ õk õket"),
    ("portuguese", "", "estar haver ser é"),
    ("russian", "говорил жизнь кажется сегодня сказал сказала сказать человек", ""),
    ("spanish", "sido siendo", "sentid sentida sentidas sentido sentidos siente sintiendo"),
    ("swedish", "sitt", "sitta"),
];

/// The list that `_name_` stands for.
pub(crate) fn stop_words(name: &str) -> Option<Vec<String>> {
    let english = ENGLISH_STOP_WORDS.split(' ');
    let mut words: Vec<_> = match name {
        "none" => Vec::new(),
        "english" => english.map(String::from).collect(),
        "cjk" => english.filter(|word| *word != "an").chain(["s", "t", "www"]).map(String::from).collect(),
        _ => {
            let (_, code) = LANGUAGES.iter().find(|(language, _)| *language == name)?;
            stop_words::lookup(code)?.iter().map(|word| word.trim().to_owned()).collect()
        }
    };
    if let Some((_, added, removed)) = AMENDMENTS.iter().find(|(language, ..)| *language == name) {
        words.retain(|word| !removed.split_whitespace().any(|it| it == word));
        words.extend(added.split_whitespace().map(String::from));
    }
    if name == "greek" {
        words.iter_mut().for_each(lowercase_greek);
    }
    Some(words)
}

#[derive(Clone, Copy)]
pub(crate) enum Stemmer {
    Snowball(Algorithm),
    Rules(fn(&mut String)),
}

impl Stemmer {
    pub(crate) fn apply(self, term: &mut String) {
        // No word is this long, and some stemmers take quadratic time.
        if term.len() > 1024 {
            return;
        }
        match self {
            Self::Rules(stem) => stem(term),
            Self::Snowball(algorithm) => {
                if let Cow::Owned(stem) = frostem::Stemmer::new(algorithm).stem(term)
                    && !stem.is_empty()
                {
                    *term = stem;
                }
            }
        }
    }
}

/// What the `stemmer` filter knows by this name.
pub(crate) fn stemmer(name: &str) -> Option<Stemmer> {
    Some(Stemmer::Rules(match name {
        "english" | "porter" => porter::stem,
        "possessive_english" => light::possessive,
        "minimal_english" => light::minimal_english,
        "minimal_french" => light::minimal_french,
        "minimal_german" => light::minimal_german,
        "light_french" => light::french,
        "light_german" => light::german,
        "light_italian" => light::italian,
        "light_portuguese" => light::portuguese,
        "light_spanish" => light::spanish,
        "arabic" => light::arabic,
        "greek" => greek::stem,
        "porter2" => return snowball("english"),
        _ => return snowball(name),
    }))
}

/// What the `snowball` filter knows by this name.
pub(crate) fn snowball(name: &str) -> Option<Stemmer> {
    // Snowball has since given the name `dutch` to what Elasticsearch calls `dutch_kp`.
    let name = match name {
        "dutch" => "dutch_porter",
        "dutch_kp" | "kp" => "dutch",
        "finnish" => return Some(Stemmer::Rules(snowball::finnish)),
        "german" | "german2" => return Some(Stemmer::Rules(snowball::german)),
        "norwegian" => return Some(Stemmer::Rules(snowball::norwegian)),
        "swedish" => return Some(Stemmer::Rules(snowball::swedish)),
        _ => name,
    };
    Algorithm::all().iter().find(|algorithm| algorithm.name() == name).copied().map(Stemmer::Snowball)
}

/// Without accents, and with one sigma.
pub(crate) fn lowercase_greek(term: &mut String) {
    let bare = |character: char| match character {
        'ς' => 'σ',
        '\u{386}'..='\u{3ce}' => character.nfd().find(|&part| !is_combining_mark(part)).unwrap_or(character),
        _ => character,
    };
    lowercase(term);
    *term = term.chars().map(bare).collect();
}

pub(crate) fn lowercase_turkish(term: &mut String) {
    *term = term.replace("I\u{307}", "i").replace('I', "ı");
    lowercase(term);
}

/// Umlauts lose their dots, also where they are spelt with an `e`, and `ß` becomes `ss`.
pub(crate) fn normalize_german(term: &mut String) {
    let (mut after_vowel, mut may_be_umlaut) = (false, false);
    for character in std::mem::take(term).chars() {
        match character {
            'e' if may_be_umlaut => {}
            'ä' => term.push('a'),
            'ö' => term.push('o'),
            'ü' => term.push('u'),
            'ß' => term.push_str("ss"),
            _ => term.push(character),
        }
        may_be_umlaut = matches!(character, 'a' | 'o') || character == 'u' && !after_vowel;
        after_vowel = "aeiouyqäöü".contains(character);
    }
}

/// One form for each of alef, yeh and heh, and no vowel signs or stretching.
pub(crate) fn normalize_arabic(term: &mut String) {
    let normal = |character| match character {
        '\u{622}' | '\u{623}' | '\u{625}' => Some('\u{627}'),
        '\u{649}' => Some('\u{64a}'),
        '\u{629}' => Some('\u{647}'),
        '\u{640}' | '\u{64b}'..='\u{652}' => None,
        _ => Some(character),
    };
    *term = term.chars().filter_map(normal).collect();
}
