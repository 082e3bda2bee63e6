//! One config line after its braces are expanded: one compile.

use std::ops::Range;

use kiln_queries::syntax::preprocess::join_path;

use super::names;
use super::options::{Options, Platform};
use super::syntax::{self, Grammar};

#[rustfmt::skip]
const GRAMMAR: Grammar = Grammar {
    switches: &[],
    valued: &[
        "profile", "entryPoint", "define", "output", "optimization", "outputSuffix", "shaderModel",
        "compilerOptionsDXIL", "compilerOptionsSPIRV",
    ],
    letters: &[
        ('T', "profile"), ('E', "entryPoint"), ('D', "define"), ('o', "output"), ('O', "optimization"),
        ('s', "outputSuffix"), ('m', "shaderModel"),
    ],
};

pub(super) struct Permutation {
    /// Its line in the config.
    pub span: Range<usize>,
    /// Absolute.
    pub source: String,
    pub stage: String,
    pub model: String,
    pub entry: String,
    pub defines: Vec<String>,
    pub optimization: i64,
    pub raw_flags: Vec<String>,
    /// Its blob's path below the output folder, without the extension.
    pub shader_name: String,
}

impl Permutation {
    /// None if the platform has no such stage.
    pub fn parse(
        line: &str,
        span: Range<usize>,
        options: &Options,
        source_folder: &str,
    ) -> Result<Option<Self>, String> {
        let words = syntax::words(line);
        let (source, flags) = words.split_first().ok_or("the line names no source file")?;
        if source.starts_with('#') {
            return Err("the only directives are `#ifdef`, `#if 0`, `#if 1`, `#else` and `#endif`".into());
        }
        let parsed = GRAMMAR.parse(flags)?;
        if let Some(stray) = parsed.strays.first() {
            return Err(format!("`{stray}` is neither an option nor an option's value"));
        }
        let stage = parsed.last("profile").ok_or("the line has no profile, such as `-T ps`")?;
        let raw_flags = match options.platform {
            Platform::Dxbc if ["lib", "ms", "as"].contains(&stage.as_str()) => return Ok(None),
            Platform::Dxbc => Vec::new(),
            Platform::Dxil => parsed.raw_words("compilerOptionsDXIL")?,
            Platform::Spirv => parsed.raw_words("compilerOptionsSPIRV")?,
        };
        let entry = parsed.last("entryPoint").unwrap_or_else(|| "main".into());
        let suffix = parsed.last("outputSuffix").unwrap_or_default();
        Ok(Some(Self {
            span,
            shader_name: names::shader(source, &entry, &suffix, parsed.last("output"), options.flattens)?,
            source: join_path(source_folder, source),
            stage,
            model: parsed.model()?.unwrap_or_else(|| options.model.clone()),
            entry,
            defines: parsed.all("define"),
            optimization: parsed.optimization()?.unwrap_or(options.optimization),
            raw_flags,
        }))
    }

    pub fn profile(&self) -> String {
        format!("{}_{}", self.stage, self.model)
    }

    /// Its own file's path below the output folder, without the extension.
    pub fn name(&self) -> String {
        if self.defines.is_empty() {
            return self.shader_name.clone();
        }
        format!("{}_{:08X}", self.shader_name, names::hash(&self.key()))
    }

    pub fn key(&self) -> String {
        self.key_sorted_by(|define| define)
    }

    /// The reader in applications sorts by name alone, which puts `A=1` before `A2=1`.
    pub fn blob_key(&self) -> String {
        self.key_sorted_by(|define| split_define(define).0)
    }

    fn key_sorted_by(&self, part: fn(&str) -> &str) -> String {
        let mut defines: Vec<&str> = self.defines.iter().map(String::as_str).collect();
        defines.sort_by_key(|&define| (part(define), define));
        defines.join(" ")
    }
}

pub(super) fn split_define(define: &str) -> (&str, &str) {
    define.split_once('=').unwrap_or((define, "1"))
}
