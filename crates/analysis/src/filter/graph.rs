//! `flatten_graph`: lays alternatives of several words over each other, since an index keeps no position lengths.

use foldhash::HashMap;

use crate::error::Result;
use crate::token::Stream;

/// Each position moves to the length of the longest path that leads to it.
pub(super) fn flatten(stream: &mut Stream) -> Result<()> {
    let mut moved = HashMap::<u32, u32>::default();
    // The furthest position that a token has ended at, before and after moving.
    let mut reached = (0, 0);
    for token in &stream.tokens {
        let start = *moved.entry(token.position).or_insert(reached.1 + token.position.saturating_sub(reached.0));
        let end = moved.entry(token.position + token.position_length).or_default();
        *end = (start + 1).max(*end);
        reached = reached.max((token.position + token.position_length, *end));
    }
    // Tokens that now start or end together get the narrowest of their offsets.
    let (mut starts, mut ends) = (HashMap::<u32, usize>::default(), HashMap::<u32, usize>::default());
    for token in &mut stream.tokens {
        let (start, end) = (moved[&token.position], moved[&(token.position + token.position_length)]);
        (token.position, token.position_length) = (start, end - start);
        starts.entry(start).and_modify(|at| *at = token.offsets.start.max(*at)).or_insert(token.offsets.start);
        ends.entry(end).and_modify(|at| *at = token.offsets.end.min(*at)).or_insert(token.offsets.end);
    }
    for token in &mut stream.tokens {
        let start = starts[&token.position];
        token.offsets = start..ends[&(token.position + token.position_length)].max(start);
    }
    stream.tokens.sort_by_key(|token| token.position);
    let last = stream.tokens.last().map_or(0, |token| token.position + 1);
    stream.positions = last.max(reached.1 + stream.positions.saturating_sub(reached.0));
    Ok(())
}
