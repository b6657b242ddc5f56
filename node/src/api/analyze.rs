//! `_analyze`: the tokens that an analyzer, or a field, makes of a text.

use std::sync::Arc;

use axum::extract::State;
use mapping::{FieldKind, Token, standard_tokens, token_type};
use model::Kind;
use serde::Deserialize;
use serde_json::{Value, json};

use super::List;
use crate::Node;
use crate::http::{Body, Error, Indices, Json};

/// Bounds the tokens, which each take many times their length.
const MAX_TEXT_BYTES: usize = 64 << 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AnalyzeRequest {
    text: List,
    analyzer: Option<String>,
    field: Option<String>,
}

#[derive(Clone, Copy)]
enum Analyzer {
    /// With the positions that lie between two texts.
    Standard(u32),
    Keyword,
}

pub(super) async fn analyze(
    State(node): State<Arc<Node>>,
    Indices(target, ()): Indices<()>,
    Body(request): Body<AnalyzeRequest>,
) -> Result<Json<Value>, Error> {
    let indices = if target.expression.is_some() { node.coordinator.resolve(&target).await? } else { Vec::new() };
    let standard = Analyzer::Standard(if indices.is_empty() { 0 } else { mapping::POSITION_INCREMENT_GAP });
    let analyzer = match (request.analyzer.as_deref(), &request.field, &indices[..]) {
        (Some("standard"), ..) | (None, None, _) => standard,
        (Some(other), ..) => return Err(refusal(format_args!("the [analyzer] [{other}] is not supported"))),
        (None, Some(name), [index]) => {
            match node.coordinator.cluster().mapping(index.id)?.field(name).map(|field| &field.kind) {
                None => standard,
                Some(FieldKind::Text { position_increment_gap, .. }) => Analyzer::Standard(*position_increment_gap),
                Some(FieldKind::Keyword { .. }) => Analyzer::Keyword,
                Some(_) => return Err(refusal(format_args!("the field [{name}] is neither text nor a keyword"))),
            }
        }
        (None, Some(_), _) => return Err(refusal("[field] needs exactly one index in the URL")),
    };
    let texts = match request.text {
        List::Joined(text) => vec![text],
        List::Listed(texts) => texts,
    };
    if texts.iter().map(|text| text.len() + 1).sum::<usize>() > MAX_TEXT_BYTES {
        return Err(refusal(format_args!("[text] must be shorter than {MAX_TEXT_BYTES} bytes")));
    }
    Ok(Json(json!({"tokens": analyzer.describe(&texts)})))
}

impl Analyzer {
    /// Offsets count UTF-16 units, and go on across the texts as if one stood between each two.
    fn describe(self, texts: &[String]) -> Vec<Value> {
        let (mut described, mut position, mut units) = (Vec::new(), 0_u64, 0);
        for text in texts {
            let (tokens, gap) = match self {
                Self::Standard(gap) => (standard_tokens(text), gap),
                Self::Keyword => (vec![Token { term: text.clone(), offsets: 0..text.len() }], 0),
            };
            let mut counted = 0;
            let mut units_to = |end| {
                units += text[std::mem::replace(&mut counted, end)..end].encode_utf16().count();
                units
            };
            for Token { term, offsets } in tokens {
                let kind = if matches!(self, Self::Keyword) { "word" } else { token_type(&term) };
                let (start, end) = (units_to(offsets.start), units_to(offsets.end));
                described.push(json!({"token": term, "start_offset": start, "end_offset": end, "type": kind, "position": position}));
                position += 1;
            }
            units = units_to(text.len()) + 1;
            position += u64::from(gap);
        }
        described
    }
}

fn refusal(reason: impl ToString) -> Error {
    Error(Kind::IllegalArgument.because(reason))
}
