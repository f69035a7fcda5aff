//! Streamable HTTP.

use std::net::IpAddr;
use std::sync::Arc;

use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Client, NoProxy, Proxy, StatusCode, Url};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;

use super::Target;
use super::failure::{Failure, root_cause};
use super::http_client::HttpClient;
use crate::config::Endpoint;
use crate::options::Options;

const MAX_REDIRECTS: usize = 5;

pub(super) fn transport(
    endpoint: &Endpoint,
    target: &Arc<Target>,
) -> Result<StreamableHttpClientTransport<HttpClient>, Failure> {
    let proxy = proxy(&endpoint.url, &target.options)?;
    let tls = tls(endpoint.url.scheme() == "https" || proxy.is_some())
        .map_err(|error| Failure::unreachable(format!("TLS cannot be set up: {error}")))?;
    let mut builder = Client::builder()
        .user_agent(concat!("skillrack/", env!("CARGO_PKG_VERSION")))
        .tls_backend_preconfigured(tls)
        .redirect(Policy::custom(stay_on_origin))
        .no_proxy();
    if let Some(proxy) = proxy {
        builder = builder.proxy(proxy);
    }
    let client = builder.build().map_err(|error| Failure::unreachable(root_cause(&error)))?;
    let config = StreamableHttpClientTransportConfig::with_uri(endpoint.url.as_str())
        .custom_headers(endpoint.headers.iter().cloned().collect());
    Ok(StreamableHttpClientTransport::with_client(HttpClient { client, target: Arc::clone(target) }, config))
}

/// Names the provider, since the process-wide default is the host's to choose. Plain HTTP loads no
/// certificates, and so works on a machine that has none.
#[allow(deprecated, reason = "`ring` has no post-quantum key exchange, but builds far faster than aws-lc")]
fn tls(needs_roots: bool) -> Result<ClientConfig, rustls::Error> {
    let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .with_safe_default_protocol_versions()?;
    let builder = if needs_roots {
        builder.with_platform_verifier()?
    } else {
        builder.with_root_certificates(RootCertStore::empty())
    };
    Ok(builder.with_no_client_auth())
}

/// Follows `/mcp` to `/mcp/`, but never takes the entry's headers to another origin.
fn stay_on_origin(attempt: Attempt<'_>) -> Action {
    let keeps_method =
        matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let same_origin = attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
    if keeps_method && same_origin && attempt.previous().len() <= MAX_REDIRECTS {
        attempt.follow()
    } else {
        attempt.error("it redirects elsewhere; put the final address in `url`")
    }
}

/// Takes the usual proxy variables from the `env` option, not from this process.
fn proxy(url: &Url, options: &Options) -> Result<Option<Proxy>, Failure> {
    let variable = |prefix: &str| {
        let name = format!("{prefix}_proxy");
        let value = options.variable(&name).or_else(|| options.variable(&name.to_ascii_uppercase()));
        value.filter(|value| !value.is_empty())
    };
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    let Some(address) = variable(url.scheme()).or_else(|| variable("all")).filter(|_| !is_local) else {
        return Ok(None);
    };
    let proxy = Proxy::all(address).map_err(|_| Failure::unreachable("the proxy variable is not a URL"))?;
    Ok(Some(proxy.no_proxy(variable("no").and_then(NoProxy::from_string))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxy_is_chosen_by_scheme_and_never_for_loopback() {
        let options: Options =
            serde_json::from_str(r#"{"env": {"HTTPS_PROXY": "http://proxy.test"}}"#).unwrap();
        let proxied = |url: &str| proxy(&url.parse().unwrap(), &options).unwrap().is_some();
        assert!(proxied("https://skills.test/mcp"));
        for direct in ["http://skills.test/mcp", "https://localhost/", "https://127.0.0.1/", "https://[::1]/"]
        {
            assert!(!proxied(direct), "{direct}");
        }
    }
}
