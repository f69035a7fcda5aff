//! Finds the skills that fit a task.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use skillrack_catalog::Record;
use skillrack_search::{MOST_SHOWN, best, count_worth_showing};

use crate::rack::{Placed, RankRequest, Scores, Skill};
use crate::state::{Conversation, View};
use crate::types::Caller;

/// One result of a search.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hit {
    /// The skill.
    pub skill: Skill,
    /// How well it fits. Higher is better.
    pub score: f32,
}

struct Ranking {
    hits: Vec<Hit>,
    /// The least score that is worth a suggestion.
    floor: f32,
}

pub(super) async fn search(
    conversation: &Conversation,
    caller: Caller,
    query: &str,
    limit: usize,
) -> Vec<Hit> {
    rank(conversation, caller, query, limit).await.hits
}

pub(super) async fn suggest(conversation: &Conversation, message: &str) -> Vec<Hit> {
    let Ranking { mut hits, floor } = rank(conversation, Caller::Model, message, MOST_SHOWN).await;
    hits.truncate(count_worth_showing(hits.iter().map(|hit| hit.score), floor));
    hits
}

async fn rank(conversation: &Conversation, caller: Caller, query: &str, limit: usize) -> Ranking {
    let core = conversation.core();
    let scores = core.search.scores(core, query).await;
    match rank_by_host(conversation, &scores, caller, query, limit).await {
        Some(ranking) => ranking,
        None => Ranking { hits: best_offered(conversation, &scores, caller, limit), floor: scores.floor },
    }
}

/// Returns nothing if the host has no ranker, or if it fails.
async fn rank_by_host(
    conversation: &Conversation,
    scores: &Scores,
    caller: Caller,
    query: &str,
    limit: usize,
) -> Option<Ranking> {
    let ranker = conversation.core().services.ranker.as_ref()?;
    let mut skills = conversation.view().skills(conversation);
    skills.retain(|skill| skill.is_offered_to(caller));
    let address = |record: &Arc<Record>| Arc::as_ptr(record).addr();
    let by_record: HashMap<_, _> = scores.records().map(address).zip(&scores.values).collect();
    let score_of = |skill: &Skill| by_record.get(&address(&skill.placed.record)).map_or(0.0, |score| **score);
    let built_in: Vec<_> = skills.iter().map(score_of).collect();
    let ranked = ranker.rank(RankRequest::new(query, &skills, limit).with_scores(&built_in)).await;
    let mut ranked = ranked
        .inspect_err(|cause| tracing::warn!(cause, "the ranker failed, so the built-in scores answer"))
        .ok()?;
    ranked.retain(|(_, score)| !score.is_nan());
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut seen = HashSet::default();
    ranked.retain(|(index, _)| seen.insert(*index));
    // The ranker's scale is not known, but the built-in scores tell a task from small talk.
    let is_a_task = built_in.iter().any(|score| *score >= scores.floor);
    let is_on_a_lower_scale = is_a_task && ranked.first().is_some_and(|(_, best)| *best < scores.floor);
    let floor = ranker.floor().unwrap_or(if is_on_a_lower_scale { f32::MIN } else { scores.floor });
    let hit = |(index, score): (usize, f32)| Some(Hit { skill: skills.get(index)?.clone(), score });
    let hits = ranked.into_iter().filter_map(hit).take(limit).collect();
    Some(Ranking { hits, floor })
}

/// Judging every match would cost more than ranking, so this takes the best and widens if too few are left.
fn best_offered(conversation: &Conversation, scores: &Scores, caller: Caller, limit: usize) -> Vec<Hit> {
    let view = conversation.view();
    let mut wanted = limit.saturating_mul(2);
    loop {
        let ranked = best(&scores.values, wanted);
        let hits: Vec<_> = view.judged(conversation, |judge| {
            let hit = |&(position, score): &(usize, f32)| {
                Some(Hit { skill: judge.skill(placed(&view, scores.record(position)?)?), score })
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
