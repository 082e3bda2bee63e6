//! From the macros that an engine has at hand to one permutation.

use kiln_queries::syntax::preprocess::check_definition;

use crate::base::error::{Error, NameKind, RequestError, Result};
use crate::project::space::{Cube, Region};
use crate::project::{Project, Shader, UNDEFINED, public_axes};

/// As many as a list may have.
const MOST_MACROS: usize = 4096;

/// One permutation of a project. Start from `default()`; a name may be left out where there is only one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Which<'a> {
    /// The shader's name.
    pub shader: Option<&'a str>,
    /// The target's name.
    pub target: Option<&'a str>,
    /// The config's name.
    pub config: Option<&'a str>,
    /// The name of a row of the shader's list, which stands for that row's macros.
    pub row: Option<&'a str>,
    /// The name of one of the target's steps, whose output is wanted in place of the bytecode.
    pub step: Option<&'a str>,
    /// Macros and their values.
    pub defines: &'a [(&'a str, &'a str)],
}

impl<'a> Which<'a> {
    /// A shader by its name, with these macros.
    pub fn new(shader: &'a str, defines: &'a [(&'a str, &'a str)]) -> Self {
        Self { shader: Some(shader), defines, ..Self::default() }
    }
}

/// The permutation that a request stands for, provided that it reads none of the macros that do not fit the manifest.
pub(crate) struct Resolved<'a> {
    pub index: u64,
    /// The crossed axes that were given none of their values.
    pub open_axes: Vec<usize>,
    /// The macros that are no axes, and that the manifest does not define in the same way. None is "undefined".
    pub extra_macros: Vec<(&'a str, Option<&'a str>)>,
}

impl Shader {
    /// The macros that a named row defines. There are none without a name.
    pub fn macros_of_row(&self, name: Option<&str>) -> Result<Vec<(&str, &str)>> {
        let Some(name) = name else { return Ok(Vec::new()) };
        let list = self.space.list();
        let known = list.iter().flat_map(|list| list.names().keys().map(String::as_str));
        let found = list.and_then(|list| Some(list.defines(*list.names().get(name)?)));
        Ok(found.ok_or_else(|| Error::unknown(NameKind::Row, name, known))?.collect())
    }

    /// Of two macros with one name, the later counts. This follows [`kiln_reader::Archive::index_for`], so that a pack
    /// answers the same requests.
    pub fn resolve<'a>(&'a self, which: &Which<'a>) -> Result<Resolved<'a>> {
        let mut given = rustc_hash::FxHashMap::default();
        for (name, value) in self.macros_of_row(which.row)?.into_iter().chain(which.defines.iter().copied()) {
            let bad = |reason| RequestError::BadDefine { name: name.into(), value: value.into(), reason };
            check_definition(name, "").map_err(bad)?;
            given.insert(name, value);
            if given.len() > MOST_MACROS {
                return Err(bad("a request may have at most 4096 macros").into());
            }
        }
        let space = &self.space;
        let (mut cube, mut open_axes, mut listed) = (Cube::default(), Vec::new(), Vec::new());
        for (number, (axis, public)) in space.axes().iter().zip(public_axes(space.axes())).enumerate() {
            let names = axis.keywords().chain([axis.name.as_str()]);
            let macros: Vec<_> = names.filter_map(|name| given.remove_entry(name)).collect();
            match public.value_in(&macros) {
                Some(value) if number < space.crossed() => cube = space.with(cube, number, value),
                None if number < space.crossed() => open_axes.push(number),
                Some(value) => listed.push(value),
                None if macros.is_empty() && axis.values.len() == 1 => listed.push(0),
                None => return Err(self.needs_value(number)),
            }
        }
        let row =
            if space.list().is_some() { space.find_row(|axis| Some(listed[axis - space.crossed()])) } else { Some(0) };
        let region = row.map(|row| Region { cube, rows: Some([row].into_iter().collect()) });
        let index = region.and_then(|region| self.sets.first_in(self.allowed, &region));
        let index = index.ok_or_else(|| RequestError::Excluded { shader: self.name.clone() })?;

        let fixed =
            |name: &str| self.line.defines.iter().rfind(|define| define.0 == name).map(|define| define.1.as_str());
        let extra = given.into_iter().map(|(name, value)| (name, Some(value).filter(|value| *value != UNDEFINED)));
        let mut extra_macros: Vec<_> = extra.filter(|(name, value)| fixed(name) != *value).collect();
        extra_macros.sort_unstable();
        Ok(Resolved { index, open_axes, extra_macros })
    }

    pub fn needs_value(&self, axis: usize) -> Error {
        let axis = &self.space.axes()[axis];
        let values = axis.values.iter().map(|value| value.as_deref().unwrap_or(UNDEFINED).into()).collect();
        RequestError::NeedsValue { shader: self.name.clone(), axis: axis.name.clone(), values }.into()
    }
}

impl Project {
    /// A project of one shader, with one permutation selected, and nothing of pipelines or host structs. Its
    /// steps are those that lead to the one with the index `step`.
    pub(crate) fn only(&self, shader: &Shader, index: u64, step: Option<usize>) -> Self {
        let steps = step.map(|last| shader.steps_up_to(last)).unwrap_or_default();
        let mut shader = Shader { is_linked: false, steps: steps.into(), ..shader.clone() };
        shader.extras.structs.clear();
        let mut sets = shader.sets.clone();
        let set = sets.of_regions([&shader.space.region_of(index)]);
        shader.selection = (set != shader.allowed).then_some((sets, set));
        Self { shaders: vec![shader], remote: self.remote.clone(), ..Self::empty(self.folder.clone()) }
    }
}
