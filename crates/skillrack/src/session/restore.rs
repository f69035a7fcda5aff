//! Brings a saved session back on a rack.

use std::path::PathBuf;

use crate::invoke::{files, load};
use crate::rack::Rack;
use crate::state::{Callbacks, Conversation, Options, Saved, SkillFolder, SkillId, Touched, touch};
use crate::types::{Error, ErrorKind, Result};

/// Stands for extracted files that are gone for good. Nobody can create it, as they could the old path.
const NO_FOLDER: &str = if cfg!(windows) { r"NUL\gone" } else { "/dev/null/gone" };

/// `today` and `callbacks` are what the host has chosen in this process.
pub(super) async fn restore(
    rack: Rack,
    today: Options,
    callbacks: Callbacks,
    text: &str,
) -> Result<Conversation> {
    let Saved { options, filters, sandbox, state, touched, woken, .. } = Saved::read(text)?;
    let refusal =
        |cause: &str| Error::new(ErrorKind::InvalidInput, format!("cannot restore the session: {cause}"));
    if !today.id.is_empty() && today.id != options.id {
        return Err(refusal("it has another id than the one asked for"));
    }
    if callbacks.filters.len() < filters {
        return Err(refusal("it had a filter").with_hint("give the builder its filters again".to_owned()));
    }
    if rack.0.places.sandbox.as_ref().map(|today| today.scope) < sandbox {
        return Err(
            refusal("it ran in a stricter sandbox").with_hint("give the rack its sandbox again".to_owned())
        );
    }
    let awake = Touched::with_woken(&rack.0, woken);
    let conversation = Conversation::new(rack, options.updated_by(today), callbacks, state, awake);
    touch(&conversation, touched.into_iter().map(PathBuf::from).collect()).await;

    let extracted = |state: &crate::state::State| {
        state.skills.iter().filter(|skill| skill.folder.is_extracted).map(|skill| skill.id.clone()).collect()
    };
    let extracted: Vec<_> = extracted(&conversation.state.lock());
    for id in extracted {
        let folder = extract_again(&conversation, &id).await;
        let gone = || SkillFolder { path: Some(NO_FOLDER.into()), is_extracted: true, lease: None };
        conversation.state.lock().move_files(&id.name, folder.unwrap_or_else(gone));
    }
    Ok(conversation)
}

/// Its hooks then run today's files, as those of a skill on disk do.
async fn extract_again(conversation: &Conversation, id: &SkillId) -> Option<SkillFolder> {
    let view = conversation.view();
    let is_same =
        |it: &&crate::rack::Placed| it.layer.mounted.name == id.mount && it.record.entry.key == id.key;
    let placed = view.get(&id.name).filter(is_same).or_else(|| view.placed().find(is_same));
    let skill = view.skills_of(conversation, placed.into_iter()).pop()?;
    let document = load::read(&skill).await.ok()?;
    files::folder(conversation, &skill, &document).await.ok().filter(|folder| folder.is_extracted)
}
