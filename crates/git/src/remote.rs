//! A repository's URL, and how to speak of it without its credentials.

use std::path::Path;

/// Every other transport runs a program that the URL names.
const PROTOCOLS: [&str; 7] = ["file", "git", "git+ssh", "http", "https", "ssh", "ssh+git"];

/// Shorter pieces of a credential would match ordinary words.
const MIN_SECRET_BYTES: usize = 4;

/// Where a repository is.
#[derive(Clone)]
pub struct Remote {
    url: String,
    shown: String,
    secrets: Vec<String>,
}

impl Remote {
    /// Reads a URL. The error says what one looks like.
    pub fn parse(url: &str) -> Result<Self, &'static str> {
        let plain = || Self { url: url.into(), shown: url.into(), secrets: Vec::new() };
        let remote = match url.split_once("://") {
            _ if url.starts_with('-') || url.contains(char::is_control) => None,
            Some(("file", _)) => Some(plain()),
            Some((scheme, rest)) => (PROTOCOLS.contains(&scheme) && !host_is_option(rest))
                .then(|| Self::with_secrets(url, scheme, rest)),
            None => (Path::new(url).is_absolute() || is_host_and_path(url)).then(plain),
        };
        // The URL is not repeated: there is no telling which part of a bad one is secret.
        remote.ok_or("url must be an https, http, ssh, git or file URL, host:path or an absolute path")
    }

    fn with_secrets(url: &str, scheme: &str, rest: &str) -> Self {
        // A password may hold a `/` that nobody escaped, so the last `@` counts.
        let (credentials, location) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (location, query) = location.split_once('?').unwrap_or((location, ""));
        let pieces = credentials.split([':', '/', '@', '?', '#']).chain(query.split(['&', '=']));
        let whole = [credentials, query].into_iter().filter(|text| text.contains([':', '=']));
        let mut secrets: Vec<String> =
            whole.chain(pieces.filter(|piece| piece.len() >= MIN_SECRET_BYTES)).map(str::to_owned).collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self { url: url.into(), shown: format!("{scheme}://{location}"), secrets }
    }

    /// The whole URL, for git alone.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The URL for messages.
    pub fn shown(&self) -> &str {
        &self.shown
    }

    /// The URL for a file that others read. It keeps an SSH user, which is no secret and which ssh needs.
    pub fn shareable(&self) -> String {
        let user = self
            .url
            .split_once("://")
            .filter(|(scheme, _)| scheme.contains("ssh"))
            .and_then(|(_, rest)| rest.rsplit_once('@')?.0.split(':').next());
        match user {
            Some(user) => self.shown.replacen("://", &format!("://{user}@"), 1),
            None => self.shown.clone(),
        }
    }

    pub(crate) fn is_http(&self) -> bool {
        self.url.starts_with("http://") || self.url.starts_with("https://")
    }

    /// The repository's name, as `git clone` would call its folder.
    pub fn name(&self) -> &str {
        let path = self.shown.trim_end_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path).trim_end_matches('/');
        path.rsplit(['/', '\\', ':']).next().unwrap_or(path)
    }

    /// Takes the credentials out of what git printed.
    pub(crate) fn redact(&self, text: &str) -> String {
        self.secrets
            .iter()
            .fold(text.replace(&self.url, &self.shown), |text, secret| text.replace(secret, "***"))
    }
}

/// `git@host:team/skills`, but neither `helper::address` nor `user:password@host/skills`.
fn is_host_and_path(url: &str) -> bool {
    url.split_once(':').is_some_and(|(host, path)| {
        let is_host = !host.is_empty() && !host.contains(['/', ' ']) && !host_is_option(host);
        is_host && !path.is_empty() && !path.starts_with([':', '-']) && !path.contains('@')
    })
}

/// Git hands `[user@]host` to ssh as an argument.
fn host_is_option(address: &str) -> bool {
    address.starts_with('-') || address.rsplit_once('@').is_some_and(|(_, host)| host.starts_with('-'))
}

#[cfg(test)]
mod tests {
    use super::Remote;

    #[test]
    fn credentials_are_never_shown() {
        for url in [
            "https://user:s3cret@example.test/team/kit.git",
            "https://s3cret@example.test/team/kit.git",
            "https://user:a/b@s3cret@example.test/team/kit.git",
            "https://example.test/team/kit.git?token=s3cret",
        ] {
            let remote = Remote::parse(url).unwrap();
            assert_eq!(remote.shown(), "https://example.test/team/kit.git");
            assert_eq!(remote.redact(&format!("{url}: s3cret")), "https://example.test/team/kit.git: ***");
        }
    }

    #[test]
    fn only_an_ssh_user_is_shared() {
        for (url, shared) in [
            ("ssh://git:s3cret@example.test/kit", "ssh://git@example.test/kit"),
            ("git@example.test:kit", "git@example.test:kit"),
            ("https://s3cret@example.test/kit?token=s3cret", "https://example.test/kit"),
        ] {
            assert_eq!(Remote::parse(url).unwrap().shareable(), shared);
        }
    }

    #[test]
    fn the_name_is_the_last_part() {
        for url in ["git@example.test:kit.git", "ssh://example.test/a/kit/", "file:///srv/kit/.git"] {
            assert_eq!(Remote::parse(url).unwrap().name(), "kit", "{url}");
        }
    }
}
