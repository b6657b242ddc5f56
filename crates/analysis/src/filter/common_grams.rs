//! `common_grams`: joins each common word with its neighbours, so that phrases which hold one are quick to find.

use super::select::word_list;
use super::{Filter, Words};
use crate::error::Result;
use crate::options::Options;
use crate::token::Token;

const GRAM: &str = "gram";

pub(super) fn read(options: &mut Options) -> Result<Filter> {
    let common = Words::new(word_list(options, "common_words", None)?, options.flag("ignore_case", false)?);
    let for_queries = options.flag("query_mode", false)?;
    let filter = Filter::whole(move |stream| {
        let mut followers = stream.tokens.clone().into_iter().skip(1);
        stream.replace_each(|token, out| {
            let next = followers.next();
            let gram = next.as_ref().filter(|next| common.contains(&token.term) || common.contains(&next.term));
            match gram.map(|next| join(&token, next)) {
                Some(gram) if for_queries => out.push(gram),
                Some(gram) => out.push(token).and_then(|()| out.push(Token { position_length: 2, ..gram })),
                // The gram before it holds the last word already.
                None if for_queries && next.is_none() && out.tokens.last().is_some_and(|it| it.kind == GRAM) => Ok(()),
                None => out.push(token),
            }
        })
    });
    Ok(Filter { shapes_rules: false, ..filter })
}

fn join(first: &Token, second: &Token) -> Token {
    let term = format!("{}_{}", first.term, second.term);
    Token::new(term, first.position, first.offsets.start..second.offsets.end, GRAM)
}
