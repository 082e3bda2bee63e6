//! Which of the preprocessor's warnings the flags ask for.
//!
//! The compiler gets a slice with no directives in it, so it cannot give these itself. Kiln gives `-Wundef`. For the
//! others it hands over the original source: only where they could arise if it can tell, and always if it cannot.

use super::Switches;

/// Kiln cannot tell where these arise.
const UNMODELLED: [&str; 12] = [
    "backslash-newline-escape",
    "builtin-macro-redefined",
    "date-time",
    "disabled-macro-expansion",
    "everything",
    "gnu-zero-variadic-macro-arguments",
    "header-guard",
    "newline-eof",
    "pedantic",
    "reserved-id-macro",
    "unused-macros",
    "variadic-macros",
];

/// What the flags say of one warning.
#[derive(Clone, Copy, Default)]
struct Treatment {
    /// None leaves it as the compiler has it by default.
    is_on: Option<bool>,
    /// None leaves it to `-WX`.
    is_error: Option<bool>,
}

/// `flags` are without their dashes, in the order given.
pub(super) fn switches(flags: &[&str]) -> Switches {
    if flags.iter().any(|flag| matches!(*flag, "w" | "no-warnings")) {
        return Switches::empty();
    }
    let all_are_errors = flags.iter().any(|flag| matches!(*flag, "WX" | "Werror"));
    let is_named = |name| treatment(flags, name).is_on == Some(true);
    let is_error = |name, is_on_by_default| {
        let Treatment { is_on, is_error } = treatment(flags, name);
        is_on.unwrap_or(is_on_by_default) && is_error.unwrap_or(all_are_errors)
    };
    let matters = |name| is_named(name) || is_error(name, true);
    let mut switches = Switches::empty();
    switches.set(Switches::WARNS_OF_UNDEFINED, is_named("undef"));
    switches.set(Switches::REFUSES_UNDEFINED, is_error("undef", false));
    switches.set(Switches::REFUSES_WARNING_DIRECTIVE, is_error("#warnings", true));
    switches.set(Switches::CHECKS_REDEFINITIONS, matters("macro-redefined"));
    switches.set(Switches::CHECKS_EXTRA_TOKENS, matters("extra-tokens") || is_named("endif-labels"));
    switches.set(Switches::CHECKS_COMMENTS, matters("comment"));
    switches.set(Switches::NEEDS_ORIGINAL, UNMODELLED.into_iter().any(is_named));
    switches
}

fn treatment(flags: &[&str], name: &str) -> Treatment {
    let mut treatment = Treatment::default();
    for flag in flags {
        match flag.strip_suffix(name) {
            Some("W") => treatment.is_on = Some(true),
            Some("Wno-") => treatment.is_on = Some(false),
            Some("Werror=") => treatment = Treatment { is_on: Some(true), is_error: Some(true) },
            Some("Wno-error=") => treatment.is_error = Some(false),
            _ if *flag == "Wno-everything" => treatment.is_on = Some(false),
            _ if *flag == "Weverything" => treatment.is_on = treatment.is_on.or(Some(true)),
            _ => {}
        }
    }
    treatment
}
