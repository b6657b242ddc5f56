//! Patterns in which `*` stands for any text, as the API takes them for indices, fields and settings.

/// Whether `pattern` matches the whole of `text`. It never backtracks, so no pattern is slow.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(prefix).and_then(|text| text.strip_suffix(suffix));
    let mut parts = middle.split('*').filter(|part| !part.is_empty());
    between.and_then(|text| parts.try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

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
