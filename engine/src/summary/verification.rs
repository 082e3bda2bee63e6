//! How slices compared with their originals.

use std::fmt;

use serde::Serialize;

use crate::base::diagnostic::Occurrence;
use crate::base::text::grouped;

/// How the slices compared with their originals. Permutations that preprocess alike count as one.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// The same bytes.
    pub identical: u64,
    /// The same code and interface; only parts that describe them differ, or the numbering of a SPIR-V module.
    pub same_code: u64,
    /// The same interface, and the same live operations on the same values. Their order, or dead code, differs.
    pub same_interface: u64,
    /// Any other difference, from the original or from a second permutation with the same binary: a fault of Kiln's.
    pub mismatched: u64,
    /// The slice compiles and the original does not. The errors are among the summary's diagnostics.
    pub hidden_errors: u64,
    /// No slice was compared, since a build uses the original or fails.
    pub skipped: u64,
    /// How many of all these were also compared with the original of a second permutation that gets the same binary.
    pub second_members: u64,
    /// Every comparison that was not identical, the gravest first.
    pub differences: Vec<Difference>,
}

/// Permutations of one shader whose slices differ from their originals in the same way.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// `same_code`, `same_interface` or `mismatched`, as in [`Verification`].
    pub kind: &'static str,
    /// The container parts, or the lists of a SPIR-V module's interface, that differ. The first is `grouping` if the
    /// binary is wrong for a second permutation that gets it.
    pub parts: Vec<String>,
    /// For wrong grouping, the axes of one permutation that gets a wrong binary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    /// Which permutations.
    #[serde(flatten)]
    pub occurrence: Occurrence,
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Difference { kind, parts, member, occurrence } in &self.differences {
            writeln!(f, "{} ({}) {occurrence}", kind.replace('_', " "), parts.join(", "))?;
            if let Some(member) = member {
                writeln!(f, "  the binary of another permutation is wrong for {member}")?;
            }
        }
        let rows = [
            (self.identical, "identical"),
            (self.same_code, "same code"),
            (self.same_interface, "same interface"),
            (self.mismatched, "mismatched"),
            (self.hidden_errors, "with errors in dead code"),
            (self.skipped, "skipped"),
        ];
        rows.into_iter().try_for_each(|(count, what)| writeln!(f, "{:>9} {what}", grouped(count)))
    }
}
