//! Picks the best scores, and decides which are worth a model's attention when nobody asked for a search.

/// How many skills are shown beside one message.
pub const MOST_SHOWN: usize = 5;
/// About what a short message earns with two telling words from a skill's description.
pub const FLOOR_BY_WORDS: f32 = 0.7;
/// Any two texts are a little alike in meaning, so that sum needs a higher floor.
pub const FLOOR_WITH_MEANING: f32 = 1.2;
const SHARE_OF_BEST: f32 = 0.6;

/// Returns the positions and values of the `limit` highest scores above zero. Of equals, the first wins.
pub fn best(scores: &[f32], limit: usize) -> Vec<(usize, f32)> {
    let mut hits: Vec<_> = scores.iter().copied().enumerate().filter(|&(_, score)| score > 0.0).collect();
    let best_first = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if limit < hits.len() {
        hits.select_nth_unstable_by(limit, best_first);
        hits.truncate(limit);
    }
    hits.sort_unstable_by(best_first);
    hits
}

/// Counts how many of `scores`, which come best first, really match: each reaches `floor` and is near the best.
pub fn count_worth_showing(scores: impl IntoIterator<Item = f32>, floor: f32) -> usize {
    let mut scores = scores.into_iter().take(MOST_SHOWN).peekable();
    let floor = scores.peek().map_or(floor, |best| floor.max(best * SHARE_OF_BEST));
    scores.take_while(|&score| score >= floor).count()
}

/// The first few of `hits` that really match, as [`Index::search`](crate::Index::search) returned them.
pub fn worth_showing(hits: &[(u32, f32)]) -> &[(u32, f32)] {
    &hits[..count_worth_showing(hits.iter().map(|&(_, score)| score), FLOOR_BY_WORDS)]
}
