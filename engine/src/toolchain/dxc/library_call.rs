//! What DXC's own driver does to its flags before calling the library.
//!
//! The stand-in `dxc` of the tests includes this file, so it depends on nothing else in the crate.

use kiln_queries::base::options::table::Argument;

pub(crate) fn last_value<'a>(arguments: &[Argument<'a>], flag: &str) -> Option<&'a str> {
    arguments.iter().rev().find_map(|argument| argument.value_of(flag))
}

/// The call that `dxc` makes for a command line. Debug information records the arguments, so even their order and
/// repetition must match for the bytes to.
#[derive(Debug, PartialEq)]
pub(crate) struct LibraryCall {
    pub entry: String,
    pub profile: String,
    pub arguments: Vec<String>,
    pub wants_debug: bool,
    /// What `dxc` itself prints ahead of the library's messages.
    pub warning: &'static str,
}

impl LibraryCall {
    /// `arguments` leaves out the input file. An error is the message with which `dxc` refuses them.
    pub(crate) fn new(arguments: &[Argument]) -> Result<LibraryCall, &'static str> {
        let mut call = LibraryCall {
            entry: last_value(arguments, "E").unwrap_or("main").to_owned(),
            profile: last_value(arguments, "T").unwrap_or_default().to_owned(),
            arguments: Vec::new(),
            wants_debug: last_value(arguments, "Fd").is_some(),
            warning: "",
        };
        if call.wants_debug && !arguments.iter().any(|argument| matches!(argument.name(), Some("Zi" | "Zs"))) {
            return Err("error: -Fd needs debug information: add -Zi or -Zs\n");
        }
        let for_the_library = arguments.iter().filter(|argument| !is_for_the_driver_only(argument));
        call.arguments.extend(for_the_library.flat_map(Argument::words));
        call.raise_old_profile();
        // `dxc` hands over each definition twice: among the flags, and in a list that the library appends.
        let definitions = arguments.iter().filter(|argument| argument.name() == Some("D"));
        call.arguments.extend(definitions.flat_map(Argument::words));
        Ok(call)
    }

    fn raise_old_profile(&mut self) {
        if let Some((stage, model @ ("4_0" | "4_1" | "5_0" | "5_1"))) = self.profile.split_once('_') {
            if model != "5_1" {
                self.arguments.push("-flegacy-resource-reservation".to_owned());
            }
            self.profile = format!("{stage}_6_0");
            self.warning = "warning: Promoting older shader model profile to 6.0 version.\n";
        }
    }
}

/// These shape what `dxc` prints, and the library would refuse them.
fn is_for_the_driver_only(argument: &Argument) -> bool {
    matches!(argument.name(), Some("Fc" | "Fe" | "Fh" | "Vn" | "Cc" | "Lx" | "Ni" | "No" | "nologo"))
}
