//! Has mappings that were made from one template hold their common fields once.

use std::sync::Arc;

use crate::tree::{Mapping, Node, Object};

impl Mapping {
    /// The same mapping, in which each part that `other` has too is that of `other`.
    pub fn sharing_with(mut self, other: &Self) -> Self {
        // Fields know their analyzers by name, and a name means the same only on the same basis.
        if self.basis != other.basis {
            return self;
        }
        self.root.share_with(&other.root);
        if self.templates == other.templates {
            self.templates = Arc::clone(&other.templates);
        }
        self
    }
}

impl Object {
    fn share_with(&mut self, other: &Self) {
        let share = |(name, mut node): (Arc<str>, Node)| {
            let Some((same_name, theirs)) = other.children.get_key_value(&name) else { return (name, node) };
            match (&mut node, theirs) {
                (own, theirs) if own == theirs => *own = theirs.clone(),
                (Node::Object(own), Node::Object(theirs)) => Arc::make_mut(own).share_with(theirs),
                _ => {}
            }
            (Arc::clone(same_name), node)
        };
        self.children = std::mem::take(&mut self.children).into_iter().map(share).collect();
    }
}

#[cfg(test)]
mod tests {
    use model::IndexDefaults;
    use model::settings::{IndexSettings, flatten};
    use serde_json::json;

    use super::*;
    use crate::Limits;

    #[test]
    fn only_equal_fields_are_shared() {
        let with = |kind| {
            let fields = json!({"properties": {"host.ip": {"type": "ip"}, "host.name": {"type": kind}}});
            Mapping::default().merge(&fields, Limits::NONE).unwrap()
        };
        let first = with("keyword");
        let second = with("text").sharing_with(&first);
        assert_eq!(second, with("text"));
        let is_shared = |name| std::ptr::eq(first.field(name).unwrap(), second.field(name).unwrap());
        assert!(is_shared("host.ip") && !is_shared("host.name"));
    }

    #[test]
    fn a_field_keeps_its_analyzer_beside_another_of_the_same_name() {
        let with = |tokenizer| {
            let changes = flatten(&json!({"analysis.analyzer.own.tokenizer": tokenizer})).unwrap();
            let settings = IndexSettings::new(IndexDefaults::ALONE, &changes).unwrap();
            let fields = json!({"properties": {"title": {"type": "text", "analyzer": "own"}}});
            Mapping::new(&settings, |_| unreachable!()).unwrap().merge(&fields, Limits::NONE).unwrap()
        };
        let first = with("keyword");
        for (tokenizer, is_shared) in [("keyword", true), ("whitespace", false)] {
            let second = with(tokenizer).sharing_with(&first);
            assert_eq!(std::ptr::eq(first.field("title").unwrap(), second.field("title").unwrap()), is_shared);
        }
    }
}
