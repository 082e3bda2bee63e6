//! Rewords glslang's messages as DXC's, so that the cache and its readers know one format.

const LABELS: [(&str, &str); 7] = [
    ("ERROR: ", "error"),
    ("INTERNAL ERROR: ", "error"),
    ("UNIMPLEMENTED: ", "error"),
    ("error: ", "error"),
    ("Missing functionality: ", "error"),
    ("WARNING: ", "warning"),
    ("warning: ", "warning"),
];

/// What the parser says of each rule that it leaves after an error.
const AFTERMATH: [&str; 3] = [": Expected", "missing #endif", "compilation terminated"];

/// A root signature means nothing to Vulkan, and DXC passes over it in silence.
const ROOT_SIGNATURE_WARNING: &str = "'RootSignature' : unrecognized attribute";

pub(super) fn as_dxc_prints(printed: &str) -> String {
    let (mut reworded, mut has_error) = (String::new(), false);
    for line in printed.lines().map(str::trim_end).filter(|line| !line.ends_with(ROOT_SIGNATURE_WARNING)) {
        let labelled = LABELS.iter().find_map(|(label, severity)| Some((line.strip_prefix(label)?, *severity)));
        let Some((rest, mut severity)) = labelled else { continue };
        // To glslang this is a warning, and it writes a shader that does nothing.
        let lacks_entry = rest.ends_with("Entry point not found");
        let is_aftermath = lacks_entry || AFTERMATH.iter().any(|ending| rest.ends_with(ending));
        if has_error && (is_aftermath || rest.ends_with("No code generated.")) {
            continue;
        }
        if lacks_entry {
            severity = "error";
        }
        has_error |= severity == "error";
        reworded += &match split_place(rest) {
            Some((place, text)) => format!("{place}: {severity}: {}\n", text.trim_start_matches("'' : ")),
            None => format!("{severity}: {rest}\n"),
        };
    }
    reworded
}

/// Splits after `file:line`. The file's name may hold colons too.
fn split_place(message: &str) -> Option<(&str, &str)> {
    message.match_indices(": ").find_map(|(index, separator)| {
        let (place, text) = message.split_at(index);
        place.rsplit_once(':')?.1.parse::<u32>().ok()?;
        Some((place, text.strip_prefix(separator)?))
    })
}
