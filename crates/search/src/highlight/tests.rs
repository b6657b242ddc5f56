//! What holds for any text and any style. The conformance cases hold the examples.

use std::collections::BTreeSet;

use mapping::{Analyzer, FieldId};

use super::*;
use crate::query::What;

const PIECES: [&str; 20] = [
    "ferry", "Ferry", "deck", "night", "é", "東京", "🍮", "3.5", "a-b", " ", " ", " ", ". ", "! ", "。", "\n", "\"",
    "(", "\u{301}", "\u{2029}",
];

fn text(value: &str, what: What) -> Text {
    let tokens = Analyzer::standard().tokens(value).unwrap();
    let marks = Needles::new([Rc::new(Sought { field: FieldId(8), boost: 1.0, what })].iter()).find(&tokens);
    Text::new(value, marks, tokens.into_iter().map(|token| token.offsets).collect(), 0)
}

fn brackets() -> Style {
    Style { tags: ["[", "]"].map(String::from), ..Style::default() }
}

#[test]
fn fragments_are_disjoint_parts_of_the_text_and_together_mark_each_match_once() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let value: String = (0..rng.usize(..60)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect();
        let texts = [text(&value, What::Term(b"ferry".into()))];
        let (is_by_word, is_simple) = (rng.bool(), rng.bool());
        let style = Style { fragment_size: rng.usize(..40), fragments: 100, is_by_word, is_simple, ..brackets() };
        let length = texts[0].chars.len();
        for fragments in [plain::fragments(&texts, &style), unified::fragments(&texts, length, false, &style)] {
            let mut covered = BTreeSet::new();
            assert!(fragments.iter().flat_map(|it| it.span.clone()).all(|at| covered.insert(at)), "{value:?}");
            let shown: Vec<_> = fragments.iter().map(|fragment| fragment.render(&style)).collect();
            assert!(shown.iter().all(|it| value.contains(&it.replace(['[', ']'], ""))), "{value:?}");
            assert_eq!(shown.concat().to_lowercase().matches("[ferry]").count(), texts[0].marks.len(), "{value:?}");
        }
    }
}

#[test]
fn the_words_of_a_phrase_are_marked_only_where_it_occurs() {
    let marked = |words: &[(u32, &str)], slop| {
        let words = words.iter().map(|&(position, word)| (position, vec![word.into()])).collect();
        let text = &text("a b c b a c a x x b", What::Phrase { words, slop, is_unfinished: false });
        Fragment { text, span: 0..text.chars.len(), marks: &text.marks, score: 0.0 }.render(&brackets())
    };
    assert_eq!(marked(&[(0, "a"), (1, "b")], 0), "[a] [b] c b a c a x x b");
    assert_eq!(marked(&[(0, "b"), (2, "c")], 0), "a b c [b] a [c] a x x b");
    assert_eq!(marked(&[(0, "x"), (1, "x")], 0), "a b c b a c a [x] [x] b");
    assert_eq!(marked(&[(0, "c"), (1, "x")], 1), "a b c b a [c] a [x] x b");
}
