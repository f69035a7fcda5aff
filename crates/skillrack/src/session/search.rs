//! Finds the skills that fit a task.

use std::collections::HashSet;
use std::sync::Arc;

use skillrack_catalog::Record;
use skillrack_search::worth_showing;

use crate::rack::{Placed, RankRequest, Skill};
use crate::state::{Conversation, View};
use crate::types::Caller;

const MAX_SUGGESTIONS: usize = 5;

/// One result of a search.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hit {
    /// The skill.
    pub skill: Skill,
    /// How well it fits. Higher is better.
    pub score: f32,
}

pub(super) async fn search(
    conversation: &Conversation,
    caller: Caller,
    query: &str,
    limit: usize,
) -> Vec<Hit> {
    match rank_by_host(conversation, caller, query, limit).await {
        Some(hits) => hits,
        None => rank_by_index(conversation, caller, query, limit).await,
    }
}

pub(super) async fn suggest(conversation: &Conversation, message: &str) -> Vec<Hit> {
    if let Some(hits) = rank_by_host(conversation, Caller::Model, message, MAX_SUGGESTIONS).await {
        return hits;
    }
    let mut hits = rank_by_index(conversation, Caller::Model, message, MAX_SUGGESTIONS).await;
    let scores: Vec<_> = (0..).zip(hits.iter().map(|hit| hit.score)).collect();
    hits.truncate(worth_showing(&scores).len());
    hits
}

/// Returns nothing if the host has no ranker, or if it fails.
async fn rank_by_host(
    conversation: &Conversation,
    caller: Caller,
    query: &str,
    limit: usize,
) -> Option<Vec<Hit>> {
    let ranker = conversation.core().services.ranker.as_ref()?;
    let mut skills = conversation.view().skills(conversation);
    skills.retain(|skill| skill.is_offered_to(caller));
    let ranked = ranker.rank(RankRequest::new(query, &skills, limit)).await;
    let mut ranked = ranked
        .inspect_err(|cause| tracing::warn!(cause, "the ranker failed, so the built-in index answers"))
        .ok()?;
    ranked.retain(|(_, score)| !score.is_nan());
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut seen = HashSet::new();
    ranked.retain(|(index, _)| seen.insert(*index));
    let hit = |(index, score): (usize, f32)| Some(Hit { skill: skills.get(index)?.clone(), score });
    Some(ranked.into_iter().filter_map(hit).take(limit).collect())
}

/// Judging every match would cost more than ranking, so this takes the best and widens if too few are left.
async fn rank_by_index(conversation: &Conversation, caller: Caller, query: &str, limit: usize) -> Vec<Hit> {
    let index = conversation.core().search_index().await;
    let view = conversation.view();
    let mut wanted = limit.saturating_mul(2);
    loop {
        let ranked = index.index.search(query, wanted, &|_| true);
        let hits: Vec<_> = view.judged(conversation, |judge| {
            let hit = |(id, score): &(u32, f32)| {
                Some(Hit { skill: judge.skill(placed(&view, index.records.get(id)?)?), score: *score })
            };
            ranked.iter().filter_map(hit).filter(|hit| hit.skill.is_offered_to(caller)).take(limit).collect()
        });
        if hits.len() == limit || ranked.len() < wanted {
            return hits;
        }
        wanted = wanted.saturating_mul(8);
    }
}

/// Returns the record's place, if it has won its name or a qualified one.
fn placed<'a>(view: &'a View, record: &Arc<Record>) -> Option<&'a Placed> {
    let named = |name: &str| view.get(name).filter(|placed| Arc::ptr_eq(&placed.record, record));
    named(&record.name).or_else(|| {
        let nested = view.overlay.skills().iter().find(|placed| Arc::ptr_eq(&placed.record, record));
        let mut qualifiers =
            view.snapshot.layers.iter().filter_map(|layer| layer.placement.qualifier.as_ref());
        nested.or_else(|| qualifiers.find_map(|qualifier| named(&format!("{qualifier}:{}", record.name))))
    })
}
