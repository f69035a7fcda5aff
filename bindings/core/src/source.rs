//! The sources that a host mounts: a library, skills given in code, or a source written in its language.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use skillrack::sdk::{self, Context, Description, Document, Entry, FileInfo, Listing, Problem, SkillSource};
use skillrack::{HostSkill, Mount, Start};
use tokio::runtime::Handle;

use crate::callbacks::Callbacks;
use crate::engine::Latch;
use crate::json::{Args, Bytes};
use crate::options::{sandbox, switch};
use crate::{Error, Result};

pub(crate) const STARTS: [(&str, Start); 3] =
    [("eager", Start::Eager), ("background", Start::Background), ("on_demand", Start::OnDemand)];
const DEFAULT_DEADLINE: Duration = Duration::from_secs(30);

/// By the name of each source that the host has written, the way to have it listed again.
pub(crate) type Contexts = Arc<Mutex<HashMap<String, Context>>>;

/// Reads a mount, which has one of `library`, `skills` and `custom`.
pub(crate) fn read_mount(args: &mut Args, callbacks: &Callbacks, contexts: &Contexts) -> Result<Mount> {
    let (name, deadline) = (args.optional::<String>("name")?, args.seconds("deadline")?);
    let own_name =
        || name.clone().ok_or_else(|| Error::invalid("a source that is no library needs a `name`"));
    let origin = (
        args.optional::<PathBuf>("library")?,
        args.optional::<Vec<Args>>("skills")?,
        args.or_default("custom")?,
    );
    let mut mount = match origin {
        (Some(file), None, false) => Mount::library(file),
        (None, Some(skills), false) => {
            let source = own_name()?;
            let skills = skills.into_iter().map(|skill| skill.read(|it| read_skill(it, &source, callbacks)));
            Mount::skills(&source, skills.collect::<Result<Vec<_>>>()?)
        }
        (None, None, true) => custom(own_name()?, deadline.unwrap_or(DEFAULT_DEADLINE), callbacks, contexts),
        _ => return Err(Error::invalid("a source needs exactly one of `library`, `skills` and `custom`")),
    };
    mount = name.into_iter().fold(mount, Mount::name);
    mount = deadline.into_iter().fold(mount, Mount::deadline);
    mount = args.optional::<Map<_, _>>("options")?.map(Value::Object).into_iter().fold(mount, Mount::options);
    mount = args.optional::<String>("sha256")?.into_iter().fold(mount, Mount::sha256);
    mount = args.optional("isolated")?.into_iter().fold(mount, Mount::isolated);
    mount = args.optional("memory_limit")?.into_iter().fold(mount, Mount::memory_limit);
    mount = sandbox(args)?.into_iter().fold(mount, Mount::sandbox);
    mount = args.optional("priority")?.into_iter().fold(mount, Mount::priority);
    mount = args.optional("trust")?.into_iter().fold(mount, Mount::trust);
    mount = args.optional::<String>("qualify_clashes")?.into_iter().fold(mount, Mount::qualify_clashes);
    mount = args.choice("start", &STARTS)?.into_iter().fold(mount, Mount::start);
    mount = switch(mount, args.or_default("required")?, Mount::required);
    mount = switch(mount, args.or_default("shared")?, Mount::shared);
    Ok(switch(mount, args.or_default("never_cut")?, Mount::never_cut))
}

fn read_skill(args: &mut Args, source: &str, callbacks: &Callbacks) -> Result<HostSkill> {
    let name: String = args.required("name")?;
    let skill = HostSkill::new(&name, args.required::<String>("text")?);
    let files: BTreeMap<String, Bytes> = args.or_default("files")?;
    let skill = files.into_iter().fold(skill, |skill, (path, contents)| skill.file(path, contents.0));
    if !args.or_default::<bool>("computed")? {
        return Ok(skill);
    }
    let (source, callbacks) = (source.to_owned(), callbacks.clone());
    Ok(skill.computed(move |call| {
        let request = json!({
            "source": source,
            "skill": name,
            "arguments": call.arguments,
            "caller": call.caller,
            "session": call.session_id,
            "attributes": call.attributes,
        });
        let callbacks = callbacks.clone();
        async move { callbacks.ask("skill.body", request, "a string").await }
    }))
}

fn custom(name: String, deadline: Duration, callbacks: &Callbacks, contexts: &Contexts) -> Mount {
    let (callbacks, contexts, runtime) = (callbacks.clone(), contexts.clone(), Handle::current());
    Mount::in_process(Description::new(&name, env!("CARGO_PKG_VERSION")), move |context| {
        contexts.lock().insert(name.clone(), context);
        Ok(CustomSource {
            name: name.clone(),
            deadline,
            callbacks: callbacks.clone(),
            runtime: runtime.clone(),
            closed: Latch::default(),
            last_files: Mutex::default(),
        })
    })
}

/// A source whose calls the host's language answers. A skill's key is the name that it was listed by.
struct CustomSource {
    name: String,
    deadline: Duration,
    callbacks: Callbacks,
    runtime: Handle,
    closed: Latch,
    /// Extracting a skill lists its files and then reads each, which should cost the host one call.
    last_files: Mutex<Option<(String, BTreeMap<String, Bytes>)>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EntryForm {
    name: String,
    text: Option<Bytes>,
}

impl CustomSource {
    fn ask<T>(&self, callback: &'static str, skill: Option<&str>, expected: &'static str) -> sdk::Result<T>
    where
        T: DeserializeOwned + Send + 'static,
    {
        let (callbacks, closed, deadline) = (self.callbacks.clone(), self.closed.clone(), self.deadline);
        let request = json!({ "source": self.name, "name": skill });
        let (sender, answer) = std::sync::mpsc::channel();
        // As a task it just ends if the engine stops, where a timer that this thread polled would panic.
        self.runtime.spawn(async move {
            tokio::select! {
                () = closed.wait() => {}
                () = tokio::time::sleep(deadline) => {}
                answer = callbacks.ask(callback, request, expected) => drop(sender.send(answer)),
            }
        });
        let silent = |_| sdk::Error::unavailable(format!("it gave no answer within {deadline:?}"));
        answer.recv().map_err(silent)?.map_err(sdk::Error::failed)
    }

    fn fetch_files(&self, key: &str) -> sdk::Result<BTreeMap<String, Bytes>> {
        self.ask("source.files", Some(key), "each file's contents by its path")
    }
}

impl SkillSource for CustomSource {
    fn list(&self, listing: &Listing<'_>) -> sdk::Result<()> {
        self.last_files.lock().take();
        let items: Vec<Value> = self.ask("source.list", None, "a list of skills")?;
        for (index, item) in items.into_iter().enumerate() {
            match serde_json::from_value(item) {
                Ok(EntryForm { name, text }) => {
                    let entry = Entry::new(&name, &name);
                    listing.add(text.into_iter().fold(entry, |entry, text| entry.with_text(text.0)));
                }
                Err(cause) => {
                    let message =
                        format!("item {index} of the list of `{}` is not a skill: {cause}", self.name);
                    listing.report(Problem::error("bad-entry", message));
                }
            }
        }
        Ok(())
    }

    fn get(&self, key: &str) -> sdk::Result<Document> {
        let text: Option<Bytes> = self.ask("source.get", Some(key), "a skill's text or nothing")?;
        Ok(Document::new(text.ok_or_else(|| sdk::Error::not_found(format!("there is no skill {key}")))?.0))
    }

    fn files(&self, key: &str) -> sdk::Result<Vec<FileInfo>> {
        let files = self.fetch_files(key)?;
        let describe = |(path, Bytes(bytes)): (&String, &Bytes)| {
            FileInfo::new(path, bytes.len() as u64).with_executable(bytes.starts_with(b"#!"))
        };
        let described = files.iter().map(describe).collect();
        *self.last_files.lock() = Some((key.to_owned(), files));
        Ok(described)
    }

    fn read_file(&self, key: &str, _revision: &str, path: &str) -> sdk::Result<Vec<u8>> {
        let kept = self.last_files.lock().as_mut().filter(|it| it.0 == key).and_then(|it| it.1.remove(path));
        let file = if kept.is_some() { kept } else { self.fetch_files(key)?.remove(path) };
        file.map(|it| it.0).ok_or_else(|| sdk::Error::not_found(format!("the skill has no file {path}")))
    }

    fn close(&self) {
        self.closed.set();
    }
}
