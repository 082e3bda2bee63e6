//! DXC's flags, and what its own driver does to them before calling the library.
//!
//! The stand-in `dxc` of the tests includes this file, so it depends on nothing else in the crate.

/// One flag with its value, or any other word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Argument<'a> {
    Valued { flag: &'static str, value: &'a str },
    Other(&'a str),
}

/// The flags that we read, whose value may be joined to them or follow them.
const VALUED: [&str; 14] =
    ["-D", "-E", "-I", "-T", "-Fc", "-Fd", "-Fe", "-Fh", "-Fi", "-Fo", "-Fre", "-Frs", "-Fsh", "-Vn"];

pub(crate) fn parse(words: &[String]) -> Vec<Argument<'_>> {
    let mut words = words.iter();
    let mut arguments = Vec::new();
    while let Some(word) = words.next() {
        let valued = word
            .strip_prefix(['-', '/'])
            .and_then(|name| VALUED.iter().find_map(|flag| Some((*flag, name.strip_prefix(&flag[1..])?))));
        arguments.push(match valued {
            Some((flag, "")) => words.next().map_or(Argument::Other(word), |value| Argument::Valued { flag, value }),
            Some((flag, value)) => Argument::Valued { flag, value },
            None => Argument::Other(word),
        });
    }
    arguments
}

impl<'a> Argument<'a> {
    pub(crate) fn value_of(self, wanted: &str) -> Option<&'a str> {
        match self {
            Argument::Valued { flag, value } if flag == wanted => Some(value),
            _ => None,
        }
    }

    /// The name of a flag that has no value, without its dash or slash.
    pub(crate) fn switch(self) -> Option<&'a str> {
        match self {
            Argument::Other(word) => word.strip_prefix(['-', '/']),
            Argument::Valued { .. } => None,
        }
    }

    pub(crate) fn append_to(self, words: &mut Vec<String>) {
        match self {
            Argument::Valued { flag, value } => words.extend([flag.to_owned(), value.to_owned()]),
            Argument::Other(word) => words.push(word.to_owned()),
        }
    }
}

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
            entry: last_value(arguments, "-E").unwrap_or("main").to_owned(),
            profile: last_value(arguments, "-T").unwrap_or_default().to_owned(),
            arguments: Vec::new(),
            wants_debug: last_value(arguments, "-Fd").is_some(),
            warning: "",
        };
        if call.wants_debug && !arguments.iter().any(|argument| matches!(argument.switch(), Some("Zi" | "Zs"))) {
            return Err("error: -Fd needs debug information: add -Zi or -Zs\n");
        }
        for argument in arguments.iter().filter(|argument| !is_for_the_driver_only(**argument)) {
            argument.append_to(&mut call.arguments);
        }
        call.raise_old_profile();
        // `dxc` hands over each definition twice: among the flags, and in a list that the library appends.
        for argument in arguments.iter().filter(|argument| argument.value_of("-D").is_some()) {
            argument.append_to(&mut call.arguments);
        }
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
fn is_for_the_driver_only(argument: Argument) -> bool {
    matches!(argument, Argument::Valued { flag: "-Fc" | "-Fe" | "-Fh" | "-Vn", .. })
        || matches!(argument.switch(), Some("Cc" | "Lx" | "Ni" | "No" | "nologo"))
}
