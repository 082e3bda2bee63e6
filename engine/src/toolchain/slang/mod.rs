//! Slang. One `slangc` process runs for each action.

mod imports;

use std::path::Path;

use kiln_queries::base::options::{CommandLine, FlagError, Options};

use super::backend::{Runner, has_stem};
use super::snapshot::OUTPUT_FILE;
use super::verbatim::{self, Flags, Program, owned};
use super::{Action, Backend, Installation, Modelling};
use crate::base::error::CompilerError;

const SIGNS: [char; 1] = ['-'];
const ADVICE: &str = "Get it from https://github.com/shader-slang/slang/releases or with the Vulkan SDK.";

#[derive(Debug)]
pub(super) struct Slang;

impl Backend for Slang {
    fn name(&self) -> &'static str {
        "Slang"
    }

    fn is_named_by(&self, path: &Path) -> bool {
        has_stem(path, &["slangc"])
    }

    fn can_compile(&self, _: &Options) -> bool {
        true
    }

    fn modelling(&self, _: &Options) -> Modelling {
        Modelling::Opaque
    }

    fn parse_flags(&self, words: &[String]) -> Result<CommandLine, FlagError> {
        Flags::split(words, &SIGNS).to_command_line("")
    }

    fn imports(&self, code: &str) -> Vec<String> {
        imports::candidates(code)
    }

    fn find(&self, path: Option<&Path>) -> Result<Installation, CompilerError> {
        let path = path.unwrap_or(Path::new("slangc"));
        verbatim::find(path).ok_or_else(|| CompilerError::Missing { name: "Slang", path: path.into(), advice: ADVICE })
    }

    fn start(&self, installation: &Installation, _: Option<&Path>) -> Box<dyn Runner> {
        Box::new(Program { path: installation.executable.clone().unwrap_or_default(), arguments, reword })
    }

    fn command(&self, action: &Action) -> Vec<String> {
        [vec!["slangc".into()], arguments(action, Path::new(""))].concat()
    }

    /// `slangc` spells the profile and the entry point otherwise, so this shows only which permutation it is.
    fn reproducing_program(&self) -> &'static [&'static str] {
        &["kiln", "preprocess"]
    }

    /// `-target` can ask for many kinds of output.
    fn is_bytecode(&self, _: &Action, _: &[u8]) -> bool {
        true
    }
}

/// `-spirv` chooses SPIR-V, as it does for DXC. Without that or `-target`, the output is DXIL.
fn arguments(action: &Action, _: &Path) -> Vec<String> {
    let mut flags = Flags::split(&action.arguments, &SIGNS);
    let mut target = if flags.others.contains(&"-spirv") { "spirv" } else { "dxil" };
    flags.others.retain(|word| *word != "-spirv");
    if let Some(position) = flags.others.windows(2).position(|pair| pair[0] == "-target") {
        target = flags.others.remove(position + 1);
        flags.others.remove(position);
    }
    let mut words = vec!["-profile", flags.profile, "-target", target, "-o", OUTPUT_FILE];
    if !flags.profile.starts_with("lib") {
        words.extend(["-entry", flags.entry]);
    }
    words.extend(flags.defines_and_includes());
    words.extend(&flags.others);
    [owned(&words), vec![action.input_name()]].concat()
}

/// Later releases print `error[E30015]: text`, and the place on the next line as `--> file:line:column`.
fn reword(printed: &str) -> String {
    let mut reworded = String::new();
    let mut lines = printed.lines().peekable();
    while let Some(line) = lines.next() {
        let Some(message) = verbatim::reword_numbered(line) else { continue };
        if let Some(place) = lines.peek().and_then(|next| next.trim_start().strip_prefix("--> ")) {
            reworded += &format!("{place}: ");
        }
        reworded += &message;
    }
    reworded
}
