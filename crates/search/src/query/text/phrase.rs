//! The query for a phrase in one field, whose last word may be unfinished.

use std::collections::BTreeSet;

use mapping::Field;

use crate::Error;
use crate::query::MAX_CLAUSES;
use crate::query::binder::Binder;
use crate::query::expr::{Expr, Role, Row};
use crate::query::run::Pattern;

/// The longest prefix that `search_as_you_type` indexes, in characters.
const MAX_INDEXED_PREFIX: usize = 20;

pub(super) fn finished<'a>(binder: &Binder<'a>, field: &'a Field, mut rows: Vec<Row>, slop: u32) -> Expr<'a> {
    match shingled(binder, field, &rows, slop) {
        Some((shingles, mut row)) if row.len() == 1 => Expr::Term(shingles, row.remove(0).1.remove(0), None),
        Some((shingles, row)) => Expr::Phrase(shingles, vec![row], 0),
        None if is_one_word(&rows) => any_term(field, rows[0].remove(0).1),
        None => Expr::Phrase(field, rows, slop),
    }
}

fn is_one_word(rows: &[Row]) -> bool {
    matches!(rows, [row] if row.len() == 1)
}

fn any_term(field: &Field, terms: Vec<Vec<u8>>) -> Expr<'_> {
    Expr::joined(Role::Should, terms.into_iter().map(|term| Expr::Term(field, term, None)))
}

/// The last word of each row stands for `most` of the terms that start with it. Where Elasticsearch would use an index
/// of prefixes, it stands for as many as may be, and for all if it is the only word.
pub(super) fn unfinished<'a>(
    binder: &mut Binder<'a>,
    field: &'a Field,
    rows: Vec<Row>,
    slop: u32,
    most: usize,
) -> Result<Expr<'a>, Error> {
    let (field, mut rows) =
        shingled(binder, field, &rows, slop).map_or((field, rows), |(field, row)| (field, vec![row]));
    if let Some(term) = indexed_prefix(binder, field, &rows).filter(|_| slop == 0) {
        return Ok(term);
    }
    let unfinished = Expr::Phrase(field, rows.clone(), slop);
    let shown = format!("{unfinished}*");
    let is_word = is_one_word(&rows);
    let takes_all = !field.is_scored() || slop == 0 && field.indexes_prefixes() && !(is_word && has_shingles(field));
    if is_word && takes_all {
        let prefixes = rows[0][0].1.iter().map(|start| Expr::Pattern(field, Pattern::prefix(start), shown.clone()));
        return Ok(Expr::Best(prefixes.collect(), 0.0));
    }
    for (_, last) in rows.iter_mut().filter_map(|row| row.last_mut()) {
        *last = complete(binder, field, last, if takes_all { MAX_CLAUSES } else { most.min(MAX_CLAUSES) })?;
    }
    let terms = match is_word {
        true => any_term(field, rows[0].remove(0).1),
        false => Expr::Phrase(field, rows, slop),
    };
    Ok(binder.expanded(terms, unfinished, shown))
}

/// A `search_as_you_type` field has an exact phrase in fewer and rarer terms among its longest shingles that fit.
fn shingled<'a>(binder: &Binder<'a>, field: &Field, rows: &[Row], slop: u32) -> Option<(&'a Field, Row)> {
    let [row] = rows else { return None };
    let is_plain = row.iter().zip(row[0].0..).all(|((position, terms), next)| *position == next && terms.len() == 1);
    if slop > 0 || !has_shingles(field) || !is_plain {
        return None;
    }
    let of_size = |size| Some((size, binder.shard.mapping.field(&format!("{}._{size}gram", field.name))?));
    let (size, shingles) = (2..=row.len()).map_while(of_size).last()?;
    let shingle =
        |words: &[(u32, Vec<Vec<u8>>)]| Vec::from_iter(words.iter().map(|(_, terms)| &terms[0][..])).join(&b' ');
    Some((shingles, row.windows(size).map(|words| (words[0].0, vec![shingle(words)])).collect()))
}

/// The start of one shingle is a term of its own in a sibling of the shingles' field.
fn indexed_prefix<'a>(binder: &Binder<'a>, shingles: &Field, rows: &[Row]) -> Option<Expr<'a>> {
    let (parent, _) = shingles.name.rsplit_once('.').filter(|_| shingles.is_implied())?;
    let prefixes = binder.shard.mapping.field(&format!("{parent}._index_prefix"))?;
    let [row] = rows else { return None };
    let [(_, starts)] = &row[..] else { return None };
    let is_indexed = |start: &Vec<u8>| String::from_utf8_lossy(start).chars().count() <= MAX_INDEXED_PREFIX;
    starts.iter().all(is_indexed).then(|| Expr::Summed(vec![(prefixes, 1.0)], starts.clone()))
}

fn has_shingles(field: &Field) -> bool {
    field.type_name() == "search_as_you_type" && !field.is_implied()
}

/// The first `most` terms that start with one of `starts`. As in Elasticsearch, where those end with one synonym, the
/// next adds one more.
fn complete(binder: &mut Binder, field: &Field, starts: &[Vec<u8>], most: usize) -> Result<Vec<Vec<u8>>, Error> {
    let mut terms = BTreeSet::new();
    for start in starts {
        let found = Pattern::prefix(start).expand(&binder.shard, field, most);
        binder.count_expansions(found.len())?;
        for expansion in found {
            terms.insert(expansion.term);
            if terms.len() >= most {
                break;
            }
        }
        if terms.len() > most {
            break;
        }
    }
    Ok(terms.into_iter().collect())
}
