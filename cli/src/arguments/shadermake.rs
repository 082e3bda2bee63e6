//! ShaderMake's command line. A fuzz target includes this file, so it depends on nothing else in the crate.

use std::path::{Path, PathBuf};

use kiln_engine::commands::shadermake::{Forms, Grammar, Options, Parsed, Platform};

pub const HELP: &str = include_str!("shadermake.txt");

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
        "vulkanMemoryLayout", "sRegShift", "tRegShift", "bRegShift", "uRegShift", "cache-dir",
    ],
    letters: &[
        ('h', "help"), ('p', "platform"), ('c', "config"), ('o', "out"), ('b', "binary"), ('B', "binaryBlob"),
        ('H', "headerBlob"), ('m', "shaderModel"), ('O', "optimization"), ('D', "define"), ('I', "include"),
        ('X', "compilerOptions"), ('f', "force"),
    ],
};

/// A command line that has been read.
pub struct CommandLine {
    parsed: Parsed,
}

/// What `kiln shadermake` needs besides the options.
pub struct BuildArguments {
    pub output_folder: PathBuf,
    /// Absolute.
    pub compiler: PathBuf,
    pub cache_folder: Option<PathBuf>,
    pub is_serial: bool,
}

impl CommandLine {
    /// Reads the words after the program's name. None if they ask for help.
    pub fn parse(words: &[String]) -> Result<Option<Self>, String> {
        let parsed = GRAMMAR.parse(words)?;
        Ok((!parsed.has("help")).then_some(Self { parsed }))
    }

    pub fn for_build(&self) -> Result<(Options, BuildArguments), String> {
        let parsed = &self.parsed;
        let options = self.options(parsed.last("config"))?;
        if parsed.last("platform").is_none() {
            return Err("name the platform with `--platform DXBC`, `DXIL` or `SPIRV`".into());
        }
        if !options.loose.is_any() && !options.blobs.is_any() {
            return Err("ask for at least one of `--binary`, `--header`, `--binaryBlob`, `--headerBlob`".into());
        }
        let output_folder = parsed.last("out").ok_or("name the output folder with `--out DIR`")?.into();
        let named: &Path = options.compiler.as_deref().ok_or("name the compiler with `--compiler PATH`")?;
        let missing = || format!("there is no compiler at `{}`; PATH is not searched", named.display());
        let compiler = std::path::absolute(named).ok().filter(|path| path.exists()).ok_or_else(missing)?;
        let cache_folder = parsed.last("cache-dir").map(PathBuf::from);
        Ok((options, BuildArguments { output_folder, compiler, cache_folder, is_serial: parsed.has("serial") }))
    }

    /// The config file may also stand alone.
    pub fn for_import(&self) -> Result<Options, String> {
        self.options(self.parsed.last("config").or_else(|| self.parsed.strays.first().cloned()))
    }

    fn options(&self, config: Option<String>) -> Result<Options, String> {
        let parsed = &self.parsed;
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
        if parsed.has("noRegShifts") {
            shifts.clear();
        }
        let built_in = ["SPV_EXT_descriptor_indexing", "KHR"].map(String::from);
        Ok(Options {
            platform,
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
            warnings_are_errors: parsed.has("WX"),
            all_resources_bound: parsed.has("allResourcesBound"),
            row_major: parsed.has("matrixRowMajor"),
            hlsl_2021: parsed.has("hlsl2021"),
            writes_pdb: parsed.has("PDB"),
            embeds_pdb: parsed.has("embedPDB"),
            strips_reflection: parsed.has("stripReflection"),
            uses_slang: parsed.has("slang"),
            slang_reads_hlsl: parsed.has("slangHLSL"),
            flattens: parsed.has("flatten"),
            is_forced: parsed.has("force"),
            continues: parsed.has("continue"),
            ignores_config_folder: parsed.has("ignoreConfigDir"),
            loose: Forms { binary: parsed.has("binary"), header: parsed.has("header") },
            blobs: Forms { binary: parsed.has("binaryBlob"), header: parsed.has("headerBlob") },
            config: config.ok_or("name the config file, as in `--config shaders.cfg`")?.into(),
        })
    }
}
