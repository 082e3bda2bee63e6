//! The flags of a probe. They are those of the shader that can move a member or change how the source is read, so that
//! shaders share a probe, and no flag of theirs strips it, binds it to a root signature or fails it for a warning.

use kiln_queries::base::options::table::{self, Argument};
use kiln_queries::base::options::{Options, Profile, Switches};
use kiln_queries::stages::layout::PROBE_ENTRY;

#[rustfmt::skip]
const DXC_FLAGS: [&str; 19] = [
    "T", "D", "I", "HV", "Gec", "Zpc", "Zpr", "enable-16bit-types", "no-legacy-cbuf-layout", "not_use_legacy_cbuf_load",
    "flegacy-macro-expansion", "ignore-line-directives", "disable-payload-qualifiers", "enable-payload-qualifiers",
    "spirv", "fvk-use-dx-layout", "fvk-use-gl-layout", "fvk-use-scalar-layout", "fspv-use-legacy-buffer-matrix-order",
];
/// How DXC's flags with a joined value start. Some warnings are errors unless they are turned off.
const DXC_PREFIXES: [&str; 3] = ["fspv-target-env=", "fconstexpr-", "Wno-"];
const FXC_SWITCHES: [&str; 5] = ["Gec", "Gpp", "Zpc", "Zpr", "enable_unbounded_descriptor_tables"];
const FXC_FLAGS_WITH_VALUE: [&str; 3] = ["T", "D", "I"];

/// `flags` are those of a shader with these `options`.
pub(super) fn for_probe(flags: &[String], options: &Options, profile: Profile) -> Vec<String> {
    let mut kept = if options.has(Switches::DXBC) { kept_for_fxc(flags) } else { kept_for_dxc(flags) };
    // A probe with another profile than its shader's is a pixel shader.
    if profile != options.profile
        && let Some(written) = kept.iter_mut().skip_while(|word| *word != "-T").nth(1)
    {
        let model = profile.written_model();
        *written = format!("ps_{}_{}", model.0, model.1);
    }
    // The validator refuses some layouts that the compiler makes.
    kept.extend(["-E", PROBE_ENTRY, "-Vd"].map(String::from));
    kept
}

fn kept_for_dxc(flags: &[String]) -> Vec<String> {
    let is_listed = |name: &str| DXC_FLAGS.contains(&name) || DXC_PREFIXES.iter().any(|start| name.starts_with(start));
    // A flag that Kiln does not know may do anything.
    let is_kept = |argument: &&Argument| argument.name().is_none_or(is_listed);
    table::split(flags).iter().filter(is_kept).flat_map(Argument::words).collect()
}

/// A shader with a flag that Kiln does not know has no layouts.
fn kept_for_fxc(flags: &[String]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut words = flags.iter();
    while let Some(word) = words.next() {
        let Some(name) = word.strip_prefix(['-', '/']) else { continue };
        if FXC_FLAGS_WITH_VALUE.contains(&name) {
            kept.push(format!("-{name}"));
            kept.extend(words.next().cloned());
        } else if FXC_SWITCHES.contains(&name) {
            kept.push(format!("-{name}"));
        }
    }
    kept
}
