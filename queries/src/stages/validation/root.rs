//! Resources against the root signature.

use super::Checker;
use crate::analysis::model::ObjectKind;
use crate::base::diagnostic::{Finding, Lint};
use crate::base::options::{RegisterClass, Stage, describe_range};
use crate::stages::root_signature::{Attached, Item, RootSignature};

impl Checker<'_> {
    pub(super) fn against_root_signature(&mut self, attached: &Attached, signature: &RootSignature, stage: Stage) {
        let items: Vec<Item> = signature.items().collect();
        let in_text = |finding: Finding, offset, label: String| match attached.text.anchor(offset) {
            Some(anchor) => finding.label(anchor, label),
            None => finding,
        };
        for index in self.live().collect::<Vec<_>>() {
            let resource = &self.resources[index];
            let (Some(space), Some((first, last))) = (self.slots[index].space, self.slots[index].range(resource))
            else {
                continue;
            };
            // Of an unbounded array, only the start need be bound.
            let last = if resource.count.is_some() { last } else { first };
            let related = || {
                items.iter().filter(|item| {
                    (item.class, item.space) == (resource.class, space)
                        && item.registers.0 <= last
                        && first <= item.registers.1
                })
            };
            let covers = |item: &&Item| item.covers(resource.class, space, (first, last));
            let is_visible = |item: &&Item| item.is_visible_to(stage);
            let name = &resource.name;
            let start = |lint, message: String| {
                Finding::new(lint, message).label(resource.at, format!("takes {}", self.registers(index)))
            };
            let mut counter_doubt = None;
            let finding = match (signature.denial(stage), related().filter(covers).find(is_visible)) {
                (Some(flags), _) => {
                    let finding = start(
                        Lint::DeniedStage,
                        format!("the {stage} shader uses `{name}`, and the root signature denies it all access"),
                    );
                    in_text(finding, flags, "denied here".into())
                        .help(format!("remove `DENY_{}_SHADER_ROOT_ACCESS`", stage.name().to_uppercase()))
                }
                (_, None) => {
                    let finding = start(Lint::UnboundRegister, format!("the root signature does not bind `{name}`"));
                    match (related().find(covers), related().find(is_visible)) {
                        (Some(hidden), _) => {
                            in_text(finding, hidden.at, format!("binds it, but not for the {stage} stage"))
                                .help("change that element's `visibility`")
                        }
                        (_, Some(short)) => in_text(
                            finding,
                            short.at,
                            format!("binds only {}", describe_range(short.class.letter(), short.registers, space)),
                        )
                        .help("one range must hold the whole array; adjoining ranges do not add up"),
                        _ => in_text(finding, 0, "in this root signature".into())
                            .help(format!("add `{}`", suggestion(resource.class, first, space, resource.count))),
                    }
                }
                (_, Some(item)) if item.is_root_descriptor => {
                    let counts = [resource.increment, resource.decrement].into_iter().flatten();
                    let what = match resource.kind {
                        ObjectKind::RwStructuredBuffer if counts.clone().next().is_some() => {
                            counter_doubt = counts
                                .clone()
                                .all(|call| !call.is_sure)
                                .then(|| "the optimizer may remove the use of its counter".into());
                            "has a counter"
                        }
                        ObjectKind::QueueBuffer => "has a counter",
                        ObjectKind::TypedBuffer | ObjectKind::RwTypedBuffer | ObjectKind::TextureBuffer => {
                            "is a typed buffer"
                        }
                        ObjectKind::Texture | ObjectKind::RwTexture | ObjectKind::FeedbackTexture => "is a texture",
                        _ => continue,
                    };
                    let finding = start(
                        Lint::RootDescriptorKind,
                        format!("`{name}` {what}, which a root descriptor cannot carry"),
                    );
                    in_text(finding, item.at, "a root descriptor is only an address".into())
                        .help(format!("bind it with `{}`", suggestion(resource.class, first, space, resource.count)))
                }
                _ => continue,
            };
            self.report(finding, self.doubt(index).or(counter_doubt));
        }
    }
}

fn suggestion(class: RegisterClass, register: u32, space: u32, count: Option<u32>) -> String {
    let keyword = ["CBV", "Sampler", "SRV", "UAV"][class as usize];
    let space = if space == 0 { String::new() } else { format!(", space = {space}") };
    let count = match count {
        Some(1) => String::new(),
        count => format!(", numDescriptors = {}", count.map_or("unbounded".into(), |count| count.to_string())),
    };
    format!("DescriptorTable({keyword}({}{register}{space}{count}))", class.letter())
}
