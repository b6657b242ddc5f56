//! Patterns in which `*` stands for any text, as the API takes them for indices, fields and settings.

/// Whether `pattern` matches the whole of `text`. It never backtracks, so no pattern is slow.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(prefix).and_then(|text| text.strip_suffix(suffix));
    let mut parts = middle.split('*').filter(|part| !part.is_empty());
    between.and_then(|text| parts.try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

/// Whether some text matches both patterns.
pub fn overlap(first: &str, second: &str) -> bool {
    fn ends(pattern: &str) -> Option<(&str, &str)> {
        Some((pattern.split_once('*')?.0, pattern.rsplit_once('*')?.1))
    }
    match (ends(first), ends(second)) {
        // The stars of each can take in the middle of the other.
        (Some((a, y)), Some((b, z))) => (a.starts_with(b) || b.starts_with(a)) && (y.ends_with(z) || z.ends_with(y)),
        (None, _) => matches(second, first),
        (_, None) => matches(first, second),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every text of up to `length` of these letters.
    fn texts(letters: &str, length: usize) -> Vec<String> {
        let shorter = length.checked_sub(1).map(|length| texts(letters, length)).unwrap_or_default();
        let longer = shorter.iter().flat_map(|text| letters.chars().map(move |letter| format!("{text}{letter}")));
        longer.chain([String::new()]).collect()
    }

    #[test]
    fn patterns_overlap_just_when_a_text_matches_both() {
        let (patterns, texts) = (texts("ab*", 3), texts("ab", 4));
        for (first, second) in patterns.iter().flat_map(|first| patterns.iter().map(move |second| (first, second))) {
            let shared = texts.iter().any(|text| matches(first, text) && matches(second, text));
            assert_eq!(overlap(first, second), shared, "{first} {second}");
        }
    }

    #[test]
    fn a_star_matches_any_text_and_no_text_is_used_twice() {
        for (pattern, text) in [("*", ""), ("a", "a"), ("a*", "a"), ("*b*", "abc"), ("a**c", "ac"), ("a*b*b", "abab")] {
            assert!(matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("a", "ab"), ("a*a", "a"), ("*b*b", "ab"), ("*c*b*", "abc"), ("", "a")] {
            assert!(!matches(pattern, text), "{pattern} {text}");
        }
    }
}
