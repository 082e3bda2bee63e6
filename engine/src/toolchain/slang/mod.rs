//! Slang. One `slangc` process runs for each action.

mod imports;

use std::path::Path;

use kiln_queries::base::options::{CommandLine, FlagError, Options};

use super::backend::{Runner, has_stem};
use super::installation::loader_path;
use super::program::Program;
use super::snapshot::OUTPUT_FILE;
use super::verbatim::{self, Flags, owned};
use super::{Action, Backend, Installation, Modelling, dxc};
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
        let flags = Flags::split(words, &SIGNS);
        flags.to_command_line("", if flags.others.contains(&"-spirv") { &["-spirv"] } else { &[] })
    }

    fn imports(&self, code: &str) -> Vec<String> {
        imports::candidates(code)
    }

    fn find(&self, path: Option<&Path>) -> Result<Installation, CompilerError> {
        let path = path.unwrap_or(Path::new("slangc"));
        // It loads DXC to make DXIL, and FXC to make DXBC.
        let found =
            dxc::find::around(path, &loader_path()).map(|found| found.with_libraries(&["slang", "d3dcompiler"]));
        found.ok_or_else(|| CompilerError::Missing { name: "Slang", path: path.into(), advice: ADVICE })
    }

    fn start(&self, installation: &Installation, _: Option<&Path>) -> Box<dyn Runner> {
        Box::new(Program::new(installation, arguments, reword))
    }

    fn command(&self, action: &Action) -> Vec<String> {
        [vec!["slangc".into()], arguments(action, Path::new(""))].concat()
    }

    fn reproducing_program(&self) -> &'static [&'static str] {
        &["slangc"]
    }

    fn reproducing_flags(&self, flags: Vec<String>) -> Vec<String> {
        translate(&flags)
    }

    /// Its other targets are languages, and `-g` followed by anything but 0 asks for debug information.
    fn may_embed_source(&self, flags: &[String]) -> bool {
        let words = translate(flags);
        let is_bytecode = |pair: &[String]| pair[0] == "-target" && ["dxil", "dxbc", "spirv"].contains(&&*pair[1]);
        let is_debug = |word: &String| (word.starts_with("-g") && word != "-g0") || word.contains("debug");
        !words.windows(2).any(is_bytecode) || words.iter().any(is_debug)
    }

    fn version_flag(&self) -> &'static str {
        "-version"
    }

    /// `-target` can ask for many kinds of output.
    fn is_bytecode(&self, _: &Action, _: &[u8]) -> bool {
        true
    }
}

fn arguments(action: &Action, _: &Path) -> Vec<String> {
    [translate(&action.arguments), vec![action.input_name()]].concat()
}

/// `-spirv` chooses SPIR-V, as it does for DXC. Without that or `-target`, the output is DXIL.
fn translate(flags: &[String]) -> Vec<String> {
    let mut flags = Flags::split(flags, &SIGNS);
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
    owned(&words)
}

/// Later releases print `error[E30015]: text`, then the place as `--> file:line:column`, then the source line with
/// carets under it. The text after the carets is the fuller one.
fn reword(printed: &str) -> String {
    let lines: Vec<&str> = printed.lines().collect();
    let mut reworded = String::new();
    for (index, line) in lines.iter().enumerate() {
        let is_closing_line = line.starts_with("fatal error") && line.ends_with("compilation ceased");
        let is_excerpt = line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with('|');
        if is_excerpt || (is_closing_line && !reworded.is_empty()) {
            continue;
        }
        let following = &lines[index + 1..];
        let place = following.first().and_then(|next| next.trim_start().strip_prefix("--> "));
        let detail = following.get(3).and_then(|carets| carets.split_once("^ ")).map(|(_, detail)| detail);
        let line = match (place, detail, line.split_once(": ")) {
            (Some(_), Some(detail), Some((severity, _))) => format!("{severity}: {}", detail.trim_end_matches('.')),
            _ => line.to_string(),
        };
        let Some(message) = verbatim::reword_numbered(&line) else { continue };
        if let Some(place) = place {
            reworded += &format!("{place}: ");
        }
        reworded += &message;
    }
    reworded
}
