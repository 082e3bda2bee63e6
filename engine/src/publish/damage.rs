//! Tells a damaged file from a different one.

/// Whether it is empty or all zeros, as after a loss of power. Replacing such a file loses nothing.
pub(crate) fn is_blank(content: &[u8]) -> bool {
    content.iter().all(|&byte| byte == 0)
}

/// Whether `found` is `intact`, perhaps cut short or partly zeroed.
pub(crate) fn is_remnant_of(found: &[u8], intact: &[u8]) -> bool {
    found.len() <= intact.len() && found.iter().zip(intact).all(|(&found, &intact)| found == intact || found == 0)
}

/// Whether `found` starts with `opening`, or is a remnant of it.
pub(crate) fn opens_with(found: &[u8], opening: &[u8]) -> bool {
    found.starts_with(opening) || is_remnant_of(found, opening)
}

/// Whether it could be text in UTF-8, UTF-16 or a code page.
pub(crate) fn could_be_text(content: &[u8]) -> bool {
    let is_utf_16 = content.starts_with(&[0xFF, 0xFE]) || content.starts_with(&[0xFE, 0xFF]);
    is_utf_16 || content.iter().all(|&byte| byte >= b'\t')
}

pub(crate) fn contains(content: &[u8], part: &[u8]) -> bool {
    part.is_empty() || content.windows(part.len()).any(|window| window == part)
}
