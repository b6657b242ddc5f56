//! Snowball's stemmers for Swedish, Norwegian, German and Finnish, as they were before its version 3.
//!
//! Elasticsearch has these, and the library has the later ones, which cut many everyday words otherwise. A *region* is
//! the end of a word, from some offset on, and a step looks for suffixes only there.

/// Where the region starts that follows the first consonant after a vowel, from `start` on.
fn region(word: &str, start: usize, vowels: &str) -> usize {
    let mut letters = word[start..].char_indices().skip_while(|(_, letter)| !vowels.contains(*letter));
    let consonant = letters.find(|(_, letter)| !vowels.contains(*letter));
    consonant.map_or(word.len(), |(at, letter)| start + at + letter.len_utf8())
}

/// The first region of a Germanic word, which has at least three letters before it.
fn late_region(word: &str, vowels: &str) -> usize {
    region(word, 0, vowels).max(word.char_indices().nth(3).map_or(word.len(), |(at, _)| at))
}

/// The longest of `suffixes` that lies in the region, and the rest of the word.
fn split<'w>(word: &'w str, region: usize, suffixes: &str) -> Option<(&'w str, &'w str)> {
    let starts = suffixes.split(' ').filter_map(|suffix| word.strip_suffix(suffix)).map(str::len);
    Some(word.split_at(starts.filter(|start| *start >= region).min()?))
}

/// Removes the longest of `suffixes` in the region, if `allows` the rest of the word and that suffix.
fn cut_if(word: &mut String, region: usize, suffixes: &str, allows: impl Fn(&str, &str) -> bool) -> bool {
    let stem = split(word, region, suffixes).filter(|(stem, suffix)| allows(stem, suffix)).map(|(stem, _)| stem.len());
    stem.inspect(|stem| word.truncate(*stem)).is_some()
}

fn cut(word: &mut String, region: usize, suffixes: &str) -> bool {
    cut_if(word, region, suffixes, |_, _| true)
}

/// Removes one letter if the region ends in one of `suffixes`.
fn shorten(word: &mut String, region: usize, suffixes: &str) {
    if split(word, region, suffixes).is_some() {
        word.pop();
    }
}

fn ends_in(word: &str, letters: &str) -> bool {
    word.ends_with(|last| letters.contains(last))
}

fn has_suffix(word: &str, suffixes: &str) -> bool {
    split(word, 0, suffixes).is_some()
}

pub(super) fn swedish(word: &mut String) {
    let endings = "a arna erna heterna orna ad e ade ande arne are aste en anden aren heten ern ar er heter or as \
                   arnas ernas ornas es ades andes ens arens hetens erns at andet het ast s";
    let region = late_region(word, "aeiouyäåö");
    cut_if(word, region, endings, |stem, suffix| suffix != "s" || ends_in(stem, "bcdfghjklmnoprtvy"));
    shorten(word, region, "dd gd nn dt gt kt tt");
    match split(word, region, "öst fullt") {
        Some((stem, suffix)) if suffix == "fullt" || ends_in(stem, "iklnprtuv") => _ = word.pop(),
        _ => _ = cut(word, region, "lig ig els"),
    }
}

pub(super) fn norwegian(word: &mut String) {
    const VOWELS: &str = "aeiouyæåø";
    let endings = "a e ede ande ende ane ene hetene en heten ar er heter as es edes endes enes hetenes ens hetens ers \
                   ets et het ast s";
    let takes_s = |stem: &str| match stem.strip_suffix('k') {
        Some(rest) => !ends_in(rest, VOWELS),
        None => ends_in(stem, "bcdfghjlmnoprtvyz"),
    };
    let region = late_region(word, VOWELS);
    if cut(word, region, "erte ert") {
        word.push_str("er");
    } else {
        cut_if(word, region, endings, |stem, suffix| suffix != "s" || takes_s(stem));
    }
    shorten(word, region, "dt vt");
    cut(word, region, "leg eleg ig eig lig elig els lov elov slov hetslov");
}

pub(super) fn german(word: &mut String) {
    const VOWELS: &str = "aeiouyäöü";
    // Between vowels `u` and `y` are consonants, for which their capitals stand.
    let mut letters: Vec<_> = word.chars().collect();
    for at in 2..letters.len() {
        if VOWELS.contains(letters[at - 2]) && "uy".contains(letters[at - 1]) && VOWELS.contains(letters[at]) {
            letters[at - 1].make_ascii_uppercase();
        }
    }
    let umlauts = |part: &str| part.replace('ß', "ss").replace("ae", "ä").replace("oe", "ö").replace("ue", "ü");
    *word = Vec::from_iter(String::from_iter(letters).split("qu").map(umlauts)).join("qu");

    let (first, second) = (late_region(word, VOWELS), region(word, region(word, 0, VOWELS), VOWELS));
    let after_niss = split(word, first, "e en es").is_some_and(|(stem, _)| stem.ends_with("niss"));
    let inflects = |stem: &str, suffix: &str| match suffix {
        "em" => !stem.ends_with("syst"),
        "s" => ends_in(stem, "bdfghklmnrt"),
        "st" => ends_in(stem, "bdfghklmnt") && stem.chars().count() > 3,
        _ => true,
    };
    if cut_if(word, 0, "em ern er e en es s", |stem, suffix| stem.len() >= first && inflects(stem, suffix))
        && after_niss
    {
        word.pop();
    }
    cut_if(word, 0, "en er est st", |stem, suffix| stem.len() >= first && inflects(stem, suffix));
    let not_after_e = |stem: &str, _: &str| !stem.ends_with('e');
    if cut(word, second, "end ung") {
        cut_if(word, second, "ig", not_after_e);
    } else if cut(word, second, "lich heit") {
        cut(word, first, "er en");
    } else if cut(word, second, "keit") {
        cut(word, second, "lich ig");
    } else {
        cut_if(word, second, "ig ik isch", not_after_e);
    }
    *word = word.replace(['U', 'ü'], "u").replace('Y', "y").replace('ä', "a").replace('ö', "o");
}

const FINNISH_VOWELS: &str = "aeiouyäö";
const FINNISH_CONSONANTS: &str = "bcdfghjklmnpqrstvwxz";
const LONG_VOWELS: &str = "aa ee ii oo uu ää öö";

pub(super) fn finnish(word: &mut String) {
    let first = region(word, 0, FINNISH_VOWELS);
    let second = region(word, first, FINNISH_VOWELS);
    cut_if(word, first, "kin kaan kään ko kö han hän pa pä sti", |stem, suffix| match suffix {
        "sti" => stem.len() >= second,
        _ => ends_in(stem, FINNISH_VOWELS) || ends_in(stem, "nt"),
    });
    finnish_possessive(word, first);
    let had_case = finnish_case(word, first);
    let compares = |stem: &str, suffix: &str| !suffix.starts_with('m') || !stem.ends_with("po");
    cut_if(word, second, "mpi mpa mpä mmi mma mmä impi impa impä immi imma immä eja ejä", compares);
    if had_case {
        cut(word, first, "i j");
    } else if cut_if(word, first, "t", |stem, _| stem.len() > first && ends_in(stem, FINNISH_VOWELS)) {
        cut_if(word, second, "mma imma", compares);
    }

    shorten(word, first, LONG_VOWELS);
    cut_if(word, first, "a ä e i", |stem, _| stem.len() > first && ends_in(stem, FINNISH_CONSONANTS));
    shorten(word, first, "oj uj");
    shorten(word, first, "jo");
    let stem = word.trim_end_matches(|letter| FINNISH_VOWELS.contains(letter));
    let mut last = stem.chars().rev();
    let is_double = last.next().is_some_and(|it| FINNISH_CONSONANTS.contains(it) && last.next() == Some(it));
    if is_double && word.len() >= first {
        word.remove(stem.len() - 1);
    }
}

fn finnish_possessive(word: &mut String, region: usize) {
    let is_translative = split(word, region, "ni").is_some_and(|(stem, _)| stem.ends_with("kse"));
    cut_if(word, region, "si ni nsa nsä mme nne an än en", |stem, suffix| match suffix {
        "si" => !stem.ends_with('k'),
        "an" => has_suffix(stem, "ta ssa sta lla lta na"),
        "än" => has_suffix(stem, "tä ssä stä llä ltä nä"),
        "en" => has_suffix(stem, "lle ine"),
        _ => true,
    });
    if is_translative {
        word.replace_range(word.len() - 1.., "i");
    }
}

fn finnish_case(word: &mut String, region: usize) -> bool {
    let follows = |stem: &str, vowels| split(stem, region, vowels).is_some();
    if cut_if(word, region, "siin den tten", |stem, _| follows(stem, "ai ei ii oi ui äi öi"))
        || cut_if(word, region, "seen", |stem, _| follows(stem, LONG_VOWELS))
    {
        return true;
    }
    let endings = "han hen hin hon hän hön n a ä tta ttä ta tä ssa ssä sta stä lla llä lta ltä lle na nä ksi ine";
    let is_long = split(word, region, endings)
        .is_some_and(|(stem, suffix)| suffix == "n" && (has_suffix(stem, LONG_VOWELS) || stem.ends_with("ie")));
    let had_case = cut_if(word, region, endings, |stem, suffix| match suffix {
        "a" | "ä" => {
            stem.strip_suffix(|it| FINNISH_VOWELS.contains(it)).is_some_and(|it| ends_in(it, FINNISH_CONSONANTS))
        }
        "tta" | "ttä" => stem.ends_with('e'),
        _ => suffix.strip_prefix('h').is_none_or(|rest| stem.ends_with(rest.trim_end_matches('n'))),
    });
    if is_long {
        word.pop();
    }
    had_case
}
