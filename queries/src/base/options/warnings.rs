//! What the flags say of the preprocessor's warnings.
//!
//! The compiler gets a slice with no directives or comments in it, so it cannot give these itself. Kiln gives the
//! common ones, and hands over the original source where a rare one may arise.

use serde::Serialize;

/// These are off by default, and Kiln cannot tell where they arise.
const UNMODELLED: [&str; 9] = [
    "date-time",
    "disabled-macro-expansion",
    "everything",
    "gnu-zero-variadic-macro-arguments",
    "newline-eof",
    "pedantic",
    "reserved-id-macro",
    "unused-macros",
    "variadic-macros",
];

/// The warnings of DXC's preprocessor, grouped as its flags group them. That of NUL bytes is missing, since Kiln
/// refuses a file that has any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Warning {
    BackslashNewline,
    BuiltinRedefined,
    Comment,
    ContinuedLineComment,
    ExtraTokens,
    HeaderGuard,
    InvalidToken,
    MacroRedefined,
    Multichar,
    Trigraphs,
    Undef,
    Unicode,
    UnsignedLiteral,
    /// What `#warning` asks for.
    Requested,
    /// Those that have no flag of their own.
    Unnamed,
}

/// Each warning, whether it is on by default, and the `-W` flags that it answers to, its own first.
const WARNINGS: [(Warning, bool, &[&str]); 15] = [
    (Warning::BackslashNewline, true, &["backslash-newline-escape"]),
    (Warning::BuiltinRedefined, true, &["builtin-macro-redefined"]),
    (Warning::Comment, true, &["comment", "comments", "most", "all"]),
    (Warning::ContinuedLineComment, false, &["comment", "comments", "most", "all"]),
    (Warning::ExtraTokens, true, &["extra-tokens", "endif-labels"]),
    (Warning::HeaderGuard, true, &["header-guard"]),
    (Warning::InvalidToken, true, &["invalid-pp-token"]),
    (Warning::MacroRedefined, true, &["macro-redefined"]),
    (Warning::Multichar, true, &["multichar", "most", "all"]),
    (Warning::Trigraphs, true, &["trigraphs", "most", "all"]),
    (Warning::Undef, false, &["undef"]),
    (Warning::Unicode, true, &["unicode"]),
    (Warning::UnsignedLiteral, true, &["implicitly-unsigned-literal"]),
    (Warning::Requested, true, &["#warnings"]),
    (Warning::Unnamed, true, &[]),
];

impl Warning {
    pub fn flags(self) -> &'static [&'static str] {
        WARNINGS[self as usize].2
    }

    /// Whether this `-W` flag, given without its `-W`, has a say in any warning of the preprocessor's.
    pub fn is_flag(name: &str) -> bool {
        UNMODELLED.contains(&name) || WARNINGS.iter().any(|(.., flags)| flags.contains(&name))
    }
}

/// A bit for each [`Warning`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Warnings {
    shown: u16,
    errors: u16,
}

impl Warnings {
    /// `flags` are without their dashes, in the order given.
    pub(super) fn of(flags: &[&str]) -> Self {
        let mut warnings = Self::default();
        let all_are_errors = are_all_errors(flags);
        for (warning, is_on_by_default, names) in WARNINGS {
            let Treatment { is_on, is_error } = treatment(flags, names);
            // Only `-Werror=name` outweighs `-no-warnings`.
            if is_on.unwrap_or(is_on_by_default) && (is_error == Some(true) || !are_all_off(flags)) {
                warnings.shown |= 1 << warning as u16;
                warnings.errors |= u16::from(is_error.unwrap_or(all_are_errors)) << warning as u16;
            }
        }
        warnings
    }

    pub(crate) fn shows(self, warning: Warning) -> bool {
        self.shown >> warning as u16 & 1 == 1
    }

    pub(crate) fn is_error(self, warning: Warning) -> bool {
        self.errors >> warning as u16 & 1 == 1
    }

    /// Whether `-Wundef` is on.
    pub fn shows_undefined_macros(self) -> bool {
        self.shows(Warning::Undef)
    }
}

/// Whether the flags ask for a warning that only the original source can draw, anywhere.
pub(super) fn need_original(flags: &[&str]) -> bool {
    !are_all_off(flags) && UNMODELLED.into_iter().any(|name| treatment(flags, &[name]).is_on == Some(true))
}

/// Whether the flags may turn off DXC's errors about `return`, which are warnings that it treats as errors.
pub(super) fn may_allow_bad_returns(flags: &[&str]) -> bool {
    let Treatment { is_on, is_error } = treatment(flags, &["return-type", "most", "all"]);
    are_all_off(flags) || is_on == Some(false) || is_error == Some(false)
}

/// Whether the flags surely make an error of DXC's warning that a vector or a matrix is cut.
pub(super) fn refuse_truncation(flags: &[&str]) -> bool {
    let Treatment { is_on, is_error } = treatment(flags, &["conversion", "non-gcc"]);
    !are_all_off(flags) && is_on != Some(false) && is_error.unwrap_or(are_all_errors(flags))
}

fn are_all_errors(flags: &[&str]) -> bool {
    flags.iter().any(|flag| matches!(*flag, "WX" | "Werror"))
}

fn are_all_off(flags: &[&str]) -> bool {
    flags.iter().any(|flag| matches!(*flag, "w" | "no-warnings"))
}

/// What the flags say of one warning.
#[derive(Clone, Copy, Default)]
struct Treatment {
    /// None leaves it as the compiler has it by default.
    is_on: Option<bool>,
    /// None leaves it to `-WX`.
    is_error: Option<bool>,
}

fn treatment(flags: &[&str], names: &[&str]) -> Treatment {
    let mut treatment = Treatment::default();
    for flag in flags {
        match names.iter().find_map(|name| flag.strip_suffix(name)) {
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
