//! Porter's stemmer for English, with the changes that he made after his paper, as in Lucene. Snowball's `porter`
//! lacks them, and so stems `possibly`, `analogy` and `is` differently.

type Rules = &'static [(&'static str, &'static str)];

#[rustfmt::skip]
const DOUBLE_SUFFIXES: Rules = &[
    ("ational", "ate"), ("tional", "tion"), ("enci", "ence"), ("anci", "ance"), ("izer", "ize"), ("bli", "ble"),
    ("alli", "al"), ("entli", "ent"), ("eli", "e"), ("ousli", "ous"), ("ization", "ize"), ("ation", "ate"),
    ("ator", "ate"), ("alism", "al"), ("iveness", "ive"), ("fulness", "ful"), ("ousness", "ous"), ("aliti", "al"),
    ("iviti", "ive"), ("biliti", "ble"), ("logi", "log"),
];

const SINGLE_SUFFIXES: Rules =
    &[("icate", "ic"), ("ative", ""), ("alize", "al"), ("iciti", "ic"), ("ical", "ic"), ("ful", ""), ("ness", "")];

const LAST_SUFFIXES: [&str; 19] = [
    "al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment", "ent", "ion", "ou", "ism", "ate", "iti",
    "ous", "ive", "ize",
];

pub(super) fn stem(word: &mut String) {
    if word.chars().nth(2).is_none() {
        return;
    }
    inflection(word);
    if word.strip_suffix('y').is_some_and(has_vowel) {
        word.pop();
        word.push('i');
    }
    for rules in [DOUBLE_SUFFIXES, SINGLE_SUFFIXES] {
        if let Some((stem, replacement)) = rules.iter().find_map(|(suffix, to)| Some((strip(word, suffix)?, to)))
            && measure(stem) > 0
        {
            word.replace_range(stem.len().., replacement);
        }
    }
    if let Some(stem) = LAST_SUFFIXES.iter().find_map(|suffix| strip(word, suffix))
        && measure(stem) > 1
        && (&word[stem.len()..] != "ion" || stem.ends_with(['s', 't']))
    {
        word.truncate(stem.len());
    }
    if word.strip_suffix('e').is_some_and(|stem| measure(stem) > 1 || measure(stem) == 1 && !ends_short(stem)) {
        word.pop();
    }
    if word.ends_with("ll") && measure(word) > 1 {
        word.pop();
    }
}

/// Most suffixes already differ in their last letter.
#[inline]
fn strip<'a>(word: &'a str, suffix: &str) -> Option<&'a str> {
    if word.as_bytes().last() == suffix.as_bytes().last() { word.strip_suffix(suffix) } else { None }
}

/// Removes plurals, `-ed` and `-ing`.
fn inflection(word: &mut String) {
    if word.ends_with("sses") || word.ends_with("ies") {
        word.truncate(word.len() - 2);
    } else if word.ends_with('s') && !word.ends_with("ss") {
        word.pop();
    }
    if let Some(stem) = word.strip_suffix("eed") {
        word.truncate(word.len() - usize::from(measure(stem) > 0));
    } else if let Some(stem) = word.strip_suffix("ed").or(word.strip_suffix("ing")).filter(|stem| has_vowel(stem)) {
        word.truncate(stem.len());
        let is_doubled = word.chars().next_back() == word.chars().nth_back(1) && vowels(word).last() == Some(false);
        if is_doubled {
            if !word.ends_with(['l', 's', 'z']) {
                word.pop();
            }
        } else if ["at", "bl", "iz"].iter().any(|end| word.ends_with(end)) || measure(word) == 1 && ends_short(word) {
            word.push('e');
        }
    }
}

/// Whether each letter is a vowel. A `y` is one after a consonant.
fn vowels(word: &str) -> impl Iterator<Item = bool> {
    word.chars().scan(true, |after_vowel, letter| {
        *after_vowel = matches!(letter, 'a' | 'e' | 'i' | 'o' | 'u') || letter == 'y' && !*after_vowel;
        Some(*after_vowel)
    })
}

fn has_vowel(word: &str) -> bool {
    vowels(word).any(|vowel| vowel)
}

/// How often a consonant follows a vowel.
fn measure(word: &str) -> usize {
    let mut before = false;
    vowels(word).filter(|&vowel| std::mem::replace(&mut before, vowel) && !vowel).count()
}

/// Whether it ends in consonant, vowel, consonant, like `hop`.
fn ends_short(word: &str) -> bool {
    vowels(word).fold([true; 3], |[_, a, b], c| [a, b, c]) == [false, true, false] && !word.ends_with(['w', 'x', 'y'])
}
