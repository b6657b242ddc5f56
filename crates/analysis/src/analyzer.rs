//! An analyzer: character filters, a tokenizer and token filters, one after the other.

use std::fmt;
use std::sync::{Arc, LazyLock};

use crate::catalog::Analyzers;
use crate::char_filter::{CharFilter, Edited};
use crate::error::{Error, Result};
use crate::filter::{self, Filter, Shingles};
use crate::token::{Stream, Token};
use crate::tokenizer::Tokenizer;

/// The longest start of a shingle that `search_as_you_type` indexes, in characters.
const MAX_PREFIX: usize = 20;

/// Cheap to clone. Two are equal if they have one name, which within an index means that they are the same.
#[derive(Clone)]
pub struct Analyzer(pub(crate) Arc<Chain>);

/// Each part comes with its name.
#[derive(Clone)]
pub(crate) struct Chain {
    pub(crate) name: String,
    pub(crate) char_filters: Vec<(String, CharFilter)>,
    pub(crate) tokenizer: (String, Tokenizer),
    pub(crate) filters: Vec<(String, Filter)>,
    pub(crate) position_increment_gap: Option<u32>,
    pub(crate) is_standard: bool,
    pub(crate) is_custom: bool,
}

/// What each part of an analyzer made of a text, by the part's name.
#[derive(Default)]
pub struct Stages {
    pub texts: Vec<(String, String)>,
    /// From the tokenizer on.
    pub streams: Vec<(String, Stream)>,
}

impl Analyzer {
    pub fn standard() -> &'static Self {
        static STANDARD: LazyLock<Analyzer> = LazyLock::new(|| Analyzer::built_in("standard"));
        &STANDARD
    }

    /// Gives the whole text as one token.
    pub fn keyword() -> &'static Self {
        static KEYWORD: LazyLock<Analyzer> = LazyLock::new(|| Analyzer::built_in("keyword"));
        &KEYWORD
    }

    fn built_in(name: &str) -> Self {
        Analyzers::default().analyzer(name).expect("it is built in")
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether [`standard::split`](crate::standard::split) gives its tokens, in lower case.
    #[inline]
    pub fn is_standard(&self) -> bool {
        self.0.is_standard
    }

    /// Whether a user put it together from parts.
    pub fn is_custom(&self) -> bool {
        self.0.is_custom
    }

    /// Whether its synonyms can be reloaded, so that an index cannot be built with it.
    pub fn is_updateable(&self) -> bool {
        self.0.filters.iter().any(|(_, filter)| filter.updateable)
    }

    /// Whether a query should heed position lengths. Shingles and bigrams beside their unigrams make too many paths.
    pub fn is_graph(&self) -> bool {
        !self.0.filters.iter().any(|(_, filter)| filter.tangles)
    }

    /// The positions between two values, if its definition says so.
    pub fn position_increment_gap(&self) -> Option<u32> {
        self.0.position_increment_gap
    }

    pub fn tokens(&self, text: &str) -> Result<Vec<Token>> {
        Ok(self.stream(text)?.tokens)
    }

    pub fn stream(&self, text: &str) -> Result<Stream> {
        self.0.run(text)
    }

    /// `text` as one term, after only the filters that work character by character.
    pub fn normalize(&self, text: &str) -> Result<String> {
        let mut term = text.to_owned();
        for (_, filter) in self.0.char_filters.iter().filter(|(_, filter)| filter.normalizes) {
            term = filter.apply(&term)?.text;
        }
        self.0
            .filters
            .iter()
            .filter_map(|(_, filter)| filter.normalize.as_ref())
            .try_for_each(|each| each(&mut term))?;
        Ok(term)
    }

    /// Fails as soon as a part makes more than `limit` tokens.
    pub fn stages(&self, text: &str, limit: usize) -> Result<Stages> {
        let edits = self.0.edits(text)?;
        let names = self.0.char_filters.iter().map(|(name, _)| name.clone());
        let texts = names.zip(edits.iter().map(|edit| edit.text.clone())).collect();
        let mut streams = Vec::new();
        self.0.split(text, &edits, |name, stream| {
            if stream.tokens.len() > limit {
                return Err(Error(format!("[{name}] makes too many tokens: see [index.analyze.max_token_count]")));
            }
            streams.push((name.to_owned(), stream.clone()));
            Ok(())
        })?;
        streams.iter_mut().for_each(|(_, stream)| align(stream, text));
        Ok(Stages { texts, streams })
    }

    /// This normalizer, for each stretch between spaces by itself.
    pub fn by_word(&self) -> Self {
        let tokenizer = Self::built_in("whitespace").0.tokenizer.clone();
        Self(Arc::new(Chain { name: format!("{}.whitespace", self.name()), tokenizer, ..(*self.0).clone() }))
    }

    /// This analyzer, giving each run of `size` tokens as one.
    pub fn with_shingles(&self, size: usize) -> Self {
        self.extended(format!("_{size}gram"), [Shingles::fixed(size, false)])
    }

    /// This analyzer, giving every start of each run of `size` tokens, and of the shorter runs at the end.
    pub fn with_prefixes(&self, size: usize) -> Self {
        self.extended("_index_prefix".to_owned(), [Shingles::fixed(size, true), filter::prefixes(MAX_PREFIX)])
    }

    fn extended(&self, name: String, filters: impl IntoIterator<Item = Filter>) -> Self {
        let mut chain = Chain { name: format!("{}.{name}", self.name()), is_standard: false, ..(*self.0).clone() };
        chain.filters.extend(filters.into_iter().map(|filter| (name.clone(), filter)));
        Self(Arc::new(chain))
    }
}

impl Chain {
    pub(crate) fn run(&self, text: &str) -> Result<Stream> {
        let mut stream = self.split(text, &self.edits(text)?, |_, _| Ok(()))?;
        align(&mut stream, text);
        Ok(stream)
    }

    /// What the rules of a filter of synonyms go through, if it comes next.
    pub(crate) fn for_rules(&self) -> Self {
        let mut chain = self.clone();
        chain.filters.retain(|(_, filter)| filter.shapes_rules);
        chain
    }

    /// The first of its filters that does not work character by character.
    pub(crate) fn unfit_for_normalizer(&self) -> Option<&str> {
        let char_filters = self.char_filters.iter().filter(|(_, filter)| !filter.normalizes).map(|(name, _)| name);
        let filters = self.filters.iter().filter(|(_, filter)| filter.normalize.is_none()).map(|(name, _)| name);
        char_filters.chain(filters).next().map(String::as_str)
    }

    fn edits(&self, text: &str) -> Result<Vec<Edited>> {
        let mut edits = Vec::<Edited>::new();
        for (_, filter) in &self.char_filters {
            edits.push(filter.apply(edits.last().map_or(text, |edit| &edit.text))?);
        }
        Ok(edits)
    }

    fn split(
        &self,
        text: &str,
        edits: &[Edited],
        mut observe: impl FnMut(&str, &Stream) -> Result<()>,
    ) -> Result<Stream> {
        let mut stream = Stream::of(text);
        (self.tokenizer.1)(edits.last().map_or(text, |edit| &edit.text), &mut stream)?;
        for edit in edits.iter().rev() {
            for Token { offsets, .. } in &mut stream.tokens {
                *offsets = edit.origin(offsets.start)..edit.origin(offsets.end);
            }
        }
        observe(&self.tokenizer.0, &stream)?;
        for (name, filter) in &self.filters {
            (filter.apply)(&mut stream)?;
            observe(name, &stream)?;
        }
        Ok(stream)
    }
}

/// Makes every token's offsets fit to slice `text` with. Those within a replacement are only estimates.
fn align(stream: &mut Stream, text: &str) {
    for Token { offsets, .. } in &mut stream.tokens {
        let start = text.floor_char_boundary(offsets.start);
        *offsets = start..text.floor_char_boundary(offsets.end).max(start);
    }
}

impl PartialEq for Analyzer {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Analyzer {}

impl fmt::Debug for Analyzer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
