//! The syntax that `order` and `buckets_path` share: names joined by `>`, with a key as `name[key]` or `name.key`.

pub(super) struct Element<'a> {
    pub(super) name: &'a str,
    pub(super) key: Option<&'a str>,
    /// The path after the next `>`.
    pub(super) rest: Option<&'a str>,
}

impl<'a> Element<'a> {
    /// The start of `path`, if its name is `known`. Names and keys may both hold dots; the longest name wins.
    pub(super) fn first(path: &'a str, known: impl Fn(&str) -> bool) -> Option<Self> {
        let (head, tail) = path.split_at(path.find(['>', '[']).unwrap_or(path.len()));
        if let Some(bracketed) = tail.strip_prefix('[') {
            let (key, rest) = match bracketed.split_once("]>") {
                Some((key, rest)) => (key, Some(rest)),
                None => (bracketed.strip_suffix(']')?, None),
            };
            return known(head).then_some(Self { name: head, key: Some(key), rest });
        }
        if known(head) {
            return Some(Self { name: head, key: None, rest: tail.strip_prefix('>') });
        }
        let dot = head.rmatch_indices('.').map(|(dot, _)| dot).find(|&dot| tail.is_empty() && known(&head[..dot]))?;
        Some(Self { name: &head[..dot], key: Some(&head[dot + 1..]), rest: None })
    }
}
