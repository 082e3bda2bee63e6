//! Answers requests from a pack.

use std::sync::{Arc, Weak};

use indexmap::IndexMap;
use kiln_reader::{ArchiveError, Pack};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Answer, Request};
use crate::base::error::{Error, NameKind, RequestError, Result};
use crate::project::Which;
use crate::session::{Binary, Compiled};

pub(super) struct Packed {
    pack: Pack,
    answers: Mutex<IndexMap<Arc<Request>, Answer, FxBuildHasher>>,
    /// By the shader's name and the binary's index, so that requests with one binary unpack it once.
    unpacked: Mutex<FxHashMap<(String, usize), Weak<Compiled>>>,
}

impl Packed {
    pub fn new(pack: Pack) -> Self {
        Self { pack, answers: Mutex::default(), unpacked: Mutex::default() }
    }

    pub fn get(&self, which: &Which) -> Answer {
        if let Some(answer) = self.answers.lock().get(which) {
            return answer.clone();
        }
        let answer = self.unpack(which).map_err(Arc::new);
        self.answers.lock().entry(Request::new(which)).or_insert(answer).clone()
    }

    pub fn forget(&self, which: &Which) {
        self.answers.lock().swap_remove(which);
    }

    fn unpack(&self, which: &Which) -> Result<Arc<Compiled>> {
        let shader = self.shader_name(which.shader)?;
        let index = self.pack.index(shader)?;
        if let Some(folder) = index.target() {
            check_target(which, folder)?;
        }
        if let Some(step) = which.step.filter(|&step| index.step() != Some(step)) {
            let message = format!("this pack does not hold the step `{step}`; open `shaders.{step}.kilnpack`");
            return Err(ArchiveError::BadKey(message).into());
        }
        if which.row.is_some() {
            return Err(ArchiveError::BadKey("a pack does not know rows by name; give the row's macros".into()).into());
        }
        let number = index.index_for(which.defines)?;
        let key = (shader.to_owned(), number);
        if let Some(known) = self.unpacked.lock().get(&key).and_then(Weak::upgrade) {
            return Ok(known);
        }
        let binary = Binary::of_pack(self.pack.unpack(index.binary(number))?, self.pack.reflection(shader, number)?);
        let compiled =
            Compiled { binary: Some(binary.into()), is_stale: index.is_stale(number), ..Compiled::default() };
        let compiled = Arc::new(compiled);
        self.unpacked.lock().insert(key, Arc::downgrade(&compiled));
        Ok(compiled)
    }

    fn shader_name(&self, wanted: Option<&str>) -> Result<&str> {
        let mut names = self.pack.shaders().filter(|name| wanted.is_none_or(|wanted| wanted == *name));
        match (names.next(), names.next(), wanted) {
            (Some(only), None, _) => Ok(only),
            (_, _, Some(wanted)) => Err(Error::unknown(NameKind::Shader, wanted, self.pack.shaders())),
            (_, _, None) => {
                let choices = self.pack.shaders().map(String::from).collect();
                Err(RequestError::Ambiguous { kind: NameKind::Shader, choices }.into())
            }
        }
    }
}

/// A pack is for one target and config, whose names make up `folder`. Either may be absent, and is then "default".
fn check_target(which: &Which, folder: &str) -> Result<()> {
    let own = || folder.split('/').chain(["default"]);
    let mut names = which.target.into_iter().flat_map(|target| target.split('/')).chain(which.config);
    match names.find(|name| own().all(|own| own != *name)) {
        Some(name) => Err(Error::unknown(NameKind::Target, name, own().take(1).filter(|own| !own.is_empty()))),
        None => Ok(()),
    }
}
