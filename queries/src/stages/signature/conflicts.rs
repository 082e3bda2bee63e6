//! The rules between the leaves of one signature.

use rustc_hash::FxHashMap;

use super::declared::Declared;
use super::interpreted::{Interpreted, spell};
use super::point::{Point, Storage};
use crate::base::diagnostic::{Finding, Lint};
use crate::base::options::Stage;
use crate::formats::signature::{Io, SystemValue};

/// The semantics that earlier leaves have already used.
#[derive(Default)]
pub(super) struct Claims<'a> {
    /// The leaf that has each index of a semantic, whose name is in upper case. Streams do not clash.
    owners: FxHashMap<(Point, u32, String), FxHashMap<u32, usize>>,
    depth: Option<Interpreted<'a>>,
    coverage: Option<Interpreted<'a>>,
    barycentrics: Option<Interpreted<'a>>,
}

impl<'a> Claims<'a> {
    /// Records `item`, and reports its first clash with an earlier leaf.
    pub fn add(&mut self, item: &Interpreted<'a>) -> Option<Finding<usize>> {
        self.claim_indices(item).or_else(|| self.claim_exclusive(item))
    }

    fn claim_indices(&mut self, item: &Interpreted) -> Option<Finding<usize>> {
        // A compute shader may ask for the same thread number any number of times.
        if item.point == Point::ComputeIn {
            return None;
        }
        let owners = self.owners.entry((item.point, item.leaf.stream, item.name().to_ascii_uppercase())).or_default();
        let (index, owner) = item.indices().iter().find_map(|&index| {
            let owner = *owners.entry(index).or_insert(item.at);
            (owner != item.at).then_some((index, owner))
        })?;
        let help = match item.storage {
            Storage::Packed(_) => "remove one or change its index; arrays, matrices and structs take an index per row",
            Storage::Listed | Storage::Unlisted => "remove one of them",
        };
        let message = format!("`{}` is used twice", spell(item.name(), index));
        Some(Finding::new(Lint::DuplicateSemantic, message).at(item.at).label(owner, "first used here").help(help))
    }

    fn claim_exclusive(&mut self, item: &Interpreted<'a>) -> Option<Finding<usize>> {
        let (slot, lint, help) = match item.system_value? {
            value if value.is_depth() => (&mut self.depth, Lint::DuplicateSemantic, "keep one depth output"),
            SystemValue::Coverage | SystemValue::InnerCoverage => {
                (&mut self.coverage, Lint::InvalidSemantic, "keep one kind of coverage")
            }
            SystemValue::Barycentrics => {
                (&mut self.barycentrics, Lint::InvalidInterpolation, "make exactly one of the two `noperspective`")
            }
            _ => return None,
        };
        let earlier = slot.get_or_insert(*item);
        let complementary = item.is(SystemValue::Barycentrics)
            && item.interpolation().has_perspective() != earlier.interpolation().has_perspective();
        (earlier.at != item.at && !complementary).then(|| {
            item.finding(lint, &format!("conflicts with `{}`", spell(earlier.name(), earlier.first_index())))
                .label(earlier.at, "declared here")
                .help(help)
        })
    }
}

/// The tessellation factors that a hull shader must write and does not declare.
pub(super) fn missing_factors(declared: &Declared) -> impl Iterator<Item = Finding<usize>> {
    let domain = if (declared.stage, declared.io) == (Stage::Hull, Io::PatchConstant) { declared.domain } else { None };
    [SystemValue::TessFactor, SystemValue::InsideTessFactor].into_iter().filter_map(move |value| {
        let count = value.factor_count(domain?)?;
        let name = value.name();
        let present = declared.leaves.iter().any(|leaf| leaf.semantic.eq_ignore_ascii_case(name));
        (count > 0 && !present).then(|| {
            Finding::new(Lint::MissingSemantic, format!("the patch constant function has no `{name}` output"))
                .help(format!("add `float factors[{count}] : {name}` to its outputs"))
        })
    })
}
