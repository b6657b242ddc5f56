//! What a hit shows of how it matched: `matched_queries` and `_explanation`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::step::{Fetched, Step};
use crate::json::write_member;
use crate::query::{Explainer, Explanation, Names};
use crate::{Error, Query, Rescorer, Shard};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Insight {
    pub explain: bool,
    /// Whether `matched_queries` has the score of each.
    pub named_scores: bool,
    /// A query besides that of the search, and what each hit says of it.
    pub trial: Option<(Query, Question)>,
    /// A hit shows the names in these too.
    pub post_filter: Option<Query>,
    pub rescorers: Vec<Rescorer>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Question {
    /// Whether the hit `matched`, with an `explanation`.
    Explanation,
    /// Its `meaning` in the hit's shard.
    Meaning { rewrite: bool },
}

impl Insight {
    pub(super) fn add_steps(
        &self,
        query: &Query,
        shard: &Shard,
        steps: &mut Vec<Box<dyn Step + '_>>,
    ) -> Result<(), Error> {
        let others = self.post_filter.iter().chain(self.rescorers.iter().map(|rescorer| &rescorer.query));
        let named: Vec<_> = [query].into_iter().chain(others).filter(|query| query.has_names()).collect();
        if !named.is_empty() {
            steps.push(Box::new(Matched {
                names: Query::names(&named, shard, self.named_scores)?,
                scored: self.named_scores,
            }));
        }
        if self.explain {
            let rescorers = self.rescorers.iter().map(|it| Ok((it.describe(), it.query.explainer(shard)?)));
            let rescorers = rescorers.collect::<Result<_, Error>>()?;
            steps.push(Box::new(Explained { explainer: query.explainer(shard)?, rescorers }));
        }
        match &self.trial {
            Some((trial, Question::Explanation)) => steps.push(Box::new(Tried(trial.explainer(shard)?))),
            Some((trial, Question::Meaning { rewrite })) => {
                steps.push(Box::new(Meaning(trial.describe(shard, *rewrite)?)))
            }
            None => {}
        }
        Ok(())
    }
}

struct Matched {
    names: Names,
    scored: bool,
}

impl Step for Matched {
    fn write(&mut self, hit: &mut Fetched, out: &mut Vec<u8>) -> Result<(), Error> {
        let matched = self.names.matched(hit.number, hit.doc);
        let shown = match self.scored {
            _ if matched.is_empty() => return Ok(()),
            true => Value::from_iter(matched),
            false => matched.into_iter().map(|(name, _)| name).collect(),
        };
        write_member(out, r#","matched_queries":"#, &shown)
    }
}

struct Explained {
    explainer: Explainer,
    /// Each with what becomes of its score.
    rescorers: Vec<(String, Explainer)>,
}

impl Step for Explained {
    fn write(&mut self, hit: &mut Fetched, out: &mut Vec<u8>) -> Result<(), Error> {
        let (_, mut explanation) = self.explainer.explain(hit.number, hit.doc);
        if !self.rescorers.is_empty() {
            let mut details = vec![explanation];
            for (description, explainer) in &mut self.rescorers {
                let (_, detail) = explainer.explain(hit.number, hit.doc);
                details.push(Explanation::of(detail.value, description, vec![detail]));
            }
            explanation = Explanation::of(hit.score, "rescored from:", details);
        }
        write_member(out, r#","_explanation":"#, &explanation)
    }
}

struct Tried(Explainer);

impl Step for Tried {
    fn write(&mut self, hit: &mut Fetched, out: &mut Vec<u8>) -> Result<(), Error> {
        let (matched, explanation) = self.0.explain(hit.number, hit.doc);
        write_member(out, r#","matched":"#, &matched)?;
        write_member(out, r#","explanation":"#, &explanation)
    }
}

struct Meaning(String);

impl Step for Meaning {
    fn write(&mut self, _: &mut Fetched, out: &mut Vec<u8>) -> Result<(), Error> {
        write_member(out, r#","meaning":"#, &self.0)
    }
}
