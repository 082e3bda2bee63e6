//! Gives names and declarations to the resources that a container lists.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bindings, Doubt, Resource, candidates};
use crate::analysis::flow::list_resources;
use crate::analysis::model::Scope;
use crate::formats::container::{BoundResource, Container};
use crate::stages::layout::without_indices;

/// What really survived optimization. None if the bytecode does not say.
pub fn survivors(scope: &Scope, predicted: &Bindings, container: &Container) -> Option<Bindings> {
    let bound = container.resources().ok()??;
    let mut candidates = candidates(scope, &list_resources(scope));
    apply_prediction(&mut candidates, predicted);
    if container.is_dxbc() {
        let resources = bound.iter().map(|found| by_name(&candidates, found)).collect();
        return Some(Bindings { resources, findings: Vec::new() });
    }
    let is_unplaced: Vec<bool> = candidates.iter().map(|candidate| candidate.doubt == Some(Doubt::Unplaced)).collect();
    // The reflection names just the survivors. Without it, the prediction decides; see `Bindings::can_name`.
    if let Some(names) = container.resource_names() {
        for candidate in &mut candidates {
            candidate.doubt = if names.contains(&candidate.name) { None } else { Some(Doubt::Unused) };
        }
    }
    let default_space = scope.options.auto_binding_space.unwrap_or(0);
    let mut chosen: Vec<Option<Resource>> = vec![None; candidates.len()];
    let mut unknown = Vec::new();
    for found in &bound {
        let fits = |&index: &usize| {
            let candidate = &candidates[index];
            let space = candidate.stated_space().unwrap_or(default_space);
            let register_agrees = candidate.register.is_none() || candidate.register == found.register;
            let agrees = match &found.name {
                Some(name) => *name == candidate.name,
                None if is_unplaced[index] => {
                    register_agrees && (candidate.count.is_none() || candidate.count == found.count)
                }
                None => register_agrees && (Some(space), candidate.count) == (found.space, found.count),
            };
            agrees && candidate.class == found.class && chosen[index].is_none()
        };
        // Containers list each class in the order of declaration, as the candidates are.
        let rank = |&index: &usize| {
            (
                candidates[index].doubt == Some(Doubt::Unused),
                candidates[index].register.is_none(),
                candidates[index].doubt.is_some() && is_contested(&candidates, &bound, found),
            )
        };
        match (0..candidates.len()).filter(fits).min_by_key(rank) {
            Some(index) => chosen[index] = Some(confirmed(candidates[index].clone(), found)),
            None => unknown.push(confirmed(Resource::unknown(found), found)),
        }
    }
    Some(Bindings { resources: chosen.into_iter().flatten().chain(unknown).collect(), findings: Vec::new() })
}

/// Puts the predicted resources in the places of their declarations. Among themselves they keep the predicted order,
/// which for the members of a struct depends on the code.
fn apply_prediction(declared: &mut [Resource], predicted: &Bindings) {
    let places: FxHashMap<_, usize> = declared.iter().map(|it| (it.name.clone(), it.at)).zip(0..).collect();
    let known: Vec<_> =
        predicted.resources.iter().filter_map(|it| Some((*places.get(&(it.name.clone(), it.at))?, it))).collect();
    let mut indices: Vec<usize> = known.iter().map(|(index, _)| *index).collect();
    indices.sort_unstable();
    for (index, (_, resource)) in indices.into_iter().zip(known) {
        declared[index] = resource.clone();
    }
}

impl Bindings {
    /// Whether this prediction tells which declaration each of these resources is, though they have no names.
    pub fn can_name(&self, bound: &[BoundResource]) -> bool {
        let classes: FxHashSet<_> = bound.iter().map(|found| found.class).collect();
        classes.into_iter().all(|class| {
            let predicted = || self.resources.iter().filter(|resource| resource.class == class);
            let all_survived = predicted().count() == bound.iter().filter(|found| found.class == class).count();
            let mut places = FxHashSet::default();
            let has_own_register =
                |it: &Resource| it.register.is_some() && places.insert((it.stated_space(), it.register));
            all_survived || predicted().all(has_own_register)
        })
    }
}

/// FXC names each resource. Before shader model 5.1, it lists the elements of an array one by one, as `maps[2]`.
fn by_name(candidates: &[Resource], found: &BoundResource) -> Resource {
    let unknown = Resource::unknown(found);
    let name = without_indices(&unknown.name);
    let is_declaration =
        |candidate: &&Resource| candidate.class == found.class && without_indices(&candidate.name) == name;
    let declared = candidates.iter().find(is_declaration).unwrap_or(&unknown);
    confirmed(Resource { name: unknown.name.clone(), ..declared.clone() }, found)
}

/// Whether some of the likely candidates of this class have not survived.
fn is_contested(candidates: &[Resource], bound: &[BoundResource], found: &BoundResource) -> bool {
    let likely =
        candidates.iter().filter(|candidate| candidate.class == found.class && candidate.doubt != Some(Doubt::Unused));
    likely.count() > bound.iter().filter(|other| other.class == found.class).count()
}

fn confirmed(mut resource: Resource, found: &BoundResource) -> Resource {
    // DXC refuses a counter that goes both ways, so with bytecode in hand at most one direction is left.
    if !found.has_counter {
        resource.increment = None;
    }
    if !found.has_counter || resource.increment.is_some() {
        resource.decrement = None;
    }
    for call in [&mut resource.increment, &mut resource.decrement].into_iter().flatten() {
        call.is_sure = true;
    }
    Resource { space: found.space, assigned: found.register, count: found.count, doubt: None, ..resource }
}
