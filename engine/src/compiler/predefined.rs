//! Asking the compiler which macros it defines.

use kiln_queries::base::options::table::{self, Argument};

use super::{Compiler, Fault, Request, parse_messages};

const PROBE_FILE: &str = "kiln-probe.hlsl";
/// Brackets each answer, which keeps an empty one apart from the flag name that clang appends.
const TAG: &str = "@kiln@";

/// Why the compiler's macros are not known.
#[derive(Debug)]
pub(crate) enum ProbeFailure {
    /// It refuses these flags, and so any shader. This holds its errors.
    Refused(String),
    Fault(Fault),
}

impl Compiler {
    /// The shader that makes the compiler tell its macros under these flags.
    pub(crate) fn probe(names: &[&str], arguments: &[String]) -> Request {
        let arguments = table::split(arguments);
        let kept = arguments.iter().filter(|argument| !argument.name().is_some_and(alters_messages));
        Request {
            files: vec![(PROBE_FILE.to_owned(), probe(names).into())],
            main: PROBE_FILE.to_owned(),
            arguments: kept.flat_map(Argument::words).collect(),
            ..Request::default()
        }
    }

    /// Each macro's fully expanded text under these flags, or `None` if it is not defined.
    pub(crate) fn predefined(&self, names: &[&str], arguments: &[String]) -> Result<Vec<Option<String>>, ProbeFailure> {
        let outcome = self.compile(&Self::probe(names, arguments)).map_err(ProbeFailure::Fault)?;
        let messages = parse_messages(&outcome.messages);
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
            return Err(ProbeFailure::Fault(Fault::NoMacros { printed: outcome.messages }));
        }
        Err(ProbeFailure::Refused(errors.iter().map(|error| error.text.as_str()).collect::<Vec<_>>().join("\n")))
    }
}

fn alters_messages(switch: &str) -> bool {
    ["W", "fdiagnostics-", "verify"].iter().any(|start| switch.starts_with(start))
        || matches!(switch, "w" | "no-warnings")
}

/// It ends in an error, so it needs no entry point and suits every profile.
fn probe(names: &[&str]) -> String {
    let mut text =
        String::from("#define KILN_QUOTE(...) #__VA_ARGS__\n#define KILN_TEXT(...) KILN_QUOTE(__VA_ARGS__)\n");
    for name in names {
        text += &format!("#ifdef {name}\n#pragma message(\"{TAG}=\" KILN_TEXT({name}) \"{TAG}\")\n");
        text += &format!("#else\n#pragma message(\"{TAG}{TAG}\")\n#endif\n");
    }
    text + "#error end of the probe\n"
}
