//! The parts of a manifest that stand elsewhere: in the files that it imports, and in what its generators print.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::finder::{Finder, Found};
use super::generator::Generators;
use super::origin::Origin;
use super::schema::{self, GeneratorTable, PipelineTable, ShaderTable, Words};
use crate::base::disk::{canonical_folder, real_path, relative_to};
use crate::base::error::{Error, Result};

/// How many files may be open at once, each imported by the last.
const MOST_NESTED_IMPORTS: usize = 64;

/// A table, and where it is written.
pub(super) type Placed<'a, Table> = (&'a Table, &'a Origin);

pub(super) struct Fragment {
    pub origin: Origin,
    pub shaders: Vec<ShaderTable>,
    pub pipelines: Vec<PipelineTable>,
}

/// Gathers the fragments in the order in which their tables count: a file's own, its imports', and its generators'.
pub(super) struct Gatherer<'a, 'b> {
    pub finder: &'a mut Finder<'b>,
    pub generators: &'a mut Generators<'b>,
    /// The project's folder, absolute.
    pub root: &'a Path,
    /// The real paths of the files so far. One that is imported again, or in a circle, counts once.
    pub seen: FxHashSet<PathBuf>,
}

impl Gatherer<'_, '_> {
    /// The fragments that these keys of one file lead to. `depth` counts the imports that led to that file.
    pub fn gather(
        &mut self,
        imports: &Words,
        generators: &[GeneratorTable],
        origin: &Origin,
        depth: usize,
    ) -> Result<Vec<Fragment>> {
        let mut fragments = Vec::new();
        for found in self.finder.list(imports, origin)?.complete(origin)? {
            if depth == MOST_NESTED_IMPORTS {
                let message = format!("imports nest more than {MOST_NESTED_IMPORTS} deep");
                return Err(origin.document.error(found.span, message, "import the files from the manifest itself"));
            }
            fragments.extend(self.import(&found, origin, depth)?);
        }
        for table in generators {
            let printed = self.generators.read(table, origin, self.root, self.finder)?;
            let Some((document, schema::Printed { shader, pipeline })) = printed else { continue };
            let origin = Origin { document, folder: origin.folder.clone() };
            fragments.push(Fragment { origin, shaders: shader, pipelines: pipeline });
        }
        Ok(fragments)
    }

    fn import(&mut self, found: &Found, importer: &Origin, depth: usize) -> Result<Vec<Fragment>> {
        let path = self.finder.depend_on(&found.path);
        let unreadable = |error: Error| {
            let help = "a path starts from the folder of the file that has it";
            importer.document.error(found.span.clone(), error.to_string(), help)
        };
        if !self.seen.insert(real_path(&path).map_err(Error::io("read", &path)).map_err(unreadable)?) {
            return Ok(Vec::new());
        }
        let document = self.finder.read(&path).map_err(unreadable)?;
        let schema::Imported { import, generator, shader, pipeline } = document.parse_toml()?;
        let folder = relative_to(self.root, &canonical_folder(path.parent().unwrap_or(Path::new("")))?);
        let origin = Origin { document, folder };
        let mut fragments = self.gather(&import, &generator, &origin, depth + 1)?;
        fragments.insert(0, Fragment { origin, shaders: shader, pipelines: pipeline });
        Ok(fragments)
    }
}
