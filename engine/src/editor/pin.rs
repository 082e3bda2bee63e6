//! One permutation that the user has chosen. It is named as in a `--used` file, such as `lit FOG=1 LIGHTS=4`.

use fixedbitset::FixedBitSet;

use super::cases::Reach;
use super::inquiry::{Inquiry, Library};
use super::overview::{FileBranch, Overview, ShaderView};
use super::{Refusal, Reply};
use crate::base::error::Error;
use crate::project::regions_of_line;
use crate::world::GroupId;

pub(super) struct Pin<'a> {
    view: &'a ShaderView,
    index: u64,
    group: Option<GroupId>,
}

impl Pin<'_> {
    pub fn takes(&self, branch: FileBranch) -> bool {
        self.group.zip(self.view.takers(branch)).is_some_and(|(group, takers)| takers.contains(group.index()))
    }
}

/// An axis that the line leaves out has its first allowed value.
pub(super) fn resolve<'a>(overview: &'a Overview, line: &str) -> Reply<Pin<'a>> {
    let views: Vec<&ShaderView> = overview.shaders.iter().filter(|view| !view.is_lone).collect();
    let regions = regions_of_line(line, views.iter().map(|view| &view.shader)).map_err(|error| match error {
        Error::Configuration(mistake) => Refusal::Because(format!("{}; {}", mistake.message, mistake.help.join("; "))),
        other => other.into(),
    })?;
    let pin = |(view, regions): (&'a ShaderView, Vec<_>)| {
        let shader = &view.shader;
        let index = shader.sets.first_in(shader.allowed, regions.first()?)?;
        let group = view.groups.ids().find(|&group| shader.space.holds(view.groups.region(group), index));
        Some(Pin { view, index, group })
    };
    let found = views.into_iter().zip(regions).find_map(pin);
    found.ok_or_else(|| Refusal::Because(format!("the manifest allows no permutation `{line}`")))
}

pub(super) fn suggestions(inquiry: &Inquiry, offset: u32) -> Vec<String> {
    let reach = Reach::new(inquiry, offset);
    let line = |&(shader, groups): &(usize, &FixedBitSet)| {
        let view = Some(inquiry.view(shader)).filter(|view| !view.is_lone && reach.untaken == 0)?;
        Some(view.shader.used_line(view.representative(GroupId::new(groups.minimum()?))).trim_end().to_owned())
    };
    reach.groups.iter().filter_map(line).collect()
}

pub(super) fn slice(library: &Library, line: &str) -> Reply<String> {
    let texts = library.context.threads.analyze(&[resolve(library.overview, line)?], |analyzer, pin| {
        Some(analyzer.database.compiled_text(pin.view.permutation(analyzer, pin.index).slice()?))
    })?;
    let text = texts.into_iter().flatten().next();
    text.ok_or_else(|| Refusal::Because(format!("`{line}` has no slice, since its preprocessing fails")))
}
