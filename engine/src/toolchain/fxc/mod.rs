//! FXC, for Direct3D 11 and earlier. One `fxc` process runs for each action.

use std::path::{MAIN_SEPARATOR_STR, Path};

use kiln_queries::base::options::{CommandLine, FlagError, Options, Profile, Version};

use super::backend::{Runner, has_stem};
use super::snapshot::{DEBUG_FOLDER, OUTPUT_FILE};
use super::verbatim::{self, Flags, Program, owned};
use super::{Action, Backend, Installation, Modelling};
use crate::base::error::CompilerError;

const SIGNS: [char; 2] = ['-', '/'];
const ADVICE: &str = "It comes with the Windows SDK. Put it on PATH, or give its path with `--compiler PATH`.";

#[derive(Debug)]
pub(super) struct Fxc;

impl Backend for Fxc {
    fn name(&self) -> &'static str {
        "FXC"
    }

    fn is_named_by(&self, path: &Path) -> bool {
        has_stem(path, &["fxc"])
    }

    fn can_compile(&self, options: &Options) -> bool {
        options.vulkan.is_none() && matches!(options.profile, Profile::Shader(_, model) if model < Version(6, 0))
    }

    fn modelling(&self, _: &Options) -> Modelling {
        Modelling::Opaque
    }

    fn parse_flags(&self, words: &[String]) -> Result<CommandLine, FlagError> {
        Flags::split(words, &SIGNS).to_command_line("1")
    }

    fn find(&self, path: Option<&Path>) -> Result<Installation, CompilerError> {
        let path = path.unwrap_or(Path::new("fxc"));
        verbatim::find(path).ok_or_else(|| CompilerError::Missing { name: "FXC", path: path.into(), advice: ADVICE })
    }

    fn start(&self, installation: &Installation, _: Option<&Path>) -> Box<dyn Runner> {
        let reword = |printed: &str| printed.lines().filter_map(verbatim::reword_numbered).collect();
        Box::new(Program { path: installation.executable.clone().unwrap_or_default(), arguments, reword })
    }

    fn command(&self, action: &Action) -> Vec<String> {
        [vec!["fxc".into()], arguments(action, Path::new(""))].concat()
    }

    fn reproducing_program(&self) -> &'static [&'static str] {
        &["fxc"]
    }

    /// Effects and Direct3D 9 bytecode are no containers.
    fn is_bytecode(&self, _: &Action, _: &[u8]) -> bool {
        true
    }
}

fn arguments(action: &Action, folder: &Path) -> Vec<String> {
    let flags = Flags::split(&action.arguments, &SIGNS);
    let mut words = owned(&["-nologo", "-Fo", OUTPUT_FILE, "-T", flags.profile, "-E", flags.entry]);
    words.extend(owned(&flags.defines_and_includes()));
    let mut others = flags.others.into_iter();
    while let Some(word) = others.next() {
        words.push(word.into());
        if word.strip_prefix(SIGNS) == Some("Fd") {
            others.next();
            words.push(DEBUG_FOLDER.replace('/', MAIN_SEPARATOR_STR));
        }
    }
    words.push(folder.join(action.input_name()).display().to_string());
    words
}
