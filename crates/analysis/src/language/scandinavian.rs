//! One spelling for the vowels that Danish, Norwegian and Swedish write differently, or as two letters.

/// To `a` and `o`.
pub(crate) fn fold_scandinavian(term: &mut String) {
    respell(term, ['a', 'a', 'o']);
}

/// To `å`, `æ` and `ø`.
pub(crate) fn normalize_scandinavian(term: &mut String) {
    respell(term, ['å', 'æ', 'ø']);
}

fn respell(term: &mut String, [aa, ae, oe]: [char; 3]) {
    let written = std::mem::take(term);
    let mut letters = written.chars().peekable();
    while let Some(letter) = letters.next() {
        let mut goes_on = |seconds: &str| letters.next_if(|second| seconds.contains(*second)).is_some();
        let vowel = match letter {
            'å' | 'Å' => aa,
            'ä' | 'Ä' | 'æ' | 'Æ' => ae,
            'ö' | 'Ö' | 'ø' | 'Ø' => oe,
            'a' | 'A' if goes_on("aAoO") => aa,
            'a' | 'A' if goes_on("eE") => ae,
            'o' | 'O' if goes_on("eEoO") => oe,
            _ => {
                term.push(letter);
                continue;
            }
        };
        if letter.is_uppercase() { term.extend(vowel.to_uppercase()) } else { term.push(vowel) }
    }
}
