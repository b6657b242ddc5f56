//! `synonym` and `synonym_graph`. At each token the longest phrase that has a rule wins.
//!
//! The words of the rules go through the analyzer up to this filter, so that they meet tokens in the same form.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Filter;
use crate::analyzer::Chain;
use crate::error::{Error, Result, preview};
use crate::options::Options;
use crate::token::{Stream, Token};

const SYNONYM: &str = "SYNONYM";

/// Between the words of a phrase.
const JOINT: char = '\0';

const MAX_PHRASE_WORDS: usize = 32;

/// A rule of n equivalent phrases makes n² pairs.
const MAX_PAIRS: usize = 1_000_000;

type Phrase = Arc<str>;

/// What a phrase stands for. One that only starts longer phrases has no alternatives and is not replaced.
#[derive(Default)]
struct Meaning {
    alternatives: Vec<Phrase>,
    keeps_original: bool,
}

#[derive(Default)]
struct Synonyms(HashMap<Phrase, Meaning>);

/// A word of an alternative, which waits for the token that it is to lie over.
struct Overlay<'a> {
    word: &'a str,
    /// If it is the whole alternative: the end offset of the match, and its length in positions.
    span: Option<(usize, u32)>,
}

/// The phrases on the left of a rule, and those on its right if it has an arrow.
type Rule = (Vec<String>, Option<Vec<String>>);

pub(super) fn read(as_graph: bool, options: &mut Options, before: &Chain) -> Result<Filter> {
    let lines = options.rules("synonyms")?;
    let rules = match options.text_or("format", "solr")?.to_ascii_lowercase().as_str() {
        "solr" => lines
            .iter()
            .flat_map(|entry| entry.lines())
            .filter(|line| !line.trim().is_empty() && !line.starts_with('#'))
            .map(solr)
            .collect(),
        "wordnet" => wordnet(&lines),
        _ => return Err(options.invalid("format", "must be solr or wordnet")),
    };
    // Older definitions have these. Elasticsearch too goes by the analyzer alone.
    options.get("ignore_case");
    options.get("tokenizer");
    let updateable = options.flag("updateable", false)?;
    let (expand, lenient) = (options.flag("expand", true)?, options.flag("lenient", updateable)?);
    let synonyms = rules.and_then(|rules| Synonyms::new(rules, expand, lenient, &before.for_rules()));
    let synonyms = synonyms.map_err(|error| options.invalid("synonyms", format_args!("is invalid: {error}")))?;
    let filter = Filter::whole(move |stream| if as_graph { synonyms.branch(stream) } else { synonyms.stack(stream) });
    Ok(Filter { shapes_rules: false, updateable, ..filter })
}

/// Reads `a, b` or `a, b => c, d`, in which a backslash escapes.
fn solr(line: &str) -> Result<Rule> {
    let (mut sides, mut phrases, mut phrase) = (Vec::new(), Vec::new(), String::new());
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => phrase.extend(characters.next()),
            ',' => phrases.push(std::mem::take(&mut phrase)),
            '=' if characters.next_if_eq(&'>').is_some() => {
                phrases.push(std::mem::take(&mut phrase));
                sides.push(std::mem::take(&mut phrases));
            }
            _ => phrase.push(character),
        }
    }
    phrases.push(phrase);
    match (sides.pop(), sides.is_empty()) {
        (None, _) => Ok((phrases, None)),
        (Some(left), true) => Ok((left, Some(phrases))),
        (Some(_), false) => Err(Error(format!("the rule [{}] has more than one arrow", preview(line)))),
    }
}

/// Reads lines such as `s(100000001,1,'woods',n,1,0).`, of which neighbours with one number are equivalent.
fn wordnet(lines: &[String]) -> Result<Vec<Rule>> {
    fn entry(line: &str) -> Option<(&str, String)> {
        let (set, rest) = line.split_once(',')?;
        Some((set, rest.split_once('\'')?.1.rsplit_once('\'')?.0.replace("''", "'")))
    }
    let malformed = |line| Error(format!("[{}] is not in WordNet's format", preview(line)));
    let entries: Vec<_> = lines.iter().map(|line| entry(line).ok_or_else(|| malformed(line))).collect::<Result<_>>()?;
    let sets = entries.chunk_by(|a, b| a.0 == b.0);
    Ok(sets.map(|set| (set.iter().map(|(_, phrase)| phrase.clone()).collect(), None)).collect())
}

fn analyzed(text: &str, chain: &Chain) -> Result<Phrase> {
    let mut stream = chain.run(text.trim())?;
    stream.tokens.dedup_by_key(|token| token.position);
    let problem = match stream.tokens.last() {
        None => "is completely eliminated by the analyzer".to_owned(),
        Some(last) if last.position as usize >= stream.tokens.len() => "loses a word to the analyzer".to_owned(),
        Some(_) if stream.tokens.len() > MAX_PHRASE_WORDS => format!("has more than {MAX_PHRASE_WORDS} words"),
        Some(_) => {
            let words: Vec<_> = stream.tokens.into_iter().map(|token| token.term).collect();
            return Ok(words.join(JOINT.encode_utf8(&mut [0; 4])).into());
        }
    };
    Err(Error(format!("the term [{}] {problem}", preview(text.trim()))))
}

impl Synonyms {
    fn new(rules: Vec<Rule>, expand: bool, lenient: bool, chain: &Chain) -> Result<Self> {
        let phrases = |texts: &[String]| -> Result<Vec<_>> {
            let all = texts.iter().filter(|text| !text.is_empty()).map(|text| analyzed(text, chain));
            all.filter(|phrase| !lenient || phrase.is_ok()).collect()
        };
        let (mut synonyms, mut seen, mut pairs) = (Self::default(), HashSet::default(), 0);
        for (left, right) in rules {
            let (left, equivalent) = (phrases(&left)?, right.is_none() && expand);
            let right = match right {
                Some(right) => phrases(&right)?,
                None => left.iter().take(if expand { usize::MAX } else { 1 }).cloned().collect(),
            };
            pairs += left.len() * right.len();
            if pairs > MAX_PAIRS {
                return Err(Error(format!("the rules make more than {MAX_PAIRS} pairs of phrases")));
            }
            for (n, from) in left.iter().enumerate() {
                for (_, to) in right.iter().enumerate().filter(|&(other, _)| !equivalent || other != n) {
                    let meaning = synonyms.entry(from);
                    meaning.keeps_original |= equivalent;
                    if seen.insert((from.clone(), to.clone())) {
                        meaning.alternatives.push(to.clone());
                    }
                }
            }
        }
        Ok(synonyms)
    }

    fn entry(&mut self, phrase: &Phrase) -> &mut Meaning {
        for (end, _) in phrase.match_indices(JOINT) {
            self.0.entry(phrase[..end].into()).or_default();
        }
        self.0.entry(phrase.clone()).or_default()
    }

    /// The longest start of `tokens` that has a rule.
    fn find<'t>(&self, tokens: &'t [Token]) -> Option<(&'t [Token], &Meaning)> {
        let mut meaning = self.0.get(tokens[0].term.as_str())?;
        let (mut phrase, mut longest) = (tokens[0].term.clone(), None);
        for words in 1.. {
            if !meaning.alternatives.is_empty() {
                longest = Some((&tokens[..words], meaning));
            }
            let Some(next) = tokens.get(words) else { break };
            phrase.push(JOINT);
            phrase += &next.term;
            let Some(longer) = self.0.get(phrase.as_str()) else { break };
            meaning = longer;
        }
        longest
    }

    /// Gives each alternative a path of its own, with new positions between its words.
    fn branch(&self, stream: &mut Stream) -> Result<()> {
        stream.regroup(|rest, start, out| {
            let Some((matched, meaning)) = self.find(rest) else {
                return out.push(Token { position: start, ..rest[0].clone() }).map(|()| 1);
            };
            let offsets = matched[0].offsets.start..matched[matched.len() - 1].offsets.end;
            let path = |phrase: &Phrase| -> Vec<_> {
                phrase.split(JOINT).map(|word| Token::new(word, 0, offsets.clone(), SYNONYM)).collect()
            };
            let original = meaning.keeps_original.then(|| matched.to_vec());
            let paths: Vec<_> = meaning.alternatives.iter().map(path).chain(original).collect();
            let end = start + 1 + paths.iter().map(|path| path.len() as u32 - 1).sum::<u32>();
            let (first_new, mut inner) = (out.tokens.len(), start);
            for path in paths {
                let (mut position, last) = (start, path.len() - 1);
                for (n, token) in path.into_iter().enumerate() {
                    inner += u32::from(n < last);
                    let next = if n < last { inner } else { end };
                    out.push(Token { position, position_length: next - position, ..token })?;
                    position = next;
                }
            }
            out.tokens[first_new..].sort_by_key(|token| token.position);
            Ok(matched.len())
        })
    }

    /// Lays the words of each alternative over the tokens from the match on, whatever those are.
    fn stack(&self, stream: &mut Stream) -> Result<()> {
        // One list for each of the tokens to come.
        let mut over = VecDeque::<Vec<Overlay>>::new();
        let (mut matched_left, mut keeps_original, mut last_offsets) = (0, true, 0..0);
        stream.regroup(|rest, position, out| {
            if matched_left == 0 {
                let found = self.find(rest);
                (matched_left, keeps_original) = found.map_or((1, true), |(all, it)| (all.len(), it.keeps_original));
                let alternatives = found.iter().flat_map(|(all, it)| it.alternatives.iter().map(move |to| (all, to)));
                for (matched, phrase) in alternatives {
                    let length = if keeps_original { matched.len() as u32 } else { 1 };
                    let span = (!phrase.contains(JOINT)).then(|| (matched[matched.len() - 1].offsets.end, length));
                    for (n, word) in phrase.split(JOINT).enumerate() {
                        over.resize_with(over.len().max(n + 1), Vec::new);
                        over[n].push(Overlay { word, span });
                    }
                }
            }
            matched_left -= 1;
            let token = &rest[0];
            if keeps_original {
                out.push(Token { position, ..token.clone() })?;
            }
            for Overlay { word, span } in over.pop_front().into_iter().flatten() {
                let (end, position_length) = span.unwrap_or((token.offsets.end, 1));
                out.push(Token { position_length, ..Token::new(word, position, token.offsets.start..end, SYNONYM) })?;
            }
            last_offsets = token.offsets.clone();
            Ok(1)
        })?;
        for words in over {
            let position = stream.tokens.last().map_or(0, |last| last.position + 1);
            for Overlay { word, .. } in words {
                stream.push(Token::new(word, position, last_offsets.clone(), SYNONYM))?;
            }
        }
        Ok(())
    }
}
