//! Joins the tokens of a text into a query.
//!
//! Tokens that share a position are a [`Stack`] of synonyms. A synonym of several words makes the tokens a graph, in
//! which each leads from its position over its length. A text is then said by any path through that.

use mapping::{Analyzer, Token};

use super::place::Place;
use super::{Mode, Reading, Worded};
use crate::Error;
use crate::query::binder::Binder;
use crate::query::expr::{Expr, Role};
use crate::query::pattern::Shape;
use crate::query::{MAX_CLAUSES, too_many_clauses};

#[derive(Clone)]
pub(super) struct Stack<'t> {
    pub(super) position: u32,
    pub(super) terms: Vec<&'t str>,
}

pub(super) struct Builder<'b, 'a> {
    pub(super) binder: &'b mut Binder<'a>,
    pub(super) reading: &'b Reading,
    pub(super) place: Place<'b, 'a>,
}

impl<'a> Builder<'_, 'a> {
    /// Without an analyzer, the text is one term.
    pub(super) fn text(&mut self, analyzer: Option<&Analyzer>, text: &str) -> Worded<'a> {
        let Reading { mode, needs_all, slop, .. } = *self.reading;
        let Some(analyzer) = analyzer else {
            let is_number = mode == Mode::WordsPrefix && self.place.first().of_strings().is_none();
            let whole = Stack { position: 0, terms: vec![text] };
            return self.row(vec![whole], if is_number { Mode::Words } else { mode }, needs_all, slop).map(Some);
        };
        let tokens = tokens(analyzer, text)?;
        let Some(last) = tokens.last() else { return Ok(None) };
        // A word that something follows, if only a space, is finished.
        let mode = if mode == Mode::WordsPrefix && last.offsets.end < text.len() { Mode::Words } else { mode };
        let is_graph = analyzer.is_graph() && tokens.len() > 1 && tokens.iter().any(|token| token.position_length > 1);
        let expr = match mode {
            _ if !is_graph => self.row(stacks(&tokens), mode, needs_all, slop)?,
            Mode::Words | Mode::WordsPrefix => self.graph(&tokens, mode)?,
            Mode::Phrase | Mode::PhrasePrefix if slop == 0 => {
                let paths = self.paths(&tokens)?;
                self.phrase(paths, mode, 0)?
            }
            Mode::Phrase | Mode::PhrasePrefix => self.any_path(&tokens, mode, slop)?,
        };
        Ok(Some(expr))
    }

    /// The words of a text, of which the last is a prefix with each of its synonyms.
    pub(super) fn analyzed_prefix(&mut self, analyzer: &Analyzer, text: &str, shape: Shape) -> Worded<'a> {
        let tokens = tokens(analyzer, text)?;
        let stacks = stacks(&tokens);
        let Some((last, others)) = stacks.split_last() else { return Ok(None) };
        let mut clauses = others.iter().map(|stack| self.terms(stack)).collect::<Result<Vec<_>, _>>()?;
        let prefixes = last.terms.iter().map(|term| shape.bind(self.binder, self.place.first(), term));
        clauses.push(joined(Role::Should, prefixes.collect::<Result<_, _>>()?));
        Ok(Some(joined(Role::of_words(self.reading.needs_all), clauses)))
    }

    fn row(&mut self, stacks: Vec<Stack>, mode: Mode, needs_all: bool, slop: u32) -> Result<Expr<'a>, Error> {
        // Lucene counts a hole before synonyms as a word of a phrase.
        let is_several = stacks.len() > 1 || stacks.iter().any(|stack| stack.position > 0 && stack.terms.len() > 1);
        if mode == Mode::PhrasePrefix || mode == Mode::Phrase && is_several {
            return self.phrase(vec![stacks], mode, slop);
        }
        let is_open = |at: usize| mode == Mode::WordsPrefix && at + 1 == stacks.len();
        let clauses = stacks.iter().enumerate().map(|(at, stack)| self.word(stack, is_open(at)));
        Ok(joined(Role::of_words(needs_all), clauses.collect::<Result<_, _>>()?))
    }

    /// Each stretch that no token leaves is one clause.
    fn graph(&mut self, mut tokens: &[Token], mode: Mode) -> Result<Expr<'a>, Error> {
        // Elasticsearch has no positions for `match_only_text`, and looks in the source only for a phrase that is asked for.
        let has_positions = self.place.first().text().is_some_and(|field| field.has_positions() && field.is_scored());
        let mut clauses = Vec::new();
        while let Some(first) = tokens.first() {
            let mut reach = end(first);
            let within = tokens.iter().take_while(|token| {
                let is_within = token.position < reach;
                reach = reach.max(end(token));
                is_within
            });
            let stretch;
            (stretch, tokens) = tokens.split_at(within.count());
            let is_open = mode == Mode::WordsPrefix && tokens.is_empty();
            clauses.push(match &stacks(stretch)[..] {
                [stack] => self.word(stack, is_open)?,
                _ if self.reading.loose_synonyms || !has_positions => self.any_path(stretch, Mode::Words, 0)?,
                _ => self.any_path(stretch, if is_open { Mode::PhrasePrefix } else { Mode::Phrase }, 0)?,
            });
        }
        Ok(Expr::joined(Role::of_words(self.reading.needs_all), clauses))
    }

    fn any_path(&mut self, tokens: &[Token], mode: Mode, slop: u32) -> Result<Expr<'a>, Error> {
        let paths = self.paths(tokens)?.into_iter().map(|path| self.row(path, mode, true, slop));
        Ok(joined(Role::Should, paths.collect::<Result<_, _>>()?))
    }

    /// Where no token starts, as after a stop word, a path goes on with the next that does.
    fn paths<'t>(&mut self, tokens: &'t [Token]) -> Result<Vec<Vec<Stack<'t>>>, Error> {
        // Each has the position in the graph that it has reached, and its words with their positions in itself.
        let mut unfinished = vec![(tokens[0].position, Vec::<(u32, &str)>::new())];
        let mut paths = Vec::new();
        while let Some((reached, words)) = unfinished.pop() {
            let ahead = &tokens[tokens.partition_point(|token| token.position < reached)..];
            let Some(next) = ahead.first() else {
                self.binder.count_expansions(words.len())?;
                paths.push(words.into_iter().map(|(position, term)| Stack { position, terms: vec![term] }).collect());
                continue;
            };
            let position = words.last().map_or(0, |last| last.0 + 1) + (next.position - reached);
            for token in ahead[..ahead.partition_point(|token| token.position == next.position)].iter().rev() {
                unfinished.push((end(token), [&words[..], &[(position, token.term.as_str())]].concat()));
            }
        }
        Ok(paths)
    }

    /// One that `is_open` may be unfinished, unless it has synonyms.
    fn word(&mut self, stack: &Stack, is_open: bool) -> Result<Expr<'a>, Error> {
        match stack.terms[..] {
            [start] if is_open => self.reading.forgive(self.place.prefix(self.binder, start), Expr::Nothing),
            _ => self.terms(stack),
        }
    }

    fn terms(&mut self, stack: &Stack) -> Result<Expr<'a>, Error> {
        self.reading.forgive(self.place.terms(self.binder, self.reading, &stack.terms), Expr::Nothing)
    }

    fn phrase(&mut self, mut rows: Vec<Vec<Stack>>, mode: Mode, slop: u32) -> Result<Expr<'a>, Error> {
        for row in rows.iter_mut().filter(|_| self.reading.closes_gaps) {
            row.iter_mut().zip(0..).for_each(|(stack, position)| stack.position = position);
        }
        let completions = (mode == Mode::PhrasePrefix).then_some(self.reading.fuzzy.max_expansions);
        self.reading.forgive(self.place.phrase(self.binder, &rows, slop, completions), Expr::Nothing)
    }
}

fn tokens(analyzer: &Analyzer, text: &str) -> Result<Vec<Token>, Error> {
    Some(analyzer.tokens(text)?).filter(|tokens| tokens.len() <= MAX_CLAUSES).ok_or_else(too_many_clauses)
}

fn end(token: &Token) -> u32 {
    token.position + token.position_length.max(1)
}

fn stacks(tokens: &[Token]) -> Vec<Stack<'_>> {
    let stacks = tokens.chunk_by(|a, b| a.position == b.position).map(|tokens| Stack {
        position: tokens[0].position,
        terms: tokens.iter().map(|token| token.term.as_str()).collect(),
    });
    stacks.collect()
}

/// A lone clause stands for itself.
fn joined<'a>(role: Role, mut clauses: Vec<Expr<'a>>) -> Expr<'a> {
    if clauses.len() == 1 { clauses.remove(0) } else { Expr::joined(role, clauses) }
}
