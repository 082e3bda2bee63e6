//! DXC's flags as glslang's.

use kiln_queries::base::options::{CommandLine, Options, Stage, Switches, VulkanOptions};

/// Flags that are read from the parsed options, or that leave the module's meaning alone.
const PASSED_OVER: [&str; 24] = [
    "T",
    "E",
    "spirv",
    "Zpr",
    "Zpc",
    "Od",
    "O0",
    "O1",
    "O2",
    "O3",
    "HV",
    "w",
    "no-warnings",
    "nologo",
    "Vd",
    "Ges",
    "Qembed_debug",
    "Qstrip_reflect",
    "Qstrip_rootsignature",
    "rootsig-define",
    "all-resources-bound",
    "all_resources_bound",
    "fvk-auto-shift-bindings",
    "fvk-stage-io-order=decl",
];
const PASSED_OVER_PREFIXES: [&str; 4] = ["W", "fdiagnostics-", "fspv-target-env=", "fspv-entrypoint-name="];

/// All but the input and output files. An error says what glslang cannot do.
pub(super) fn translate(arguments: &[String]) -> Result<Vec<String>, String> {
    let line = CommandLine::parse(arguments).map_err(|error| error.to_string())?;
    let options = &line.options;
    let vulkan =
        options.vulkan.as_ref().ok_or("glslang compiles only for Vulkan; add `-spirv` to the target's `args`")?;
    if let Some(input) = line.input_files.first() {
        return Err(no_equivalent(&input.flag));
    }
    let mut words = vec!["-D", "-V", "--quiet", "--hlsl-iomap", "--auto-map-bindings", "-S", stage(options)?];
    words.extend(environment(vulkan)?.iter().flat_map(|name| ["--target-env", name]));
    match &vulkan.entry_name {
        Some(name) => words.extend(["-e", name, "--source-entrypoint", &options.entry]),
        None => words.extend(["-e", &options.entry]),
    }
    if options.has(Switches::ROW_MAJOR) {
        words.push("-P#pragma pack_matrix(row_major)");
    }
    // glslang's own `-Od` also skips legalization, without which Vulkan refuses the module.
    if !options.has(Switches::UNOPTIMIZED) {
        words.push("-Os");
    }
    for flag in &line.compiler_flags {
        translate_flag(flag, &mut words)?;
    }
    // glslang takes a shift of 0 for none at all, and so falls back on the one for all spaces.
    let is_shifted =
        |wanted| vulkan.shifts.iter().any(|&(class, amount, set)| class == wanted && amount != 0 && set.is_none());
    if vulkan.shifts.iter().any(|&(class, amount, set)| amount == 0 && set.is_some() && is_shifted(class)) {
        return Err("glslang cannot exempt one space from a shift for `all`; give each space its own shift".into());
    }
    let defines = line.defines.iter().map(|(name, value)| format!("-D{name}={value}"));
    let folders = line.include_folders.iter().map(|folder| format!("-I{folder}"));
    Ok(words.into_iter().map(String::from).chain(defines).chain(folders).collect())
}

fn translate_flag<'a>(flag: &'a [String], words: &mut Vec<&'a str>) -> Result<(), String> {
    let Some((name, values)) = flag.split_first() else { return Ok(()) };
    let translated = match name.trim_start_matches('-') {
        "fvk-b-shift" => "--shift-cbuffer-binding",
        "fvk-s-shift" => "--shift-sampler-binding",
        "fvk-t-shift" => "--shift-texture-binding",
        "fvk-u-shift" => "--shift-uav-binding",
        "auto-binding-space" => "--resource-set-binding",
        "enable-16bit-types" => "--hlsl-enable-16bit-types",
        "fvk-invert-y" => "--invert-y",
        "fvk-use-dx-position-w" => "--hlsl-dx-position-w",
        "fspv-reflect" => "-fhlsl_functionality1",
        "fspv-debug=vulkan" => "-gV",
        "fspv-debug=vulkan-with-source" => "-gVS",
        "Zi" | "fspv-debug=file" | "fspv-debug=source" | "fspv-debug=line" => "-g",
        name if PASSED_OVER.contains(&name) || PASSED_OVER_PREFIXES.iter().any(|start| name.starts_with(start)) => {
            return Ok(());
        }
        _ => return Err(no_equivalent(&flag.join(" "))),
    };
    words.push(translated);
    words.extend(values.iter().map(String::as_str).filter(|value| !value.eq_ignore_ascii_case("all")));
    Ok(())
}

fn no_equivalent(flag: &str) -> String {
    format!("glslang has no equivalent of `{flag}`; move it to the `args` of the targets that DXC compiles")
}

fn stage(options: &Options) -> Result<&'static str, String> {
    Ok(match options.profile.stage() {
        Some(Stage::Vertex) => "vert",
        Some(Stage::Hull) => "tesc",
        Some(Stage::Domain) => "tese",
        Some(Stage::Geometry) => "geom",
        Some(Stage::Pixel) => "frag",
        Some(Stage::Compute) => "comp",
        _ => return Err("glslang compiles HLSL only for the vs, hs, ds, gs, ps and cs profiles".into()),
    })
}

fn environment(vulkan: &VulkanOptions) -> Result<Vec<&str>, String> {
    match vulkan.environment.as_deref().unwrap_or("vulkan1.0") {
        "vulkan1.1spirv1.4" => Ok(vec!["vulkan1.1", "spirv1.4"]),
        name @ ("vulkan1.0" | "vulkan1.1" | "vulkan1.2" | "vulkan1.3" | "vulkan1.4") => Ok(vec![name]),
        name => Err(format!("glslang has no equivalent of `-fspv-target-env={name}`")),
    }
}
