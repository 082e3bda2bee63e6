//! ShaderMake's command line.

use std::path::{Path, PathBuf};

use super::syntax::Grammar;

const OUTPUT_KINDS: [&str; 4] = ["binary", "header", "binaryBlob", "headerBlob"];

#[rustfmt::skip]
const GRAMMAR: Grammar = Grammar {
    switches: &[
        "help", "binary", "header", "binaryBlob", "headerBlob", "WX", "allResourcesBound", "PDB", "embedPDB",
        "stripReflection", "matrixRowMajor", "hlsl2021", "slang", "slangHLSL", "ignoreConfigDir", "flatten", "force",
        "serial", "continue", "verbose", "colorize", "compactProgress", "noRegShifts", "useAPI",
    ],
    valued: &[
        "platform", "config", "out", "compiler", "shaderModel", "optimization", "define", "include", "compilerOptions",
        "sourceDir", "outputExt", "relaxedInclude", "retryCount", "project", "vulkanVersion", "spirvExt",
        "vulkanMemoryLayout", "sRegShift", "tRegShift", "bRegShift", "uRegShift",
    ],
    letters: &[
        ('h', "help"), ('p', "platform"), ('c', "config"), ('o', "out"), ('b', "binary"), ('B', "binaryBlob"),
        ('H', "headerBlob"), ('m', "shaderModel"), ('O', "optimization"), ('D', "define"), ('I', "include"),
        ('X', "compilerOptions"), ('f', "force"),
    ],
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Platform {
    Dxbc,
    Dxil,
    Spirv,
}

impl Platform {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dxbc => "dxbc",
            Self::Dxil => "dxil",
            Self::Spirv => "spirv",
        }
    }
}

#[derive(Debug)]
pub(super) struct Options {
    switches: Vec<&'static str>,
    names_platform: bool,
    output_folder: Option<PathBuf>,
    pub platform: Platform,
    pub config: Option<PathBuf>,
    pub compiler: Option<PathBuf>,
    pub model: String,
    pub optimization: i64,
    pub defines: Vec<String>,
    pub include_folders: Vec<String>,
    pub raw_flags: Vec<String>,
    pub source_folder: String,
    pub extension: String,
    pub vulkan_version: String,
    pub spirv_extensions: Vec<String>,
    pub memory_layout: Option<String>,
    /// By register letter.
    pub shifts: Vec<(char, i64)>,
    pub strays: Vec<String>,
}

impl Options {
    /// None if the words ask for help.
    pub fn parse(words: &[String]) -> Result<Option<Self>, String> {
        let parsed = GRAMMAR.parse(words)?;
        if parsed.switches.contains(&"help") {
            return Ok(None);
        }
        let platform = match parsed.last("platform").as_deref() {
            Some("DXBC") => Platform::Dxbc,
            Some("DXIL") | None => Platform::Dxil,
            Some("SPIRV") => Platform::Spirv,
            Some(other) => return Err(format!("there is no platform `{other}`; write DXBC, DXIL or SPIRV")),
        };
        let memory_layout = parsed.last("vulkanMemoryLayout");
        if memory_layout
            .as_deref()
            .is_some_and(|it| platform != Platform::Spirv || !["dx", "gl", "scalar"].contains(&it))
        {
            return Err("`--vulkanMemoryLayout` is `dx`, `gl` or `scalar`, and needs `--platform SPIRV`".into());
        }
        if parsed.integer("retryCount")?.is_some_and(i64::is_negative) {
            return Err("`--retryCount` cannot be negative".into());
        }
        let extension = parsed.last("outputExt").unwrap_or_else(|| format!(".{}", platform.name()));
        if extension.contains(['/', '\\', ':']) {
            return Err("`--outputExt` ends a file's name, so it cannot hold `/`, `\\` or `:`".into());
        }
        let mut shifts = Vec::new();
        for (letter, default) in [('s', 100), ('t', 200), ('b', 300), ('u', 400)] {
            shifts.push((letter, parsed.integer(&format!("{letter}RegShift"))?.unwrap_or(default)));
        }
        let built_in = ["SPV_EXT_descriptor_indexing", "KHR"].map(String::from);
        Ok(Some(Self {
            names_platform: parsed.last("platform").is_some(),
            output_folder: parsed.last("out").map(PathBuf::from),
            platform,
            config: parsed.last("config").map(PathBuf::from),
            compiler: parsed.last("compiler").map(PathBuf::from),
            model: parsed.model()?.unwrap_or_else(|| "6_5".into()),
            optimization: parsed.optimization()?.unwrap_or(3),
            defines: parsed.all("define"),
            include_folders: parsed.all("include"),
            raw_flags: parsed.raw_words("compilerOptions")?,
            source_folder: parsed.last("sourceDir").unwrap_or_default(),
            extension,
            vulkan_version: parsed.last("vulkanVersion").unwrap_or_else(|| "1.3".into()),
            spirv_extensions: built_in.into_iter().chain(parsed.all("spirvExt")).collect(),
            memory_layout,
            shifts,
            switches: parsed.switches,
            strays: parsed.strays,
        }))
    }

    pub fn has(&self, switch: &str) -> bool {
        debug_assert!(GRAMMAR.switches.contains(&switch));
        self.switches.contains(&switch)
    }

    pub fn drives_dxc(&self) -> bool {
        self.platform != Platform::Dxbc && !self.has("slang")
    }

    /// The output folder, and the compiler's absolute path.
    pub fn required_for_build(&self) -> Result<(&Path, PathBuf), String> {
        if !self.names_platform {
            return Err("name the platform with `--platform DXBC`, `DXIL` or `SPIRV`".into());
        }
        if !OUTPUT_KINDS.iter().any(|kind| self.has(kind)) {
            return Err(format!("ask for at least one of `--{}`", OUTPUT_KINDS.join("`, `--")));
        }
        let output_folder = self.output_folder.as_deref().ok_or("name the output folder with `--out DIR`")?;
        let compiler = self.compiler.as_deref().ok_or("name the compiler with `--compiler PATH`")?;
        let found = std::path::absolute(compiler).ok().filter(|path| path.exists());
        let missing = || format!("there is no compiler at `{}`; PATH is not searched", compiler.display());
        Ok((output_folder, found.ok_or_else(missing)?))
    }
}
