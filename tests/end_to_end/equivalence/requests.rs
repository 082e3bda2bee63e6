//! Asks for single permutations, and compares the answers with the clean build's archives.

use kiln_engine::{Archive, ArchiveError, Compiled, Error, Project, RequestError, Which};

use super::Trial;

impl Trial {
    pub(super) fn ask(&mut self, context: &str) {
        let project = Project::load(&self.project.root).unwrap();
        let shader = self.random.choice(project.shaders()).unwrap();
        let values = shader.axes.iter().map(|axis| self.random.choice(&axis.values).unwrap());
        let defines = shader.axes.iter().zip(values).filter_map(|(axis, value)| Some((&*axis.name, value.as_deref()?)));
        let defines: Vec<(&str, &str)> = defines.chain([("NOBODY_READS", "1")]).collect();
        let mut which = Which::new(&shader.name, &defines);
        which.target = shader.target.as_deref();

        let folder = self.project.root.join("clean/out").join(which.target.unwrap_or_default());
        let of_step = Archive::open(folder.join(format!("{}.last.kiln", shader.name)));
        which.step = of_step.is_ok().then_some("last");
        let archive = of_step.or_else(|_| Archive::open(folder.join(format!("{}.kiln", shader.name)))).unwrap();
        let expected = archive.index_for(&defines).map(|index| archive.binary(index));
        let check = |answer: Result<&Compiled, &Error>| {
            let found = match answer {
                Ok(compiled) => compiled.binary.as_ref().map(|it| it.bytecode()).ok_or(ArchiveError::Failed),
                Err(Error::Request(RequestError::Excluded { .. })) => Err(ArchiveError::Excluded),
                Err(other) => panic!("{other} for {which:?} {context}"),
            };
            assert!(found == expected, "{:?} for {which:?} {context}", found.err());
        };
        self.on_demand.refresh();
        check(self.on_demand.get(&which).as_deref().map_err(|error| &**error));
        check(self.live.compile(&project, &which).as_ref());
        // Each request that is kept is compiled again after most edits, which would make this test slow.
        if self.random.u8(..8) > 0 {
            self.on_demand.cancel(&which);
        }
    }
}
