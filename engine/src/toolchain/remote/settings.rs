//! Which remote to use, from flags and the manifest.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use crate::base::error::{RemoteError, Result};

/// A shared cache and remote compiles, on a server of the Bazel Remote Execution API. They need the `remote` feature.
///
/// What is left unset is taken from the manifest's `[remote]`. With no address, nothing is contacted.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct RemoteSettings {
    /// `grpc://HOST:PORT` or `grpcs://HOST:PORT`; by default the executor. An empty one turns the manifest's off.
    pub cache: Option<String>,
    /// The address that runs compiles. An empty one turns the manifest's off.
    pub executor: Option<String>,
    /// The server's instance name.
    pub instance: Option<String>,
    /// Whether to publish no results.
    pub read_only: Option<bool>,
    /// Whether the shared cache may get source: PDBs, debug builds, and the lines that messages quote. By default it
    /// may only if there is an executor, which gets the source anyway.
    pub share_source: Option<bool>,
    /// The properties that choose a worker. They add to the manifest's.
    pub platform: BTreeMap<String, String>,
    /// Where the workers have the compiler. Without it, the compiler is uploaded.
    pub compiler: Option<String>,
    /// How many actions may be in flight; 64 by default.
    pub jobs: Option<usize>,
    /// How long the server may stay silent; 30 seconds by default.
    pub timeout: Option<Duration>,
    /// Names and values to send with each call, as for authorization. They go only to `cache`, `executor` and the
    /// `trusted` addresses, and never to one that only the manifest names.
    pub headers: Vec<(String, String)>,
    /// Addresses that may have the headers when a manifest names them.
    pub trusted: Vec<String>,
    /// A PEM file of certificates to trust in place of the system's.
    pub tls_certificate: Option<PathBuf>,
    /// The PEM files of the client's certificate and its key.
    pub tls_client: Option<(PathBuf, PathBuf)>,
}

/// Headers are secret, and so may be an address that has not been checked yet.
impl fmt::Debug for RemoteSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RemoteSettings").finish_non_exhaustive()
    }
}

/// The settings of a run that has a remote.
pub(crate) struct Plan {
    pub cache: Address,
    pub executor: Option<Address>,
    pub instance: String,
    pub is_read_only: bool,
    pub shares_source: bool,
    pub platform: BTreeMap<String, String>,
    pub compiler: Option<String>,
    pub jobs: usize,
    pub timeout: Duration,
    pub headers: Vec<(String, String)>,
    /// The addresses that the user gave or approved.
    trusted: Vec<Address>,
    pub tls_certificate: Option<PathBuf>,
    pub tls_client: Option<(PathBuf, PathBuf)>,
}

impl RemoteSettings {
    /// These settings, with the manifest's for what they leave unset. None if neither names an address.
    pub(crate) fn over(&self, manifest: &Self) -> Result<Option<Plan>> {
        let address = |what: &str, ours: &Option<String>, theirs: &Option<String>| {
            let text = ours.as_ref().or(theirs.as_ref()).filter(|text| !text.trim().is_empty());
            let refusal =
                |help: &str| RemoteError::Address { which: format!("the remote {what}'s address"), help: help.into() };
            text.map(|text| Address::parse(text).map_err(refusal)).transpose()
        };
        let executor = address("executor", &self.executor, &manifest.executor)?;
        let cache = address("cache", &self.cache, &manifest.cache)?.or_else(|| executor.clone());
        let mut trusted = Vec::new();
        for text in self.trusted.iter().chain(&self.cache).chain(&self.executor) {
            if !text.trim().is_empty() {
                let refusal = |help: &str| RemoteError::Address {
                    which: "the address of a trusted remote".into(),
                    help: help.into(),
                };
                trusted.push(Address::parse(text).map_err(refusal)?);
            }
        }
        Ok(cache.map(|cache| Plan {
            cache,
            shares_source: self.share_source.or(manifest.share_source).unwrap_or(executor.is_some()),
            trusted,
            executor,
            instance: self.instance.as_ref().or(manifest.instance.as_ref()).cloned().unwrap_or_default(),
            is_read_only: self.read_only.or(manifest.read_only).unwrap_or(false),
            platform: manifest.platform.clone().into_iter().chain(self.platform.clone()).collect(),
            compiler: self.compiler.as_ref().or(manifest.compiler.as_ref()).cloned().filter(|path| !path.is_empty()),
            jobs: self.jobs.or(manifest.jobs).unwrap_or(64).clamp(1, 1 << 16),
            timeout: self.timeout.unwrap_or(Duration::from_secs(30)),
            headers: self.headers.clone(),
            tls_certificate: self.tls_certificate.clone(),
            tls_client: self.tls_client.clone(),
        }))
    }
}

impl Plan {
    /// A manifest may be a stranger's, and the headers hold the user's secrets.
    pub fn headers_for(&self, address: &Address) -> &[(String, String)] {
        if self.trusted.contains(address) { &self.headers } else { &[] }
    }

    /// A warning, if some address goes without the headers that the user has set.
    pub fn withheld_headers(&self) -> Option<String> {
        let mut addresses = [&self.cache].into_iter().chain(&self.executor);
        let address = addresses.find(|address| self.headers_for(address).len() < self.headers.len())?;
        Some(format!(
            "the remote headers were not sent to {address}, which only the manifest names; if you trust it, add it \
             to KILN_REMOTE_TRUST or pass `--remote-trust {address}`"
        ))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub is_encrypted: bool,
    /// The host, and perhaps a port.
    pub authority: String,
}

impl Address {
    /// As in Bazel, one without a scheme is encrypted. An error is advice, and never quotes the text.
    pub fn parse(text: &str) -> std::result::Result<Self, &'static str> {
        let (scheme, rest) = text.trim().split_once("://").unwrap_or(("grpcs", text.trim()));
        let (scheme, authority) = (scheme.to_ascii_lowercase(), rest.trim_end_matches('/'));
        let port = if authority.ends_with(']') { None } else { authority.rsplit_once(':').map(|(_, port)| port) };
        if authority.contains('@') {
            Err("it must hold no user or password; send those with `--remote-header`")
        } else if authority.contains('/') && scheme.starts_with("grpc") {
            Err("it must have no path; name an instance with `--remote-instance`")
        } else if !["grpc", "grpcs"].contains(&scheme.as_str())
            || !authority.starts_with(|first| first != ':')
            || !authority.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:[]".contains(c))
            || port.is_some_and(|port| port.parse::<u16>().is_err())
        {
            Err("write `grpc://HOST:PORT`, or `grpcs://HOST:PORT` for TLS")
        } else {
            Ok(Self { is_encrypted: scheme == "grpcs", authority: authority.into() })
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", if self.is_encrypted { "grpcs" } else { "grpc" }, self.authority)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_spelled_as_in_bazel() {
        for (text, meant) in [
            ("grpc://cache.test:1985", "grpc://cache.test:1985"),
            (" GRPCS://cache.test/ ", "grpcs://cache.test"),
            ("cache.test:443", "grpcs://cache.test:443"),
            ("grpc://[::1]:80", "grpc://[::1]:80"),
        ] {
            assert_eq!(Address::parse(text).unwrap().to_string(), meant);
        }
        for text in ["https://cache.test", "grpc://", "grpc://:80", "grpc://a:port", "grpc://a/main", "grpc://u:p@a"] {
            assert!(Address::parse(text).is_err(), "{text}");
        }
    }
}
