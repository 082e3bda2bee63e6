//! The flags and variables that name a shared cache or a remote executor.

use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use clap::builder::BoolishValueParser;
use kiln_engine::{Error, RemoteSettings};

/// One header per line. Unlike a flag, it does not show in the list of processes.
const HEADERS_VARIABLE: &str = "KILN_REMOTE_HEADERS";

#[derive(Parser)]
#[command(next_help_heading = "Remote")]
pub struct Remote {
    /// A shared cache, as grpc://HOST:PORT or grpcs://HOST:PORT
    #[arg(long, value_name = "URL", env = "KILN_REMOTE_CACHE", hide_env_values = true)]
    remote_cache: Option<String>,
    /// A server that runs the compiles; also the cache, unless one is named
    #[arg(long, value_name = "URL", env = "KILN_REMOTE_EXECUTOR", hide_env_values = true)]
    remote_executor: Option<String>,
    /// The server's instance name
    #[arg(long, value_name = "NAME", env = "KILN_REMOTE_INSTANCE")]
    remote_instance: Option<String>,
    /// Use the shared cache, but publish nothing
    #[arg(long, value_name = "BOOL", env = "KILN_REMOTE_READ_ONLY", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    remote_read_only: Option<bool>,
    /// Also publish what holds source: PDBs, debug builds, and the lines that messages quote
    #[arg(long, value_name = "BOOL", env = "KILN_REMOTE_SHARE_SOURCE", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    remote_share_source: Option<bool>,
    /// A property that a worker must have; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    remote_platform: Vec<String>,
    /// Where the workers have the compiler [default: upload it]
    #[arg(long, value_name = "PATH")]
    remote_compiler: Option<String>,
    /// Actions in flight at most [default: 64]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    remote_jobs: Option<u16>,
    /// Give up on a server that is silent for this long [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    remote_timeout: Option<u32>,
    /// Sent with each call; may be repeated [env: KILN_REMOTE_HEADERS, one per line]
    #[arg(long, value_name = "NAME=VALUE")]
    remote_header: Vec<String>,
    /// An address that gets the headers when a manifest names it; may be repeated
    #[arg(long, value_name = "URL", env = "KILN_REMOTE_TRUST", value_delimiter = ',', hide_env_values = true)]
    remote_trust: Vec<String>,
    /// Trust these PEM certificates, and not the system's
    #[arg(long, value_name = "FILE", env = "KILN_TLS_CERTIFICATE")]
    tls_certificate: Option<PathBuf>,
    /// The client's PEM certificate
    #[arg(long, value_name = "FILE", env = "KILN_TLS_CLIENT_CERTIFICATE", requires = "tls_client_key")]
    tls_client_certificate: Option<PathBuf>,
    /// Its PEM key
    #[arg(long, value_name = "FILE", env = "KILN_TLS_CLIENT_KEY", requires = "tls_client_certificate")]
    tls_client_key: Option<PathBuf>,
}

impl Remote {
    /// For a command whose flags are another program's.
    pub fn from_environment() -> Result<Self, Error> {
        Self::try_parse_from(["kiln"]).map_err(|error| Error::Usage(error.to_string()))
    }

    pub fn settings(&self) -> Result<RemoteSettings, Error> {
        let from_environment = std::env::var(HEADERS_VARIABLE).unwrap_or_default();
        let headers = from_environment.lines().filter(|line| !line.trim().is_empty());
        let headers = headers.chain(self.remote_header.iter().map(String::as_str));
        let mut settings = RemoteSettings::default();
        settings.cache = self.remote_cache.clone();
        settings.executor = self.remote_executor.clone();
        settings.instance = self.remote_instance.clone();
        settings.read_only = self.remote_read_only;
        settings.share_source = self.remote_share_source;
        settings.trusted = self.remote_trust.clone();
        settings.platform = pairs("a platform property", self.remote_platform.iter().map(String::as_str))?;
        settings.compiler = self.remote_compiler.clone();
        settings.jobs = self.remote_jobs.map(usize::from);
        settings.timeout = self.remote_timeout.map(|seconds| Duration::from_secs(seconds.into()));
        settings.headers = pairs("a remote header", headers)?;
        settings.tls_certificate = self.tls_certificate.clone();
        settings.tls_client = self.tls_client_certificate.clone().zip(self.tls_client_key.clone());
        Ok(settings)
    }
}

/// The error quotes nothing, since the text may be secret.
fn pairs<'a, C: FromIterator<(String, String)>>(what: &str, texts: impl Iterator<Item = &'a str>) -> Result<C, Error> {
    let pair = |text: &str| text.split_once('=').map(|(name, value)| (name.trim().into(), value.trim().into()));
    texts.map(|text| pair(text).ok_or_else(|| Error::Usage(format!("write {what} as `NAME=VALUE`")))).collect()
}
