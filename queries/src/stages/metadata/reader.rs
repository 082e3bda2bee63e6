//! Typed access to an entry's attributes, with a finding for each that is missing or out of range.

use std::ops::RangeInclusive;

use super::Facts;
use crate::base::diagnostic::{Finding, Lint, Severity};
use crate::stages::attributes::Argument;

pub(super) struct Reader<'a> {
    pub facts: &'a Facts,
    pub findings: Vec<Finding<Option<usize>>>,
}

impl<'a> Reader<'a> {
    pub fn new(facts: &'a Facts) -> Self {
        Self { facts, findings: Vec::new() }
    }

    pub fn report(&mut self, finding: Finding<Option<usize>>) {
        self.findings.push(finding);
    }

    /// The limits are those of DXIL's validator, which never sees SPIR-V.
    pub fn invalid(&mut self, attribute: Option<usize>, message: String, help: impl Into<String>) {
        let severity = if self.facts.is_vulkan { Severity::Warning } else { Severity::Error };
        self.report(Finding::new(Lint::InvalidAttribute, message).with_severity(severity).at(attribute).help(help));
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.facts.attributes.iter().position(|attribute| attribute.name == name)
    }

    pub fn require(&mut self, name: &str, example: &str) {
        if self.find(name).is_none() {
            let finding = Finding::new(
                Lint::MissingAttribute,
                format!("a {} shader needs a `{name}` attribute", self.facts.stage),
            );
            // For SPIR-V, DXC insists only on these; Vulkan lets either tessellation stage give the rest.
            if self.facts.is_vulkan && !matches!(name, "numthreads" | "maxvertexcount") {
                return;
            }
            self.report(finding.at(None).help(format!("put, say, `[{name}({example})]` before the function")));
        }
    }

    pub fn numbers_at(&mut self, index: usize) -> Option<Vec<f64>> {
        let attribute = &self.facts.attributes[index];
        let number = |argument: &Argument| if let Argument::Number(number) = argument { Some(*number) } else { None };
        let numbers: Option<Vec<f64>> = attribute.arguments.iter().map(number).collect();
        if numbers.is_none() {
            let finding = Finding::new(
                Lint::NotUnderstood,
                format!("the arguments of `{}` could not be worked out", attribute.name),
            );
            self.report(
                finding.at(Some(index)).help("they go unchecked; use literals, enumerators or `static const` values"),
            );
        }
        numbers
    }

    /// Out-of-range values become the nearest `u32`, which no limit admits.
    pub fn integers<const N: usize>(&mut self, name: &str) -> Option<[u32; N]> {
        let index = self.find(name)?;
        let numbers = <[f64; N]>::try_from(self.numbers_at(index)?);
        if numbers.is_err() {
            self.invalid(Some(index), format!("`{name}` takes {N} argument(s)"), "give each as a constant");
        }
        Some(numbers.ok()?.map(|number| if number < 0.0 { u32::MAX } else { number as u32 }))
    }

    pub fn integer(&mut self, name: &str, range: RangeInclusive<u32>) -> Option<u32> {
        let [value] = self.integers(name)?;
        if !range.contains(&value) {
            self.invalid(
                self.find(name),
                format!("`{name}` cannot be {value}"),
                format!("it must be from {} to {}", range.start(), range.end()),
            );
        }
        Some(value)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        match self.facts.attributes[self.find(name)?].arguments.first()? {
            Argument::Text(text) => Some(text.clone()),
            _ => None,
        }
    }

    pub fn word(&mut self, name: &str, choices: &[&str]) -> Option<String> {
        let word = self.text(name)?.to_ascii_lowercase();
        if !choices.contains(&word.as_str()) {
            self.invalid(
                self.find(name),
                format!("`{name}` cannot be \"{word}\" here"),
                format!("write one of: {}", choices.join(", ")),
            );
        }
        Some(word)
    }

    pub fn required_word(&mut self, name: &str, choices: &[&str]) -> Option<String> {
        self.require(name, &format!("\"{}\"", choices.first()?));
        self.word(name, choices)
    }

    pub fn at_most(&mut self, what: &str, value: u64, limit: u64, attribute: Option<usize>) {
        if value > limit {
            self.invalid(attribute, format!("too many {what}: {value}"), format!("the limit is {limit}"));
        }
    }
}
