//! Findings as users get them: each once, with the permutations that it occurs in.

use std::fmt;

use kiln_queries::base::diagnostic::{Finding, Location, Severity};
use serde::Serialize;

use super::text::{counted, grouped};

/// How many occurrences of one diagnostic are spelled out in text.
const MOST_OCCURRENCES: usize = 8;

/// One distinct problem.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// A stable name, such as `overlapping-bindings`.
    pub name: &'static str,
    /// An error fails the permutations that it occurs in.
    pub severity: Severity,
    /// One sentence that says what is wrong.
    pub message: String,
    /// The places involved, the main one first. There may be none.
    pub labels: Vec<Label>,
    /// Hints on what to do.
    pub help: Vec<String>,
    /// Where in the project it occurs. Empty for a single job, and for a problem that is no shader's.
    pub occurrences: Vec<Occurrence>,
}

/// A place, and what it has to do with a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Label {
    /// Its path starts from the working directory.
    #[serde(flatten)]
    pub location: Location,
    /// May be empty.
    pub message: String,
}

/// The permutations of one shader and target that have a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Occurrence {
    /// The shader's name.
    pub shader: String,
    /// None if the manifest names no targets.
    pub target: Option<String>,
    /// Such as `SKINNED=1 and LIGHTS=8`. Empty if all permutations have it, or only a sample was looked at.
    pub condition: String,
    /// How many permutations have it.
    pub count: u64,
    /// How many the shader has, or the sample.
    pub total: u64,
    /// Whether only a sample of the shader's permutations was looked at.
    #[serde(rename = "sampled", skip_serializing_if = "std::ops::Not::not")]
    pub is_sampled: bool,
    /// A command line that shows the problem in one of them.
    pub reproduce: String,
}

impl Diagnostic {
    /// `show` turns a path of the project into one that the user can open.
    pub(crate) fn new(finding: &Finding<Location>, show: impl Fn(&str) -> String) -> Self {
        let label = |(location, message): &(Location, String)| {
            let mut location = location.clone();
            location.file = show(&location.file);
            Label { location, message: message.clone() }
        };
        Self {
            name: finding.lint.name(),
            severity: finding.severity,
            message: finding.message.clone(),
            labels: finding.labels.iter().map(label).collect(),
            help: finding.help.clone(),
            occurrences: Vec::new(),
        }
    }

    /// The first few occurrences as text, and how many others there are.
    #[doc(hidden)]
    pub fn occurrence_notes(&self) -> Vec<String> {
        let mut notes: Vec<String> = self.occurrences.iter().take(MOST_OCCURRENCES).map(ToString::to_string).collect();
        let others = self.occurrences.len() - notes.len();
        if others > 0 {
            notes.push(format!("and in {}", counted(others as u64, "more shader")));
        }
        notes
    }

    pub(crate) fn configuration(message: String, location: Option<Location>, help: Vec<String>) -> Self {
        let labels = Vec::from_iter(location.map(|location| Label { location, message: String::new() }));
        Self { name: "configuration", severity: Severity::Error, message, labels, help, occurrences: Vec::new() }
    }
}

/// One line in MSVC's form, which IDEs recognize.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.labels.first() {
            Some(Label { location, .. }) => write!(f, "{}({},{})", location.file, location.line, location.column)?,
            None => f.write_str("kiln")?,
        }
        let severity = if self.severity == Severity::Error { "error" } else { "warning" };
        write!(f, ": {severity} {}: {}", self.name, self.message.replace('\n', " "))?;
        self.occurrence_notes().iter().try_for_each(|note| write!(f, " [{note}]"))?;
        self.help.iter().try_for_each(|help| write!(f, " ({})", help.replace('\n', " ")))
    }
}

impl fmt::Display for Occurrence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in {}", self.shader)?;
        self.target.iter().try_for_each(|target| write!(f, " for {target}"))?;
        if !self.condition.is_empty() {
            write!(f, " when {}", self.condition)?;
        }
        match self.total {
            total if self.is_sampled => write!(f, ": {} of {} sampled", grouped(self.count), grouped(total)),
            1 => Ok(()),
            total => write!(f, ": {} of {} permutations", grouped(self.count), grouped(total)),
        }
    }
}
