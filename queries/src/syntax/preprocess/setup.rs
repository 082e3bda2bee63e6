//! What the preprocessor starts from: the main file, the search path and the command line's macros.

use serde::Serialize;

use super::macros::{Macro, MacroForm, MacroId, MacroOrigin};
use super::predefined::{self, Predefined};
use super::{Mounts, builtin, join_path};
use crate::base::digest::Keyed;
use crate::base::options::{Options, Switches, Warnings};
use crate::base::symbol::Symbol;
use crate::syntax::pool::Pool;

/// One shader for one target, with all its permutations.
#[derive(Clone, Debug, Serialize)]
pub struct Job {
    pub file: String,
    pub include_folders: Vec<String>,
    pub mounts: Mounts,
    pub defines: Vec<(String, String)>,
    /// The macros that a list of permutations sets come last.
    pub axes: Vec<Axis>,
    pub predefined: Predefined,
    pub dialect: Dialect,
    #[serde(serialize_with = "digest_only")]
    pub options: Keyed<Options>,
}

/// Whose preprocessor will read the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Dialect {
    Dxc,
    Fxc,
    /// One that Kiln does not model, and that may take other branches.
    Foreign,
}

fn digest_only<S: serde::Serializer>(options: &Keyed<Options>, serializer: S) -> Result<S::Ok, S::Error> {
    options.digest.serialize(serializer)
}

/// A macro that takes each of several values, or a choice among keywords.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Axis {
    pub name: String,
    /// None leaves the macro undefined.
    pub values: Vec<Option<String>>,
    /// Whether each value is a keyword: a macro that is 1 at that value, and undefined at the others. The axis's own
    /// name is then no macro.
    pub is_one_of: bool,
}

impl Axis {
    #[doc(hidden)]
    pub fn new(name: String, values: Vec<Option<String>>) -> Self {
        Self { name, values, is_one_of: false }
    }

    pub fn keywords(&self) -> impl Iterator<Item = &str> {
        self.values.iter().filter(|_| self.is_one_of).flatten().map(String::as_str)
    }

    /// The names of the macros that it sets.
    pub fn macros(&self) -> impl Iterator<Item = &str> {
        self.keywords().chain((!self.is_one_of).then_some(self.name.as_str()))
    }

    /// The macro that it defines at the value with this index, and that macro's body.
    pub fn definition(&self, value: usize) -> Option<(&str, &str)> {
        let text = self.values.get(value)?.as_deref()?;
        Some(if self.is_one_of { (text, "1") } else { (&self.name, text) })
    }

    /// The index of the value at which it defines this keyword.
    pub fn value_of_keyword(&self, name: &str) -> Option<usize> {
        self.is_one_of.then(|| self.values.iter().position(|value| value.as_deref() == Some(name)))?
    }
}

/// Says what is wrong with `-D name=value`, if anything.
pub fn check_definition(name: &str, value: &str) -> Result<(), &'static str> {
    Macro::from_command_line(name, value).map(drop)
}

/// A [`Job`] with its macros interned, so that a permutation starts without reading any string.
#[derive(Debug, PartialEq)]
pub struct Setup {
    pub(super) file: Symbol,
    pub(super) include_folders: Vec<String>,
    pub(super) mounts: Mounts,
    pub(super) macros: Vec<(Symbol, MacroId)>,
    /// For each value of each axis, the macro that is written over `macros`.
    pub(super) axes: Vec<Vec<(Symbol, MacroId)>>,
    pub(super) root_signature_macro: Option<Symbol>,
    pub(super) binding_table_macro: Option<Symbol>,
    pub(super) reads_any_macro: bool,
    pub(super) dialect: Dialect,
    pub(super) legacy_macros: bool,
    pub(super) ignore_line_directives: bool,
    pub(super) warnings: Warnings,
}

impl Setup {
    pub fn new(job: &Job, pool: &Pool) -> Self {
        let define = |name: &str, value: Option<&str>, origin| {
            let (name, definition) = match value.map(|value| Macro::from_command_line(name, value)) {
                Some(Ok((name, definition))) => (name, Macro { origin, ..definition }),
                _ => (Symbol::new(name), Macro::without_body(MacroForm::Absent, origin)),
            };
            (name, pool.intern_macro(definition))
        };
        let built_in = pool.intern_macro(Macro::without_body(MacroForm::Builtin, MacroOrigin::Text));
        let mut macros: Vec<_> = builtin::names(job.dialect).into_iter().map(|name| (name, built_in)).collect();
        for (index, (name, value)) in predefined::NAMES.iter().zip(&job.predefined.0).enumerate() {
            macros.push(define(name, value.as_deref(), MacroOrigin::Compiler(index as u8)));
        }
        macros.extend(job.defines.iter().map(|(name, value)| define(name, Some(value), MacroOrigin::Text)));
        let mut axes = Vec::new();
        for (index, axis) in job.axes.iter().enumerate() {
            let always_defined = !axis.is_one_of && axis.values.iter().all(Option::is_some);
            let origin = MacroOrigin::Axis { index: index as u16, always_defined };
            // Finding that a keyword is undefined reads its axis too.
            macros.extend(axis.keywords().map(|keyword| define(keyword, None, origin)));
            let first_macro = axis.macros().next().unwrap_or(&axis.name);
            let at_value = |value| match axis.definition(value) {
                Some((name, body)) => (Symbol::new(name), define(name, Some(body), origin).1),
                None => define(first_macro, None, origin),
            };
            axes.push((0..axis.values.len()).map(at_value).collect());
        }
        let mut include_folders: Vec<String> = job.include_folders.iter().map(|folder| join_path("", folder)).collect();
        // FXC also looks in the folder that it runs in.
        if job.dialect == Dialect::Fxc {
            include_folders.push(String::new());
        }
        Self {
            file: Symbol::new(&join_path("", &job.file)),
            include_folders,
            mounts: job.mounts.clone(),
            macros,
            axes,
            root_signature_macro: job.options.macro_read_by_compiler().map(Symbol::new),
            binding_table_macro: job.options.binding_table_macro.as_deref().map(Symbol::new),
            reads_any_macro: job.options.has(Switches::READS_ANY_MACRO),
            dialect: job.dialect,
            legacy_macros: job.options.has(Switches::LEGACY_MACROS) || job.dialect == Dialect::Fxc,
            ignore_line_directives: job.options.has(Switches::IGNORE_LINE_DIRECTIVES),
            warnings: job.options.warnings,
        }
    }
}

/// Which value each axis has in the permutation numbered `index`. The first axis changes fastest.
pub fn values_at(axes: &[Axis], index: u64) -> impl Iterator<Item = usize> + Clone {
    axes.iter().scan(index, |index, axis| {
        let count = axis.values.len().max(1) as u64;
        let value = *index % count;
        *index /= count;
        Some(value as usize)
    })
}
