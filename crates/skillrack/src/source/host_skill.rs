//! Skills that a host defines in code.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use skillrack_sdk::{Document, Entry, Error, FileInfo, Listing, Result, SkillSource};

use crate::types::{Attributes, BoxFuture, Caller};

type Enabled = dyn Fn(&Attributes) -> bool + Send + Sync;
type Compute = dyn Fn(BodyRequest) -> BoxFuture<'static, Result<String, String>> + Send + Sync;

/// The call for which a [computed](HostSkill::computed) body is wanted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BodyRequest {
    /// The arguments, as one text.
    pub arguments: String,
    /// Who invoked the skill.
    pub caller: Caller,
    /// The [id](crate::Session::id) of the session.
    pub session_id: String,
    /// What the session knows about its user.
    pub attributes: Attributes,
}

/// A skill defined in code, for [`Mount::skills`](crate::Mount::skills).
///
/// ```
/// use skillrack::{HostSkill, Mount};
///
/// let style = HostSkill::new("style", "---\ndescription: House style.\n---\nRead ${CLAUDE_SKILL_DIR}/rules.md")
///     .file("rules.md", "Short sentences.");
/// let queue = HostSkill::new("queue", "---\ndescription: Show a queue's depth.\n---\n")
///     .enabled(|attributes| attributes.contains_key("on_call"))
///     .computed(|request| async move { Ok(format!("The queue {} is empty.", request.arguments)) });
/// let mount = Mount::skills("my-app", [style, queue]);
/// ```
#[derive(Clone)]
#[must_use]
pub struct HostSkill {
    pub(crate) name: String,
    text: String,
    files: Vec<(FileInfo, Arc<[u8]>)>,
    pub(crate) enabled: Option<Arc<Enabled>>,
    pub(crate) compute: Option<Arc<Compute>>,
}

impl HostSkill {
    /// Defines a skill by the text of its `SKILL.md`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), files: Vec::new(), enabled: None, compute: None }
    }

    /// Adds a file, which is extracted on the first invocation. One that starts with `#!` is executable.
    pub fn file(mut self, path: impl Into<String>, contents: impl Into<Vec<u8>>) -> Self {
        let contents = contents.into();
        let info = FileInfo::new(path, contents.len() as u64).with_executable(contents.starts_with(b"#!"));
        self.files.push((info, contents.into()));
        self
    }

    /// Offers the skill only to sessions whose attributes pass. It is asked often, so keep it cheap.
    pub fn enabled(mut self, predicate: impl Fn(&Attributes) -> bool + Send + Sync + 'static) -> Self {
        self.enabled = Some(Arc::new(predicate));
        self
    }

    /// Computes the body on each call. The result is used as it is: it is never searched for shell,
    /// placeholders or variables.
    pub fn computed<F>(mut self, body: impl Fn(BodyRequest) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, String>> + Send + 'static,
    {
        self.compute = Some(Arc::new(move |request| Box::pin(body(request))));
        self
    }
}

impl fmt::Debug for HostSkill {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("HostSkill").field("name", &self.name).finish_non_exhaustive()
    }
}

/// Serves [`HostSkill`]s, each under its name as the key.
pub(super) struct HostSource(pub(super) Arc<HashMap<String, HostSkill>>);

impl HostSource {
    fn skill(&self, key: &str) -> Result<&HostSkill> {
        self.0.get(key).ok_or_else(|| Error::not_found(format!("there is no skill {key}")))
    }
}

impl SkillSource for HostSource {
    fn list(&self, listing: &Listing<'_>) -> Result<()> {
        listing.add_all(
            self.0.iter().map(|(name, skill)| Entry::new(name, name).with_text(&*skill.text)).collect(),
        );
        Ok(())
    }

    fn get(&self, key: &str) -> Result<Document> {
        Ok(Document::new(&*self.skill(key)?.text))
    }

    fn files(&self, key: &str) -> Result<Vec<FileInfo>> {
        Ok(self.skill(key)?.files.iter().map(|(info, _)| info.clone()).collect())
    }

    fn read_file(&self, key: &str, _revision: &str, path: &str) -> Result<Vec<u8>> {
        let file = self.skill(key)?.files.iter().find(|(info, _)| info.path == path);
        file.map(|(_, bytes)| bytes.to_vec())
            .ok_or_else(|| Error::not_found(format!("the skill has no file {path}")))
    }
}
