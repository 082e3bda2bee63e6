//! Asking the compiler which macros it defines.

use super::{Compiler, Fault, Request, command_line, glslang, parse_messages};

const PROBE_FILE: &str = "kiln-probe.hlsl";
/// Brackets each answer, which keeps an empty one apart from the flag name that clang appends.
const TAG: &str = "@kiln@";

impl Compiler {
    /// Each macro's fully expanded text under these flags, or `None` if it is not defined.
    ///
    /// `Ok(None)` when the compiler gave no answer, as when it refuses the flags.
    pub(crate) fn predefined(
        &self,
        names: &[&str],
        arguments: &[String],
    ) -> Result<Option<Vec<Option<String>>>, Fault> {
        if let Some(program) = self.executable.as_ref().filter(|_| self.is_glslang) {
            return glslang::predefined(program, names, arguments, &self.limit);
        }
        let mut flags = Vec::new();
        for argument in command_line::parse(arguments) {
            if !argument.switch().is_some_and(alters_messages) {
                argument.append_to(&mut flags);
            }
        }
        let files = vec![(PROBE_FILE.to_owned(), probe(names).into())];
        let outcome = self.compile(&Request { files, main: PROBE_FILE.to_owned(), arguments: flags })?;

        let messages = parse_messages(&outcome.messages);
        let answers: Vec<Option<String>> = messages
            .iter()
            .filter_map(|message| message.text.strip_prefix(TAG)?.rsplit_once(TAG))
            .map(|(answer, _)| answer.strip_prefix('=').map(str::to_owned))
            .collect();
        Ok((answers.len() == names.len()).then_some(answers))
    }
}

fn alters_messages(switch: &str) -> bool {
    switch.starts_with('W') || switch.starts_with("fdiagnostics-") || matches!(switch, "w" | "no-warnings" | "verify")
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
