//! Imports run one way. `docs/architecture.md` lists the layers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::support::workspace;

/// For each module, the modules beside it that it names.
type Graph = BTreeMap<String, BTreeSet<String>>;

fn identifier(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
}

/// The names that follow `prefix` in a path, or in a list in braces.
fn named_after<'a>(prefix: &str, code: &'a str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        match rest.strip_prefix('{') {
            Some(list) => names.extend(list.split(';').next().unwrap().split(',').map(|item| identifier(item.trim()))),
            None => names.push(identifier(rest)),
        }
    }
    names
}

/// The modules directly inside `folder`, whose path in its crate is `path`.
fn imports(folder: &Path, path: &str) -> Graph {
    let mut graph = Graph::new();
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
        let file = entry.path().strip_prefix(folder).unwrap();
        if file.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let module = file.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "main", "mod", "tests"].contains(&module) || file.iter().any(|part| part == "tests.rs") {
            continue;
        }
        let text = std::fs::read_to_string(entry.path()).unwrap();
        let lines = text.lines().take_while(|line| *line != "mod tests {");
        let code = lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        let depth = file.iter().count() - usize::from(file.ends_with("mod.rs"));
        let names = [named_after(path, &code), named_after(&format!(" {}", "super::".repeat(depth)), &code)].concat();
        graph
            .entry(module.into())
            .or_default()
            .extend(names.into_iter().filter(|name| *name != module).map(String::from));
    }
    graph
}

/// The modules that are left when those that import no other are taken away, again and again.
fn in_cycles(mut graph: Graph) -> Vec<String> {
    while let Some((leaf, _)) = graph.iter().find(|(_, named)| named.iter().all(|name| !graph.contains_key(name))) {
        graph.remove(&leaf.clone());
    }
    graph.into_keys().collect()
}

#[test]
fn a_layer_uses_only_those_before_it() {
    let queries = "base syntax analysis formats stages database";
    let engine = "base toolchain project world summary build publish session report watch on_demand editor commands";
    for (package, layers) in [("queries", queries), ("engine", engine)] {
        let layers: Vec<&str> = layers.split(' ').collect();
        let graph = imports(&workspace().join(package).join("src"), "crate::");
        assert_eq!(graph.len(), layers.len(), "{package} has {:?}", graph.keys());
        for (position, layer) in layers.iter().enumerate() {
            // A name that the crate exports would hide which layer it comes from.
            let later: Vec<_> =
                graph[*layer].iter().filter(|name| !layers[..position].contains(&name.as_str())).collect();
            assert!(later.is_empty(), "{package}/src/{layer} uses {later:?}");
        }
    }
}

#[test]
fn no_modules_import_each_other() {
    for (folder, path) in [
        ("cli/src", "crate::"),
        ("storage/src", "crate::"),
        ("queries/src/analysis", "crate::analysis::"),
        ("queries/src/formats", "crate::formats::"),
        ("queries/src/stages", "crate::stages::"),
    ] {
        assert_eq!(in_cycles(imports(&workspace().join(folder), path)), [""; 0], "in {folder}");
    }
}

#[test]
fn a_cycle_is_noticed() {
    let files = [("a.rs", "use crate::b::B;"), ("b/mod.rs", "use super::{c, a::A};"), ("c.rs", "")];
    assert_eq!(in_cycles(imports(&crate::support::Scratch::new(&files).root, "crate::")), ["a", "b"]);
}
