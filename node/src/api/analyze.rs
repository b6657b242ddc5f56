//! `_analyze`, which shows the tokens that an analyzer makes of a text, and `_reload_search_analyzers`.

use std::sync::Arc;

use analysis::{Analyzer, Parts, Stages, Stream, Token};
use axum::extract::State;
use mapping::{FieldKind, Mapping};
use model::Kind;
use model::settings::IndexSettings;
use serde::Deserialize;
use serde_json::{Value, json};

use super::List;
use crate::Node;
use crate::http::{Body, Error, Indices, Json};

/// Bounds the tokens, which each take many times their length.
const MAX_TEXT_BYTES: usize = 64 << 10;

/// The positions between two texts, unless the analyzer is a built-in one outside an index.
const GAP: u32 = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AnalyzeRequest {
    text: List,
    analyzer: Option<String>,
    normalizer: Option<String>,
    field: Option<String>,
    tokenizer: Option<Value>,
    #[serde(default)]
    char_filter: Vec<Value>,
    #[serde(default)]
    filter: Vec<Value>,
    #[serde(default)]
    explain: bool,
    #[serde(default)]
    attributes: Vec<String>,
}

pub(super) async fn analyze(
    State(node): State<Arc<Node>>,
    Indices(target, ()): Indices<()>,
    Body(request): Body<AnalyzeRequest>,
) -> Result<Json<Value>, Error> {
    let indices = if target.expression.is_some() { node.coordinator.resolve(&target).await? } else { Vec::new() };
    let (mapping, settings) = match &indices[..] {
        [] => (None, IndexSettings::default()),
        [index] => (Some(node.coordinator.cluster().mapping(index.id)?), index.settings.clone()),
        _ => return Err(refusal("[_analyze] takes at most one index in the URL")),
    };
    let work = tokio::task::spawn_blocking(move || request.answer(mapping.as_deref(), &settings));
    Ok(Json(work.await.map_err(|error| Kind::Internal.because(error))??))
}

impl AnalyzeRequest {
    fn answer(self, mapping: Option<&Mapping>, settings: &IndexSettings) -> Result<Value, Error> {
        let (analyzer, gap) = self.choose(mapping, settings)?;
        let texts = match self.text {
            List::Joined(text) => vec![text],
            List::Listed(texts) => texts,
        };
        if texts.iter().map(|text| text.len() + 1).sum::<usize>() > MAX_TEXT_BYTES {
            return Err(refusal(format_args!("[text] must be shorter than {MAX_TEXT_BYTES} bytes")));
        }
        let view = View { texts, gap, limit: settings.max_token_count() as usize, attributes: self.attributes };
        if self.explain {
            return Ok(json!({"detail": view.explain(&analyzer)?}));
        }
        Ok(json!({"tokens": view.tokens(view.texts.iter().map(|text| analyzer.stream(text)), false)?}))
    }

    /// The analyzer, and the positions that lie between two texts.
    fn choose(&self, mapping: Option<&Mapping>, settings: &IndexSettings) -> Result<(Analyzer, u32), Error> {
        let none = Mapping::default();
        let analyzers = mapping.unwrap_or(&none).analyzers();
        let named = |name| {
            let analyzer = analyzers.analyzer(name).map_err(refusal)?;
            let gap = analyzer.position_increment_gap().or(mapping.map(|_| GAP)).unwrap_or(0);
            Ok((analyzer, gap))
        };
        let has_parts = self.tokenizer.is_some() || !self.filter.is_empty() || !self.char_filter.is_empty();
        match (&self.analyzer, &self.normalizer, &self.field) {
            (Some(_), Some(_), _) => Err(refusal("[analyzer] and [normalizer] exclude each other")),
            (None, None, _) if has_parts => {
                let tokenizer = self.tokenizer.as_ref();
                let parts = Parts { char_filters: &self.char_filter, tokenizer, filters: &self.filter };
                let analyzer = analyzers.assemble(&parts, mapping::analysis_limits(settings)).map_err(refusal)?;
                Ok((analyzer, if self.explain { 0 } else { GAP }))
            }
            _ if has_parts => Err(refusal("a named analyzer takes no [tokenizer], [filter] or [char_filter]")),
            (Some(name), ..) => named(name),
            (_, Some(name), _) => Ok((analyzers.normalizer(name).map_err(refusal)?, 0)),
            (.., None) => named("default"),
            (.., Some(name)) => {
                match mapping.ok_or_else(|| refusal("[field] needs an index in the URL"))?.field(name) {
                    None => named("default"),
                    Some(field) => match field.kind {
                        FieldKind::Text { position_increment_gap, .. } => {
                            Ok((field.analyzer().clone(), position_increment_gap))
                        }
                        FieldKind::Keyword { .. } => Ok((field.analyzer().clone(), 0)),
                        _ => Err(refusal(format_args!("the field [{name}] is neither text nor a keyword"))),
                    },
                }
            }
        }
    }
}

/// How to show the tokens of a request's texts.
struct View {
    texts: Vec<String>,
    gap: u32,
    limit: usize,
    attributes: Vec<String>,
}

impl View {
    /// Offsets count UTF-16 units, and go on across the texts as if one stood between each two.
    fn tokens(
        &self,
        streams: impl Iterator<Item = Result<Stream, analysis::Error>>,
        in_detail: bool,
    ) -> Result<Vec<Value>, Error> {
        let (mut shown, mut first_position, mut first_unit) = (Vec::new(), 0, 0);
        for (text, stream) in self.texts.iter().zip(streams) {
            let stream = stream.map_err(refusal)?;
            if shown.len() + stream.tokens.len() > self.limit {
                let limit = self.limit;
                return Err(refusal(format_args!("more than {limit} tokens: see [index.analyze.max_token_count]")));
            }
            let mut units = vec![first_unit; text.len() + 1];
            text.char_indices().for_each(|(at, each)| units[at + each.len_utf8()] = units[at] + each.len_utf16());
            for token in &stream.tokens {
                let mut json = json!({
                    "token": token.term,
                    "start_offset": units[token.offsets.start],
                    "end_offset": units[token.offsets.end],
                    "type": token.kind,
                    "position": first_position + u64::from(token.position),
                });
                if token.position_length > 1 {
                    json["positionLength"] = token.position_length.into();
                }
                if in_detail {
                    self.add_attributes(token, &mut json);
                }
                shown.push(json);
            }
            first_unit = units[text.len()] + 1;
            first_position += u64::from(stream.positions) + u64::from(self.gap);
        }
        Ok(shown)
    }

    fn add_attributes(&self, token: &Token, json: &mut Value) {
        let bytes = Vec::from_iter(token.term.bytes().map(|byte| format!("{byte:x}"))).join(" ");
        for (name, value) in [
            ("bytes", json!(format!("[{bytes}]"))),
            ("keyword", token.keyword.into()),
            ("positionLength", token.position_length.into()),
            ("termFrequency", 1.into()),
        ] {
            if self.attributes.is_empty() || self.attributes.iter().any(|wanted| wanted.eq_ignore_ascii_case(name)) {
                json[name] = value;
            }
        }
    }

    /// A custom analyzer shows the work of each of its parts.
    fn explain(&self, analyzer: &Analyzer) -> Result<Value, Error> {
        if !analyzer.is_custom() {
            let tokens = self.tokens(self.texts.iter().map(|text| analyzer.stream(text)), true)?;
            return Ok(json!({"custom_analyzer": false, "analyzer": {"name": analyzer.name(), "tokens": tokens}}));
        }
        let (mut all, mut room) = (Vec::<Stages>::new(), self.limit);
        for text in &self.texts {
            let stages = analyzer.stages(text, room).map_err(refusal)?;
            room -= stages.streams.iter().map(|(_, stream)| stream.tokens.len()).max().unwrap_or(0);
            all.push(stages);
        }
        let first = all.first().ok_or_else(|| refusal("[text] is missing"))?;
        let edited = first.texts.iter().enumerate().map(|(n, (name, _))| {
            json!({"name": name, "filtered_text": Vec::from_iter(all.iter().map(|stages| &stages.texts[n].1))})
        });
        let steps = first.streams.iter().enumerate().map(|(n, (name, _))| {
            let tokens = self.tokens(all.iter().map(|stages| Ok(stages.streams[n].1.clone())), true)?;
            Ok(json!({"name": name, "tokens": tokens}))
        });
        let steps: Vec<_> = steps.collect::<Result<_, Error>>()?;
        Ok(json!({
            "custom_analyzer": true,
            "charfilters": Vec::from_iter(edited),
            "tokenizer": steps[0],
            "tokenfilters": steps[1..],
        }))
    }
}

pub(super) async fn reload(
    State(node): State<Arc<Node>>,
    Indices(target, ()): Indices<()>,
) -> Result<Json<Value>, Error> {
    let indices = node.coordinator.reload_search_analyzers(&target).await?;
    let shards = |acknowledged| indices.iter().filter(move |it| it.acknowledged == acknowledged).map(|it| it.shards);
    let (successful, failed): (u32, u32) = (shards(true).sum(), shards(false).sum());
    let state = node.coordinator.cluster().state();
    let members = state.cluster.members.iter().filter(|(_, member)| member.liveness == model::Liveness::Up);
    let nodes: Vec<_> = members.map(|(id, _)| id.to_string()).collect();
    let details = indices
        .iter()
        .map(|it| json!({"index": it.index, "reloaded_analyzers": it.analyzers, "reloaded_node_ids": nodes}));
    Ok(Json(json!({
        "_shards": {"total": successful + failed, "successful": successful, "failed": failed},
        "reload_details": Vec::from_iter(details),
    })))
}

fn refusal(reason: impl ToString) -> Error {
    Error(Kind::IllegalArgument.because(reason))
}
