//! The `policy` option: which servers may start.

use std::path::Path;

use percent_encoding::percent_decode_str;
use reqwest::Url;
use serde::Deserialize;
use skillrack_sdk::{Problem, Severity};
use wildmatch::WildMatchPattern;

use super::Transport;
use super::variables::Expander;
use crate::options::Options;

/// What the host makes of Claude Code's settings.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Policy {
    /// Why no server may start, if none may.
    refusal: Option<String>,
    /// A server must pass each of these.
    allowed: Vec<List>,
    denied: Vec<List>,
    /// These reach only the servers of a file named `.mcp.json`.
    disabled: Vec<List>,
}

#[derive(Deserialize)]
struct List {
    /// The setting and its file, for a message.
    origin: String,
    entries: Vec<Selector>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Selector {
    Name(String),
    Command(Vec<String>),
    Url(String),
}

struct Server<'a> {
    label: &'a str,
    transport: &'a Transport,
    options: &'a Options,
}

impl Policy {
    /// Says why a server may not start, if it may not.
    pub(super) fn refusal(
        &self,
        label: &str,
        transport: &Transport,
        file: Option<&Path>,
        options: &Options,
    ) -> Option<Problem> {
        let server = Server { label, transport, options };
        let refused = |severity, cause| {
            Problem::new(severity, "blocked-by-policy", format!("it is not started: {cause}"))
        };
        let names_it = |list: &&List| list.entries.iter().any(|entry| server.is_denied_by(entry));
        if file.is_some_and(|file| file.ends_with(".mcp.json"))
            && let Some(list) = self.disabled.iter().find(names_it)
        {
            // The user said no to it, and needs no warning.
            return Some(refused(Severity::Hint, format!("{} names it", list.origin)));
        }
        let denied = || self.denied.iter().find(names_it).map(|list| format!("{} names it", list.origin));
        let unlisted = || {
            let list = self.allowed.iter().find(|list| !server.passes(&list.entries))?;
            Some(format!("{} does not list it", list.origin))
        };
        self.refusal.clone().or_else(denied).or_else(unlisted).map(|cause| refused(Severity::Warning, cause))
    }
}

impl Server<'_> {
    /// Anyone can choose a label, so names count only in a list with no entry for this kind of server.
    fn passes(&self, allowed: &[Selector]) -> bool {
        let mut by_address = allowed
            .iter()
            .filter_map(|entry| match (entry, self.transport) {
                (Selector::Command(words), Transport::Stdio(_)) => Some(self.runs(words)),
                // A variable is not expanded, since whoever sets it could then choose the host.
                (Selector::Url(pattern), Transport::Http(endpoint)) => {
                    Some(UrlPattern::new(pattern).allows(&endpoint.url))
                }
                _ => None,
            })
            .peekable();
        if by_address.peek().is_some() {
            return by_address.any(|matches| matches);
        }
        allowed.iter().any(|entry| matches!(entry, Selector::Name(name) if name == self.label))
    }

    fn is_denied_by(&self, entry: &Selector) -> bool {
        match (entry, self.transport) {
            (Selector::Name(name), _) => name == self.label,
            (Selector::Command(words), _) => self.runs(words),
            (Selector::Url(pattern), Transport::Http(endpoint)) => {
                UrlPattern::new(&Expander::new(self.options).expand(pattern)).denies(&endpoint.url)
            }
            (Selector::Url(_), Transport::Stdio(_)) => false,
        }
    }

    fn runs(&self, words: &[String]) -> bool {
        let Transport::Stdio(program) = self.transport else { return false };
        let mut expander = Expander::new(self.options);
        words
            .iter()
            .map(|word| expander.expand(word))
            .eq([&program.command].into_iter().chain(&program.args).cloned())
    }
}

/// A URL with `*` in it. Its parts are matched one by one, so that a `*` in the host cannot reach into the path.
struct UrlPattern {
    scheme: String,
    host: String,
    port: Option<String>,
    path: String,
}

impl UrlPattern {
    fn new(pattern: &str) -> Self {
        let (scheme, rest) = pattern.trim().split_once("://").unwrap_or(("*", pattern.trim()));
        let (authority, path) = rest.find('/').map_or((rest, "*"), |start| rest.split_at(start));
        let authority = authority.rsplit('@').next().unwrap_or(authority);
        // The colons of an IPv6 address are in brackets.
        let (host, port) = match authority.rsplit_once(':').filter(|(_, port)| !port.contains(']')) {
            Some((host, port)) => (host, Some(port)),
            None => (authority, authority.ends_with('*').then_some("*")),
        };
        Self {
            scheme: scheme.to_lowercase(),
            host: host.trim_end_matches('.').to_lowercase(),
            port: port.map(Into::into),
            path: path.to_owned(),
        }
    }

    fn allows(&self, url: &Url) -> bool {
        self.covers_host(url)
            && (self.port.is_some() || url.port().is_none())
            && self.covers_path(url.path(), url)
    }

    /// Also takes any port that the pattern does not name, and a path however it is escaped.
    fn denies(&self, url: &Url) -> bool {
        let decoded = percent_decode_str(url.path()).decode_utf8_lossy();
        let paths = [url.path(), &decoded, decoded.trim_end_matches('/'), &format!("{decoded}/")];
        self.covers_host(url) && paths.iter().any(|path| self.covers_path(path, url))
    }

    fn covers_host(&self, url: &Url) -> bool {
        let port = url.port_or_known_default().unwrap_or_default().to_string();
        matches(&self.scheme, url.scheme())
            && matches(&self.host, url.host_str().unwrap_or_default().trim_end_matches('.'))
            && self.port.as_ref().is_none_or(|pattern| matches(pattern, &port))
    }

    fn covers_path(&self, path: &str, url: &Url) -> bool {
        match self.path.split_once('?') {
            Some((own_path, query)) => {
                matches(own_path, path) && matches(query, url.query().unwrap_or_default())
            }
            None => matches(&self.path, path),
        }
    }
}

/// Only `*` is special: the wildcard for one character is NUL, which no URL holds.
fn matches(pattern: &str, text: &str) -> bool {
    WildMatchPattern::<'*', '\0'>::new(pattern).matches(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_matched_part_by_part() {
        for (pattern, url, allows, denies) in [
            ("https://mcp.a.test", "https://mcp.a.test/api?x=1", true, true),
            ("https://Mcp.A.test/*", "https://MCP.a.test.:443/api", true, true),
            ("https://mcp.a.test/*", "http://mcp.a.test/api", false, false),
            ("*://mcp.a.test/*", "http://mcp.a.test", true, true),
            ("https://*.a.test/*", "https://x.y.a.test/", true, true),
            ("https://*.a.test/*", "https://b.test/.a.test/", false, false),
            ("https://*.a.test/*", "https://x.a.test@b.test/", false, false),
            ("https://a.test/*", "https://a.test:8443/", false, true),
            ("http://localhost:*/*", "http://localhost:3000/mcp", true, true),
            ("http://[::1]:80", "http://[::1]/mcp", true, true),
            ("https://a.test/api", "https://a.test/API", false, false),
            ("https://a.test/api", "https://a.test/%61pi/", false, true),
            ("https://a.test/ok/*", "https://a.test/ok/../admin", false, false),
            ("*", "http://a.test:1/x", true, true),
        ] {
            let (read, parsed) = (UrlPattern::new(pattern), Url::parse(url).unwrap());
            assert_eq!((read.allows(&parsed), read.denies(&parsed)), (allows, denies), "{pattern} on {url}");
        }
    }
}
