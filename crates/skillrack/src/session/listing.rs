//! The list of skills that a model gets.

use std::time::Instant;

use skillrack_render::{ListEntry, ListOptions, list_favouring};

use super::search::{Hit, search};
use crate::rack::{Restriction, Skill, Snapshot};
use crate::settings::DEFAULT_BUDGET_FRACTION;
use crate::state::Conversation;
use crate::types::{AuditAction, Caller, Listing, ListingFormat};

const CHARACTERS_PER_TOKEN: f64 = 4.0;
/// How many skills may keep their descriptions for one message.
const MOST_FAVOURED: usize = 10;

/// How much room a listing has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget(Room);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Room {
    ContextTokens(u64),
    Width(usize),
}

impl Budget {
    /// 1% of a context window of this many tokens, at four characters a token. The setting
    /// `skillListingBudgetFraction` changes the share, and `SLASH_COMMAND_TOOL_CHAR_BUDGET` the result.
    pub fn for_context(tokens: u64) -> Self {
        Self(Room::ContextTokens(tokens))
    }

    /// Exactly this display width, in which a Chinese or Japanese character counts as two.
    pub fn width(width: usize) -> Self {
        Self(Room::Width(width))
    }
}

pub(super) fn listing(conversation: &Conversation, budget: Budget, format: ListingFormat) -> Listing {
    let began = Instant::now();
    audited(conversation, began, fit(conversation, &[], budget, format))
}

pub(super) async fn listing_for(
    conversation: &Conversation,
    message: &str,
    budget: Budget,
    format: ListingFormat,
) -> Listing {
    let began = Instant::now();
    let mut listing = fit(conversation, &[], budget, format);
    if !(listing.shortened.is_empty() && listing.omitted.is_empty()) {
        let favoured = search(conversation, Caller::Model, message, MOST_FAVOURED).await;
        listing = fit(conversation, &favoured, budget, format);
    }
    audited(conversation, began, listing)
}

fn fit(conversation: &Conversation, favoured: &[Hit], budget: Budget, format: ListingFormat) -> Listing {
    let view = conversation.view();
    let mut skills = view.skills(conversation);
    skills.retain(|skill| skill.is_offered_to(Caller::Model));
    let width = width_of(conversation, budget, &view.snapshot);
    let never_cut = |skill: &Skill| skill.layer().mounted.mount.policy.never_cut;
    let position = |hit: &Hit| skills.iter().position(|skill| skill.name() == hit.skill.name());
    let favoured: Vec<_> = favoured.iter().filter_map(position).collect();
    write(skills.iter(), &favoured, &view.snapshot, width, format, never_cut)
}

pub(super) fn listing_among(conversation: &Conversation, skills: &[Skill], budget: Budget) -> Listing {
    let (began, snapshot) = (Instant::now(), conversation.core().snapshot());
    let width = width_of(conversation, budget, &snapshot);
    let listing = write(skills.iter(), &[], &snapshot, width, ListingFormat::Lines, |_| false);
    audited(conversation, began, listing)
}

fn audited(conversation: &Conversation, began: Instant, listing: Listing) -> Listing {
    let skills = || listing.entries.iter().map(|entry| entry.name.clone()).collect();
    conversation.audit(began, None, || AuditAction::Listed { skills: skills() });
    listing
}

pub(super) fn listing_of(conversation: &Conversation, hits: &[Hit]) -> String {
    write(
        hits.iter().map(|hit| &hit.skill),
        &[],
        &conversation.core().snapshot(),
        usize::MAX,
        ListingFormat::Lines,
        |_| false,
    )
    .text
}

fn width_of(conversation: &Conversation, budget: Budget, snapshot: &Snapshot) -> usize {
    let tokens = match budget.0 {
        Room::Width(width) => return width,
        Room::ContextTokens(tokens) => tokens,
    };
    let given = snapshot.setup.variable(&conversation.core().places, "SLASH_COMMAND_TOOL_CHAR_BUDGET");
    let fraction = snapshot.setup.settings.budget_fraction.unwrap_or(DEFAULT_BUDGET_FRACTION);
    let given = given.and_then(|width| width.trim().parse().ok()).filter(|width| *width > 0);
    given.unwrap_or((tokens as f64 * CHARACTERS_PER_TOKEN * fraction).round() as usize)
}

fn write<'a>(
    skills: impl Iterator<Item = &'a Skill>,
    favoured: &[usize],
    snapshot: &Snapshot,
    budget: usize,
    format: ListingFormat,
    never_cut: fn(&Skill) -> bool,
) -> Listing {
    let noted: Vec<_> = skills.map(|skill| (skill, note(skill))).collect();
    let entries = noted.iter().map(|(skill, note)| ListEntry {
        name: skill.name(),
        alias: skill.alias(),
        description: &skill.header().description,
        when_to_use: skill.header().when_to_use.as_deref(),
        note: note.as_deref(),
        name_only: skill
            .restrictions
            .iter()
            .any(|restriction| matches!(restriction, Restriction::NameOnly(_))),
        never_cut: never_cut(skill),
    });
    let max_description =
        snapshot.setup.settings.max_description.unwrap_or(ListOptions::default().max_description);
    list_favouring(&entries.collect::<Vec<_>>(), favoured, &ListOptions { budget, max_description, format })
}

fn note(skill: &Skill) -> Option<String> {
    skill.layer().nested.as_ref().map(|folder| format!("for files under {folder}/"))
}
