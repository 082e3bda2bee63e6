//! The names that the structs have in one file.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::claims::Claim;
use super::fields::{StructId, Structs, suffixed};
use super::spelling::type_name;
use crate::publish::host::identifiers::ProjectNames;

/// What stands between a struct's name and a member's in the name of a constant.
const CONSTANT_INFIXES: [&str; 3] = ["_OFFSET_", "_SHIFT_", "_WIDTH_"];

pub(super) struct Names {
    /// One for each struct.
    structs: Vec<StructNames>,
    /// The names from HLSL that several structs could have.
    pub ambiguous: Vec<(String, BTreeSet<StructId>)>,
}

pub(super) struct StructNames {
    /// The name that the struct is defined under.
    pub defined: String,
    /// The defined one is among them.
    pub all: Vec<Name>,
}

pub(super) struct Name {
    pub text: String,
    pub is_from_hlsl: bool,
    /// Which permutations it is for, if not all of its shader's.
    pub condition: String,
}

/// The one scope in which C has the names of all of a project's headers and targets.
pub(super) struct CScope<'a> {
    /// Like all the names here, these are without the target's prefix.
    in_headers: FxHashSet<&'a str>,
    /// For a struct's name, the constants that it cannot have, since a header has their names.
    taken_constants: FxHashMap<&'a str, Vec<&'a str>>,
    /// The prefixes of the other targets that start with this one's.
    longer_prefixes: Vec<&'a str>,
}

impl Names {
    /// `scope` is given for C, where a struct must do without a name that is taken.
    pub fn new(structs: &Structs, claims: &BTreeMap<String, Claim>, scope: Option<&CScope>) -> Self {
        let digest_names: Vec<String> =
            structs.iter().map(|(_, digest, each)| type_name(suffixed(&each.stem, &digest.to_hex()[..12]))).collect();
        let by_digest: FxHashSet<&str> = digest_names.iter().map(String::as_str).collect();
        let mut given: Vec<Vec<Name>> = digest_names.iter().map(|_| Vec::new()).collect();
        let mut ambiguous = Vec::new();
        for (name, claim) in claims {
            // In C and C++, a buffer `Grid_SIZE` would clash with a constant of `Grid`, and so would the constants of
            // a buffer `Grid_OFFSET`. The shorter name wins.
            let padded_name = format!("{name}_");
            let mut owners = as_constant(&padded_name).map(|(owner, _)| owner).chain(name.strip_suffix("_SIZE"));
            if by_digest.contains(name.as_str())
                || owners.any(|owner| claims.contains_key(owner) || by_digest.contains(owner))
                || scope.is_some_and(|scope| !claim.structs.iter().all(|&id| scope.has_room(name, structs, id)))
            {
                continue;
            }
            match claim.structs.first() {
                Some(id) if claim.structs.len() == 1 => given[id.index()].push(Name {
                    text: name.clone(),
                    is_from_hlsl: claim.is_from_hlsl(),
                    condition: claim.condition.clone(),
                }),
                _ if claim.is_from_hlsl() => ambiguous.push((name.clone(), claim.structs.clone())),
                _ => {}
            }
        }
        let mut all = Vec::new();
        for ((_, _, each), (digest_name, given)) in structs.iter().zip(digest_names.into_iter().zip(given)) {
            all.push(StructNames::new(&each.stem, digest_name, given));
        }
        Self { structs: all, ambiguous }
    }

    pub fn of(&self, id: StructId) -> &StructNames {
        &self.structs[id.index()]
    }
}

impl StructNames {
    /// A struct is defined under its own name if it has been given that.
    fn new(stem: &str, digest_name: String, mut all: Vec<Name>) -> Self {
        let own_names = [type_name(stem.into()), suffixed(stem, "padded")];
        let own = own_names.into_iter().find(|own| all.iter().any(|name| name.text == *own));
        let defined = own.unwrap_or_else(|| digest_name.clone());
        all.push(Name { text: digest_name, is_from_hlsl: false, condition: String::new() });
        Self { defined, all }
    }

    pub fn aliases(&self) -> impl Iterator<Item = &Name> {
        self.all.iter().filter(|name| name.text != self.defined)
    }
}

impl<'a> CScope<'a> {
    /// `prefix` ends in `_`.
    pub fn new(project: &'a ProjectNames, prefix: &str) -> Self {
        let in_headers: FxHashSet<&str> =
            project.in_headers.iter().filter_map(|name| name.strip_prefix(prefix)).collect();
        let mut taken_constants: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for name in &in_headers {
            for (owner, constant) in as_constant(name).chain(name.strip_suffix("_SIZE").map(|owner| (owner, "SIZE"))) {
                taken_constants.entry(owner).or_default().push(constant);
            }
        }
        let longer_prefixes = project.prefixes.values().filter_map(|other| other.strip_prefix(prefix)).collect();
        Self { in_headers, taken_constants, longer_prefixes }
    }

    /// Whether the name is free, and so are the constants that this struct would have under it.
    fn has_room(&self, name: &str, structs: &Structs, id: StructId) -> bool {
        let taken = self.taken_constants.get(name).map_or(&[][..], Vec::as_slice);
        let is_of_target =
            |target: &&str| name.strip_prefix(target).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'));
        !self.in_headers.contains(name)
            && !self.longer_prefixes.iter().any(is_of_target)
            && !taken.iter().any(|taken| structs[id].constants.iter().any(|(constant, _)| constant == taken))
    }
}

/// Each way to read a name as that of a struct and of a constant for one of its members.
fn as_constant(name: &str) -> impl Iterator<Item = (&str, &str)> {
    let starts = name.match_indices('_').map(|(start, _)| start);
    let starts = starts.filter(|&start| CONSTANT_INFIXES.iter().any(|infix| name[start..].starts_with(infix)));
    starts.map(|start| (&name[..start], &name[start + 1..]))
}
