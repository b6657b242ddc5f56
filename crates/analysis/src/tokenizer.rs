//! Tokenizers, which split a text into its first tokens.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use crate::Limits;
use crate::characters::{self, Class};
use crate::error::{Result, preview};
use crate::ngram::Grams;
use crate::options::{Options, unescape};
use crate::pattern::Pattern;
use crate::standard::{self, MAX_WORD};
use crate::token::{Stream, Token, WORD};

pub(crate) type Tokenizer = Arc<dyn Fn(&str, &mut Stream) -> Result<()> + Send + Sync>;

/// An address with a scheme or an `@`, or a host that starts with `www.` or has a common or a country's domain.
static ADDRESS: LazyLock<Pattern> = LazyLock::new(|| {
    let (host, path) = (r"[a-z0-9][a-z0-9-]*(?:\.[a-z0-9][a-z0-9-]*)", r"(?::\d+)?(?:[/?#][\w!#$%&'()*+,./:;=?@~-]*)?");
    let alternatives = [
        format!(r"(?:https?|ftp)://(?:[\w.%:-]+@)?{host}*{path}"),
        format!(r"[\w!#$%&'*+/=?^`{{|}}~-]+(?:\.[\w!#$%&'*+/=?^`{{|}}~-]+)*@{host}+"),
        format!(r"\b{host}*\.(?:com|org|net|edu|gov|mil|int|info|biz|dev|app|[a-z]{{2}})\b{path}"),
    ];
    Pattern::new(&alternatives.join("|"), "CASE_INSENSITIVE").expect("the pattern is valid")
});

pub(crate) fn new(kind: &str, options: &mut Options, limits: Limits) -> Result<Tokenizer> {
    let longest =
        |options: &mut Options| options.positive("max_token_length", MAX_WORD).map(|units| units.min(1 << 20));
    Ok(match kind {
        "standard" => {
            let longest = longest(options)?;
            Arc::new(move |text, out| words(text, 0..text.len(), longest, out))
        }
        "uax_url_email" => words_and_addresses(longest(options)?),
        "whitespace" => runs(|character| !characters::is_whitespace(character), longest(options)?),
        "letter" => runs(characters::is_letter, MAX_WORD),
        "lowercase" => lowercased(runs(characters::is_letter, MAX_WORD)),
        "char_group" => char_group(longest(options)?, options)?,
        "keyword" => {
            options.count("buffer_size", 0)?;
            Arc::new(|text, out| out.append(text, 0..text.len(), WORD))
        }
        "ngram" | "nGram" => grams(Grams::anywhere(options, limits)?, options)?,
        "edge_ngram" | "edgeNGram" => grams(Grams::at_start(options)?, options)?,
        "pattern" => pattern(options)?,
        "simple_pattern" | "simple_pattern_split" => {
            let pattern = Pattern::longest(&options.text_or("pattern", "")?);
            let pattern = pattern.map_err(|problem| options.invalid("pattern", problem))?;
            if kind == "simple_pattern" { group(pattern, 0) } else { between(pattern) }
        }
        "path_hierarchy" | "PathHierarchy" => path_hierarchy(options)?,
        _ => return Err(options.unknown_type(kind)),
    })
}

fn words(text: &str, stretch: Range<usize>, longest: usize, out: &mut Stream) -> Result<()> {
    let mut outcome = Ok(());
    let part = &text[stretch.clone()];
    standard::split_at_most(part, longest, |word| {
        if outcome.is_ok() {
            let term = &part[word.offsets.clone()];
            let offsets = stretch.start + word.offsets.start..stretch.start + word.offsets.end;
            outcome = out.append(term, offsets, standard::token_type(term));
        }
    });
    outcome
}

fn words_and_addresses(longest: usize) -> Tokenizer {
    Arc::new(move |text, out| {
        let mut at = 0;
        for found in ADDRESS.matches(text) {
            let found = found?;
            if found.len() <= longest {
                words(text, at..found.start, longest, out)?;
                at = found.end;
                let address = &text[found.clone()];
                let is_mail = address.contains('@') && !address.contains("://");
                out.append(address, found, if is_mail { "<EMAIL>" } else { "<URL>" })?;
            }
        }
        words(text, at..text.len(), longest, out)
    })
}

/// The runs of characters that `belongs` admits, cut when they reach `longest` UTF-16 units.
fn for_each_run(
    text: &str,
    belongs: impl Fn(char) -> bool,
    longest: usize,
    mut visit: impl FnMut(Range<usize>) -> Result<()>,
) -> Result<()> {
    let (mut start, mut units) = (0, 0);
    for (at, character) in text.char_indices() {
        let (inside, next) = (belongs(character), at + character.len_utf8());
        units += if inside { character.len_utf16() } else { 0 };
        if !inside || units >= longest {
            if units > 0 {
                visit(start..if inside { next } else { at })?;
            }
            (start, units) = (next, 0);
        }
    }
    if units > 0 { visit(start..text.len()) } else { Ok(()) }
}

fn runs(belongs: impl Fn(char) -> bool + Send + Sync + 'static, longest: usize) -> Tokenizer {
    Arc::new(move |text, out| for_each_run(text, &belongs, longest, |run| out.append(&text[run.clone()], run, WORD)))
}

fn lowercased(tokenizer: Tokenizer) -> Tokenizer {
    Arc::new(move |text, out| {
        tokenizer(text, out)?;
        out.tokens.iter_mut().for_each(|token| characters::lowercase(&mut token.term));
        Ok(())
    })
}

/// Characters, named by class or one by one.
#[derive(Default)]
struct Set {
    classes: Vec<Class>,
    listed: foldhash::HashSet<char>,
}

impl Set {
    fn contains(&self, character: char) -> bool {
        self.classes.iter().any(|class| class(character)) || self.listed.contains(&character)
    }
}

/// The distinct items of a list.
fn distinct(options: &mut Options, key: &'static str) -> Result<std::collections::BTreeSet<String>> {
    Ok(options.list(key)?.into_iter().flatten().collect())
}

fn char_group(longest: usize, options: &mut Options) -> Result<Tokenizer> {
    let mut separators = Set::default();
    for item in distinct(options, "tokenize_on_chars")? {
        let single = item.parse::<char>().ok().or_else(|| unescape(&item)?.parse().ok());
        match (single, characters::class(&item)) {
            (Some(character), _) => drop(separators.listed.insert(character)),
            (_, Some(class)) => separators.classes.push(class),
            _ => return Err(options.invalid("tokenize_on_chars", format_args!("cannot hold [{}]", preview(&item)))),
        }
    }
    Ok(runs(move |character| !separators.contains(character), longest))
}

fn grams(grams: Grams, options: &mut Options) -> Result<Tokenizer> {
    let (names, custom) = (distinct(options, "token_chars")?, options.text("custom_token_chars")?);
    let mut kept = Set::default();
    for name in &names {
        match (characters::class(name), &custom) {
            (Some(class), _) => kept.classes.push(class),
            (None, Some(custom)) if name == "custom" => kept.listed.extend(custom.chars()),
            _ => return Err(options.invalid("token_chars", format_args!("cannot hold [{}]", preview(name)))),
        }
    }
    let keeps_all = names.is_empty();
    Ok(Arc::new(move |text, out| {
        let belongs = |character| keeps_all || kept.contains(character);
        for_each_run(text, belongs, usize::MAX, |run| {
            let mut found = grams.of(&text[run.clone()]).map(|gram| run.start + gram.start..run.start + gram.end);
            found.try_for_each(|gram| out.append(&text[gram.clone()], gram, WORD))
        })
    }))
}

fn pattern(options: &mut Options) -> Result<Tokenizer> {
    let pattern = Pattern::read(options, Some(r"\W+"))?;
    match usize::try_from(options.parsed("group", -1_i32, "must be a whole number")?) {
        Err(_) => Ok(between(pattern)),
        Ok(number) if number < pattern.groups() => Ok(group(pattern, number)),
        Ok(_) => Err(options.invalid("group", "is not a group of the pattern")),
    }
}

fn append_unless_empty(text: &str, part: Range<usize>, out: &mut Stream) -> Result<()> {
    if part.is_empty() { Ok(()) } else { out.append(&text[part.clone()], part, WORD) }
}

fn between(pattern: Pattern) -> Tokenizer {
    Arc::new(move |text, out| {
        let mut at = 0;
        for found in pattern.matches(text) {
            let found = found?;
            append_unless_empty(text, std::mem::replace(&mut at, found.end)..found.start, out)?;
        }
        append_unless_empty(text, at..text.len(), out)
    })
}

fn group(pattern: Pattern, number: usize) -> Tokenizer {
    Arc::new(move |text, out| {
        pattern.captures(text).try_for_each(|captures| {
            append_unless_empty(text, captures?.get(number).map_or(0..0, |group| group.range()), out)
        })
    })
}

/// Every start of a path, or in reverse every end, all at one position.
fn path_hierarchy(options: &mut Options) -> Result<Tokenizer> {
    let delimiter = options.character("delimiter", '/')?;
    let replacement = options.character("replacement", delimiter)?.to_string();
    let (skip, reverse) = (options.count("skip", 0)?, options.flag("reverse", false)?);
    options.count("buffer_size", 0)?;
    Ok(Arc::new(move |text, out| {
        // A delimiter belongs to the part after it, or in reverse to the one before.
        let past = if reverse { delimiter.len_utf8() } else { 0 };
        let inner = text.match_indices(delimiter).map(|(at, _)| at + past);
        let mut cuts: Vec<_> = [0].into_iter().chain(inner).chain([text.len()]).collect();
        cuts.dedup();
        let kept = if reverse { &cuts[..cuts.len().saturating_sub(skip)] } else { &cuts[skip.min(cuts.len())..] };
        kept.windows(2).try_for_each(|pair| {
            let part = if reverse { pair[0]..kept[kept.len() - 1] } else { kept[0]..pair[1] };
            out.push(Token::new(text[part.clone()].replace(delimiter, &replacement), 0, part, WORD))
        })
    }))
}
