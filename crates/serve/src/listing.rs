//! The list of skills in the `Skill` tool's description, fitted to what a client passes on to its model.

use std::sync::Arc;

use skillrack::{Budget, Caller, Session, Skill};

use crate::agents::Agent;
use crate::served_skills::{ServedSkills, Transport};

/// Claude Code cuts a description at 4,096 characters. This leaves room for the words before the listing.
const WIDTH_THAT_IS_KEPT: usize = 3_700;
/// The context whose default budget is that width. Unlike a width, it follows the user's settings.
const SMALL_CONTEXT_TOKENS: u64 = 92_500;
/// A server does not know its client's model, so it assumes a common size.
const COMMON_CONTEXT_TOKENS: u64 = 200_000;
const BUNDLED_SOURCE: &str = "bundled";

/// Leaves out what an agent on this machine reads from disk by itself.
pub(crate) async fn for_client(served: &Arc<ServedSkills>, agent: Option<Agent>) -> String {
    let Some(agent) = agent else { return served.table().listing.clone() };
    let owned = served.clone();
    let listing = tokio::task::spawn_blocking(move || {
        let mut skills = owned.reader.skills();
        if owned.transport == Transport::Stream {
            let on_disk = agent.skills_on_disk(&owned.options.rack);
            skills.retain(|skill| !on_disk.contains(skill));
        }
        fit(&owned.reader, &skills, owned.options.budget, Some(agent))
    });
    listing.await.unwrap_or_else(|_| served.table().listing.clone())
}

/// Lists those of `skills` that the model may have. Bundled ones get the room that the others leave.
pub(crate) fn fit(
    session: &Session,
    skills: &[Skill],
    budget: Option<Budget>,
    agent: Option<Agent>,
) -> String {
    let offered = skills.iter().filter(|skill| skill.is_offered_to(Caller::Model)).cloned();
    let (bundled, own): (Vec<_>, Vec<_>) = offered.partition(|skill| skill.source() == BUNDLED_SOURCE);
    let keeps_all = agent.is_some_and(Agent::keeps_whole_descriptions);
    let tokens = if keeps_all { COMMON_CONTEXT_TOKENS } else { SMALL_CONTEXT_TOKENS };
    let mut first = session.listing_among(&own, budget.unwrap_or(Budget::for_context(tokens)));
    if agent == Some(Agent::ClaudeCode) && first.budget > WIDTH_THAT_IS_KEPT {
        first = session.listing_among(&own, Budget::width(WIDTH_THAT_IS_KEPT));
    }
    if !first.omitted.is_empty() {
        return first.text;
    }
    let rest = session.listing_among(&bundled, Budget::width(first.budget.saturating_sub(first.used + 1)));
    format!("{}\n{}", first.text, rest.text).trim_matches('\n').to_owned()
}
