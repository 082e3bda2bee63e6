//! A shader's command line: its profile and entry, and the `args` of each level.

use std::ops::Range;

use kiln_queries::base::options::{CommandLine, FlagError, Profile, Version};
use kiln_queries::syntax::preprocess::check_definition;
use toml::Spanned;

use super::schema::{ShaderTable, TargetTable, Words};
use super::{Origin, Placed};
use crate::base::document::Document;
use crate::base::error::Result;
use crate::toolchain::Backend;

/// `layers` are the target and the config, as far as there are any. They stand in the manifest itself, as `top_level` does.
pub(super) fn command_line(
    (top_level, manifest): Placed<Words>,
    (table, origin): Placed<ShaderTable>,
    entry: &str,
    layers: &[&TargetTable],
    backend: &dyn Backend,
    wants_symbols: bool,
) -> Result<CommandLine> {
    let document = &origin.document;
    let mut profile = table.profile.get_ref().clone();
    for model in layers.iter().filter_map(|layer| layer.model.as_ref()) {
        profile = with_model(&profile, model, &manifest.document)?;
    }
    let shared = || layers.iter().flat_map(|layer| &layer.args);
    let in_manifest = |word| (word, &manifest.document);
    let own = table.args.iter().map(|word| (word, document));
    let written: Vec<_> = top_level.iter().map(in_manifest).chain(own).chain(shared().map(in_manifest)).collect();
    let mut words = vec!["-T".into(), profile.clone(), "-E".into(), entry.into()];
    let own_words = words.len() + top_level.len()..words.len() + top_level.len() + table.args.len();
    words.extend(written.iter().map(|(word, _)| word.get_ref().clone()));
    words.extend(backend.symbol_flags(&words, wants_symbols).into_iter().map(String::from));
    let mut line = backend.parse_flags(&words).map_err(|error| {
        let culprit = match &error {
            FlagError::MissingValue(word, _)
            | FlagError::Stray(word)
            | FlagError::Output(word)
            | FlagError::Untracked(word)
            | FlagError::Undefine(word)
            | FlagError::BadValue { flag: word, .. } => {
                written.iter().find(|(written, _)| written.get_ref().contains(word))
            }
            _ => None,
        };
        let (span, document) =
            culprit.map_or((table.profile.span(), document), |(word, found_in)| (word.span(), found_in));
        document.error(span, error.to_string(), "`profile` and `args` are written as on DXC's command line")
    })?;
    if !origin.folder.is_empty() && !table.args.is_empty() {
        move_paths(&mut line, &words, own_words, backend, origin);
    }
    for (name, value) in &line.defines {
        check_definition(name, value)
            .map_err(|problem| document.error(table.file.span(), problem, format!("see `-D {name}` in `args`")))?;
    }
    let names_profile = |word: &&Spanned<String>| word.get_ref().starts_with("-T") || word.get_ref().starts_with("/T");
    if Profile::parse(&profile).is_some_and(|own| own.stage() != line.options.profile.stage())
        && !table.args.iter().any(|word| names_profile(&word))
        && let Some(word) = shared().chain(top_level).find(names_profile)
    {
        let message = format!("this `-T` would compile a `{}` shader as another stage", table.profile.get_ref());
        return Err(manifest.document.error(
            word.span(),
            message,
            "to change the shader model, give the target `model = \"6_6\"`",
        ));
    }
    Ok(line)
}

/// Makes the paths among a fragment's own words start from its folder. Only the backend knows which words are paths, so
/// it is asked how many stand before those words, and how many before their end.
fn move_paths(line: &mut CommandLine, words: &[String], own: Range<usize>, backend: &dyn Backend, origin: &Origin) {
    let (Ok(before), Ok(after)) = (backend.parse_flags(&words[..own.start]), backend.parse_flags(&words[..own.end]))
    else {
        return;
    };
    let folders = line.include_folders.iter_mut().take(after.include_folders.len()).skip(before.include_folders.len());
    let inputs = line.input_files.iter_mut().take(after.input_files.len()).skip(before.input_files.len());
    for path in folders.chain(inputs.map(|input| &mut input.path)) {
        *path = origin.path(path);
    }
}

/// `model` is such as `6_6`, which sets the shader model, or `>=6_6`, which raises it.
fn with_model(profile: &str, model: &Spanned<String>, document: &Document) -> Result<String> {
    let least = model.get_ref().strip_prefix(">=");
    let text = least.unwrap_or(model.get_ref()).trim().replace('.', "_");
    let Some(Profile::Shader(_, wanted @ Version(major, minor))) = Profile::parse(&format!("ps_{text}")) else {
        let message = format!("`{}` is not a shader model", model.get_ref());
        return Err(document.error(model.span(), message, "write `6_6` to set it, or `>=6_6` to raise it"));
    };
    let stage = profile.split('_').next().unwrap_or_default();
    Ok(match Profile::parse(profile) {
        Some(Profile::Shader(_, own)) if least.is_some() && own >= wanted => profile.into(),
        Some(Profile::RootSignature(_)) => profile.into(),
        None if profile != stage => profile.into(),
        _ => format!("{stage}_{major}_{minor}"),
    })
}
