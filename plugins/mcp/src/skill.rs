//! One skill, as its server describes it.

use rmcp::model::{self, SKILL_MD, SkillResources, sha256_digest};
use serde_json::{Map, Value};
use skillrack_sdk::Entry;

use crate::header;
use crate::limits::{MAX_ENTRY_BYTES, MAX_URI_BYTES, weight};
use crate::manifest::{Manifest, root_of};

/// The made-up scheme that gives a prompt a URI, and so a key.
const PROMPT_SCHEME: &str = "prompt:";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Skill {
    pub(crate) uri: String,
    pub(crate) name: String,
    pub(crate) frontmatter: Map<String, Value>,
    pub(crate) content: Content,
    pub(crate) revision: String,
}

/// Where a skill's bytes come from, and what they can be checked against.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    /// The Skills extension, with a manifest.
    WithManifest(Manifest),
    /// The Skills extension, generated on demand.
    Dynamic,
    /// FastMCP's older convention: the listing has no header, and the manifest is a resource,
    /// which is fetched at load if the server has one.
    Resource(Option<Manifest>),
    /// An MCP prompt.
    Prompt { name: String, required_arguments: Vec<String> },
}

impl Content {
    /// Returns nothing if the files have no digests.
    pub(crate) fn manifest(&self) -> Option<&Manifest> {
        match self {
            Self::WithManifest(manifest) => Some(manifest),
            Self::Resource(manifest) => manifest.as_ref(),
            Self::Dynamic | Self::Prompt { .. } => None,
        }
    }
}

impl Skill {
    /// Reads an entry of `skills/list` or `skills/get`. The error is the cause.
    pub(crate) fn from_entry(entry: Value) -> Result<Self, String> {
        if weight(&entry) > MAX_ENTRY_BYTES {
            return Err(format!("its entry takes over {} MiB", MAX_ENTRY_BYTES >> 20));
        }
        let frontmatter = entry["frontmatter"].as_object().cloned().unwrap_or_default();
        let entry: model::Skill = serde_json::from_value(entry).map_err(|error| error.to_string())?;
        entry.validate().map_err(|error| error.to_string())?;
        let content = match entry.resources {
            SkillResources::Files(files) => Content::WithManifest(Manifest::new(&entry.uri, files)?),
            _ => Content::Dynamic,
        };
        Self::new(entry.uri, entry.frontmatter.name, frontmatter, content)
    }

    /// Reads an item of `resources/list` whose URI is that of a skill.
    pub(crate) fn from_resource(uri: &str, resource: &Value) -> Result<Self, String> {
        let folder = model::skill_name_from_uri(uri).ok_or("its URI names no folder")?;
        let name = callable(&percent_encoding::percent_decode_str(folder).decode_utf8_lossy())?;
        let frontmatter = described(&name, resource);
        Self::new(uri.to_owned(), name, frontmatter, Content::Resource(None))
    }

    /// Reads an item of `prompts/list`.
    pub(crate) fn from_prompt(prompt: &Value) -> Result<Self, String> {
        let own_name = prompt["name"].as_str().ok_or("it has no name")?;
        let name = callable(own_name)?;
        let required =
            prompt["arguments"].as_array().into_iter().flatten().filter(|it| it["required"] == true);
        let required_arguments =
            Vec::from_iter(required.filter_map(|it| Some(it["name"].as_str()?.to_owned())));

        let mut frontmatter = described(&name, prompt);
        // The protocol has people choose prompts, not the model.
        frontmatter.insert("disable-model-invocation".into(), true.into());
        if !required_arguments.is_empty() {
            frontmatter
                .insert("argument-hint".into(), format!("<{}>", required_arguments.join("> <")).into());
        }
        let content = Content::Prompt { name: own_name.to_owned(), required_arguments };
        Self::new(format!("{PROMPT_SCHEME}{own_name}"), name, frontmatter, content)
    }

    fn new(
        uri: String,
        name: String,
        frontmatter: Map<String, Value>,
        content: Content,
    ) -> Result<Self, String> {
        if uri.len() > MAX_URI_BYTES || uri.contains(char::is_control) {
            return Err(format!("its URI is over {MAX_URI_BYTES} bytes long or holds a control character"));
        }
        let revision = match content.manifest() {
            Some(manifest) => manifest.revision(),
            None => format!("dynamic-{}", sha256_digest(header::synthesize(&frontmatter).as_bytes())),
        };
        Ok(Self { uri, name, frontmatter, content, revision })
    }

    /// Binds a skill of the older convention to its manifest.
    pub(crate) fn with_manifest(&self, manifest: Manifest) -> Self {
        Self { revision: manifest.revision(), content: Content::Resource(Some(manifest)), ..self.clone() }
    }

    /// A name for when another skill has the same: `skill://ops/status/SKILL.md` is `ops:status`.
    pub(crate) fn name_by_path(&self) -> String {
        let root = root_of(&self.uri);
        let path = root.split_once("://").map_or(root, |(_, path)| path);
        path.trim_matches('/').replace('/', ":").replace(char::is_whitespace, "-")
    }

    pub(crate) fn entry(&self, label: &str, name: &str) -> Entry {
        let mut entry =
            Entry::new(key(label, &self.uri), name).with_namespace(label).with_revision(&self.revision);
        entry.origin = Some(label.to_owned());
        entry.volatile = !matches!(self.content, Content::WithManifest(_));
        // Given a blank description and no body, the host would fetch the file for its first line.
        entry.head = format!("{}{}\n", header::synthesize(&self.frontmatter), self.name).into_bytes();
        entry
    }
}

fn key(label: &str, uri: &str) -> String {
    format!("{label}:{uri}")
}

/// Takes a key apart into label and URI. A label holds no colon.
pub(crate) fn split_key(key: &str) -> Option<(&str, &str)> {
    key.split_once(':')
}

/// Whether `skills/get` can be asked about `uri`.
pub(crate) fn is_skill_uri(uri: &str) -> bool {
    uri.contains(':') && uri.strip_suffix(SKILL_MD).is_some_and(|root| root.ends_with('/'))
}

fn described(name: &str, item: &Value) -> Map<String, Value> {
    let description =
        ["description", "title"].iter().filter_map(|key| item[key].as_str()).find(|it| !it.is_empty());
    Map::from_iter([("name".into(), name.into()), ("description".into(), description.unwrap_or(name).into())])
}

/// The older conventions allow any name, but a caller must be able to type it as one word.
fn callable(name: &str) -> Result<String, String> {
    let words = name.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_' | '.'));
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    if name.contains(char::is_alphanumeric) {
        Ok(name)
    } else {
        Err("its name has no letter or digit".into())
    }
}
