//! One server's entry. It is read by hand because serde's errors quote values, which may be secret.

use std::collections::BTreeMap;
use std::path::Path;

use reqwest::Url;
use reqwest::header::{HeaderName, HeaderValue};
use serde_json::{Map, Value};
use skillrack_json::{boolean, find, same_key};
use skillrack_sdk::Problem;

use super::variables::Expander;
use crate::options::Options;
use crate::secrets::{Secrets, sounds_secret};

/// How to reach a server and what to take from it. A server whose spec changes is started afresh.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Spec {
    pub(crate) transport: Transport,
    pub(crate) fallbacks: Fallbacks,
    pub(crate) secrets: Secrets,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Transport {
    Stdio(Program),
    Http(Endpoint),
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Program {
    pub(crate) command: String,
    pub(crate) args: Vec<String>,
    pub(crate) env: Vec<(String, String)>,
    pub(crate) cwd: Option<String>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Endpoint {
    pub(crate) url: Url,
    pub(crate) headers: Vec<(HeaderName, HeaderValue)>,
}

/// The conventions older than the Skills extension that the entry opts in to.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Fallbacks {
    pub(crate) resources: bool,
    pub(crate) prompts: bool,
}

/// Returns the entry's spec, unless it is switched off or faulty, and what there is to say about it.
pub(super) fn read(
    label: &str,
    entry: &Value,
    file: Option<&Path>,
    options: &Options,
) -> (Option<Spec>, Vec<Problem>) {
    let no_fields = Map::new();
    let fields = entry.as_object().unwrap_or(&no_fields);
    let mut reader = Reader { fields, expander: Expander::new(options) };
    let switch = |name| reader.field(name).and_then(boolean);
    if switch("skills") == Some(false) || switch("disabled") == Some(true) {
        return (None, Vec::new());
    }
    let spec = if label.trim().is_empty() || label.contains(|c: char| c == ':' || c.is_control()) {
        Err(invalid("a label cannot be empty or hold a colon or a control character"))
    } else {
        reader.spec(options).and_then(|spec| {
            options
                .policy
                .refusal(label, &spec.transport, file, options)
                .map_or(Ok(spec), |it| Err(it.into()))
        })
    };

    let mut problems = Vec::from_iter(reader.expander.unset.iter().map(|name| {
        Problem::warning("mcp-unset-variable", format!("${{{name}}} is not set and stays as written"))
            .with_hint(format!("set {name}, or give a default: ${{{name}:-value}}"))
    }));
    if spec.is_ok() && reader.field("headersHelper").is_some() {
        problems.push(
            Problem::warning("mcp-unsupported", "`headersHelper` is not run, so its headers are not sent")
                .with_hint("put them under `headers`, with ${NAME} for a secret"),
        );
    }
    let spec = spec.map_err(|problem| problems.push(*problem)).ok();
    for problem in &mut problems {
        problem.message = format!("MCP server {label:?}: {}", problem.message);
    }
    (spec, problems)
}

type Reading<T> = Result<T, Box<Problem>>;

fn invalid(cause: impl Into<String>) -> Box<Problem> {
    Box::new(Problem::error("mcp-bad-entry", cause))
}

struct Reader<'a> {
    fields: &'a Map<String, Value>,
    expander: Expander<'a>,
}

impl<'a> Reader<'a> {
    fn spec(&mut self, options: &Options) -> Reading<Spec> {
        if self.field("disabled").is_some_and(|value| boolean(value).is_none()) {
            return Err(invalid("`disabled` must be true or false"));
        }
        let kind = self.string("type")?.map(|kind| kind.to_ascii_lowercase().replace(['-', '_'], ""));
        let transport = match kind.as_deref() {
            None if self.field("url").is_some() && self.field("command").is_none() => {
                return Err(invalid(r#"it has a `url` but no `type`; add "type": "http""#));
            }
            None | Some("stdio") => Transport::Stdio(self.program(options)?),
            Some("http" | "streamablehttp") => Transport::Http(self.endpoint()?),
            Some(kind @ ("sse" | "ws")) => {
                let problem =
                    Problem::warning("mcp-unsupported", format!("the `{kind}` transport is not supported"))
                        .with_hint(r#"use "type": "http", or add "skills": false if it serves no skills"#);
                return Err(Box::new(problem));
            }
            Some(_) => return Err(invalid("`type` must be `stdio` or `http`")),
        };
        Ok(Spec { transport, fallbacks: self.fallbacks()?, secrets: self.expander.secrets.clone() })
    }

    fn program(&mut self, options: &Options) -> Reading<Program> {
        let command = self.string("command")?.filter(|command| !command.is_empty());
        let command =
            command.ok_or_else(|| invalid("the entry must be an object with a `command` or a `url`"))?;
        let args = match self.field("args") {
            None => Some(Vec::new()),
            Some(args) => args.as_array().and_then(|args| args.iter().map(|arg| self.scalar(arg)).collect()),
        };
        let args = args.ok_or_else(|| invalid("`args` must be a list of strings"))?;
        let env = self.pairs("env")?;

        let secrets = &mut self.expander.secrets;
        env.iter().for_each(|(name, value)| secrets.add(name, value));
        let inherited = options.env.iter().flatten().map(|(name, value)| (name.as_str(), value.as_str()));
        let joined = args.iter().filter_map(|arg| arg.split_once('='));
        let apart = args.iter().zip(args.iter().skip(1)).filter(|(flag, _)| flag.starts_with('-'));
        let apart =
            apart.map(|(flag, value)| (flag.as_str(), value.as_str())).filter(|(f, _)| !f.contains('='));
        for (name, value) in inherited.chain(joined).chain(apart).filter(|(name, _)| sounds_secret(name)) {
            secrets.add(name, value);
        }
        for url in args.iter().filter_map(|arg| Url::parse(arg).ok()) {
            hide_credentials(&url, secrets);
        }
        Ok(Program { command, args, env, cwd: self.string("cwd")? })
    }

    fn endpoint(&mut self) -> Reading<Endpoint> {
        let url = self.string("url")?.ok_or_else(|| invalid("it has no `url`"))?;
        let url = Url::parse(&url).map_err(|error| invalid(format!("`url` is not a URL: {error}")))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(invalid("`url` must start with http:// or https://"));
        }
        hide_credentials(&url, &mut self.expander.secrets);
        self.expander.secrets.add("path", url.path());

        let mut headers = Vec::new();
        for (index, (name, text)) in self.pairs("headers")?.into_iter().enumerate() {
            // A whole header pasted as the name would hold its secret, so the name is not repeated.
            let name = HeaderName::try_from(name)
                .map_err(|_| invalid(format!("header {} does not have a valid name", index + 1)))?;
            let mut value = HeaderValue::try_from(text.trim())
                .map_err(|_| invalid(format!("header `{name}` holds a line break or a control character")))?;
            value.set_sensitive(true);
            // The token of `Bearer TOKEN` may be echoed alone.
            for secret in [text.as_str(), text.split_whitespace().last().unwrap_or_default()] {
                self.expander.secrets.add(name.as_str(), secret);
            }
            headers.push((name, value));
        }
        Ok(Endpoint { url, headers })
    }

    fn fallbacks(&self) -> Reading<Fallbacks> {
        let misshapen = || invalid(r#"`skills` must be false or like {"resources": true, "prompts": true}"#);
        let mut fallbacks = Fallbacks::default();
        let Some(skills) = self.field("skills").filter(|skills| boolean(skills) != Some(true)) else {
            return Ok(fallbacks);
        };
        for (name, value) in skills.as_object().ok_or_else(misshapen)? {
            match boolean(value) {
                Some(wanted) if same_key(name, "resources") => fallbacks.resources = wanted,
                Some(wanted) if same_key(name, "prompts") => fallbacks.prompts = wanted,
                _ => return Err(misshapen()),
            }
        }
        Ok(fallbacks)
    }

    fn field(&self, name: &str) -> Option<&'a Value> {
        find(self.fields, name)
    }

    fn string(&mut self, name: &str) -> Reading<Option<String>> {
        match self.field(name) {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(self.expander.expand(text))),
            Some(_) => Err(invalid(format!("`{name}` must be a string"))),
        }
    }

    fn pairs(&mut self, name: &str) -> Reading<Vec<(String, String)>> {
        let Some(field) = self.field(name) else { return Ok(Vec::new()) };
        let pairs = field.as_object().and_then(|pairs| {
            let sorted = BTreeMap::from_iter(pairs);
            sorted.into_iter().map(|(key, value)| Some((key.clone(), self.scalar(value)?))).collect()
        });
        pairs.ok_or_else(|| invalid(format!("`{name}` must be an object of strings")))
    }

    /// People write `"PORT": 8080` and `"DEBUG": true`.
    fn scalar(&mut self, value: &Value) -> Option<String> {
        match value {
            Value::String(text) => Some(self.expander.expand(text)),
            Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
            _ => None,
        }
    }
}

fn hide_credentials(url: &Url, secrets: &mut Secrets) {
    secrets.add("user", url.username());
    secrets.add("password", url.password().unwrap_or_default());
    secrets.add("query", url.query().unwrap_or_default());
    url.query_pairs().for_each(|(name, value)| secrets.add(&name, &value));
}
