//! Asking a compiler which macros it defines, and running the other compiles that only ask it something.

use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::base::options::CommandLine;
use kiln_queries::syntax::preprocess::predefined::{NAMES, Predefined};
use kiln_storage::Cache;

use super::{Action, Compiler, Fault, FinishedAction, parse_messages};
use crate::base::records::{Kind, Record};

const PROBE_FILE: &str = "kiln-probe.hlsl";
/// Brackets each answer, which keeps an empty one apart from the flag name that clang appends.
const TAG: &str = "@kiln@";

/// Why the compiler's macros are not known.
#[derive(Debug)]
pub(crate) enum ProbeFailure {
    /// It refuses these flags, and so any shader. This holds its errors.
    Refused(String),
    Fault(Fault, Keyed<Action>),
}

impl Record for Predefined {
    const KIND: Kind = Kind::PredefinedMacros;
    /// The compiler's identity, and the flags.
    type Key = (Digest, Vec<String>);
}

impl Compiler {
    /// Runs an action that is no shader's compile, and so takes no part in the trace or in the measured times.
    pub fn run_probe(&self, action: &Keyed<Action>) -> Result<FinishedAction, Fault> {
        let _token = self.token();
        Ok(FinishedAction { key: action.digest, result: self.run_at_once(action)?, milliseconds: 0 })
    }

    /// The macros that it predefines for this command line. It is asked once for each set of flags.
    pub fn predefined(&self, line: &CommandLine, cache: &Cache) -> Result<Predefined, ProbeFailure> {
        let Some(flags) = self.backend.probe_flags(line) else { return Ok(self.backend.assumed_macros(&line.options)) };
        let key = (self.identity, flags);
        if let Some(known) = Predefined::load(cache, &key) {
            return Ok(known);
        }
        let predefined = Predefined(self.probe(&NAMES, &key.1)?);
        predefined.save(cache, &key);
        Ok(predefined)
    }

    /// Each macro's fully expanded text under these flags, or `None` if it is not defined.
    pub(super) fn probe(&self, names: &[&str], flags: &[String]) -> Result<Vec<Option<String>>, ProbeFailure> {
        let action = self.seal(Action {
            files: vec![(PROBE_FILE.to_owned(), source(names).into())],
            main: PROBE_FILE.to_owned(),
            arguments: flags.to_vec(),
            ..Action::default()
        });
        let _token = self.token();
        let result = self.run_at_once(&action).map_err(|fault| ProbeFailure::Fault(fault, action.clone()))?;
        let messages = parse_messages(&result.messages);
        let answers: Vec<Option<String>> = messages
            .iter()
            .filter_map(|message| message.text.strip_prefix(TAG)?.rsplit_once(TAG))
            .map(|(answer, _)| answer.strip_prefix('=').map(str::to_owned))
            .collect();
        if answers.len() == names.len() {
            return Ok(answers);
        }
        let errors: Vec<_> = messages.iter().filter(|message| message.is_error).collect();
        if errors.is_empty() || errors.iter().any(|error| error.file.is_some()) {
            return Err(ProbeFailure::Fault(Fault::NoMacros { printed: result.messages }, action));
        }
        Err(ProbeFailure::Refused(errors.iter().map(|error| error.text.as_str()).collect::<Vec<_>>().join("\n")))
    }
}

/// It ends in an error, so it needs no entry point and suits every profile.
fn source(names: &[&str]) -> String {
    let mut text =
        String::from("#define KILN_QUOTE(...) #__VA_ARGS__\n#define KILN_TEXT(...) KILN_QUOTE(__VA_ARGS__)\n");
    for name in names {
        text += &format!("#ifdef {name}\n#pragma message(\"{TAG}=\" KILN_TEXT({name}) \"{TAG}\")\n");
        text += &format!("#else\n#pragma message(\"{TAG}{TAG}\")\n#endif\n");
    }
    text + "#error end of the probe\n"
}
