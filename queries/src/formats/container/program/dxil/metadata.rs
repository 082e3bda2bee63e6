//! Reads a DXIL module's metadata, which holds its entry points, signatures, resources and flags.

use super::{Node, NodeId, Reader, Role};
use crate::formats::container::bitcode::{
    DISTINCT_TUPLE, KIND, METADATA_BLOCK, NAME, NAMED_LIST, STRING, TUPLE, VALUE,
};
use crate::formats::container::bitstream::{self, text};

const ATTACHMENT_BLOCK: u64 = 16;

impl Reader {
    pub(super) fn read_metadata(&mut self, module: &bitstream::Block) -> Option<()> {
        let (mut count, mut name, mut lists) = (0, String::new(), Vec::new());
        for (code, operands) in module.records_in(METADATA_BLOCK) {
            let node = match code {
                NAME => {
                    name = text(operands);
                    continue;
                }
                NAMED_LIST => {
                    lists.push((std::mem::take(&mut name), operands));
                    continue;
                }
                KIND => {
                    let (number, name) = operands.split_first()?;
                    self.metadata_kinds.insert(*number, text(name));
                    continue;
                }
                STRING => Node::new(("string", operands), Role::Constant, Vec::new()),
                VALUE => Node::new("value", Role::Constant, vec![self.value(*operands.get(1)?)]),
                TUPLE | DISTINCT_TUPLE => {
                    let fields = operands.iter().map(|&field| self.field(field)).collect();
                    Node::new("tuple", Role::Constant, fields)
                }
                _ => Node::new("debug information", Role::Constant, Vec::new()),
            };
            let id = self.metadata.node(count, &mut self.program);
            self.program[id] = node;
            count += 1;
        }
        for (name, numbers) in lists {
            let items = numbers.iter().map(|&number| self.metadata.node(number, &mut self.program)).collect();
            self.read_list(&name, items)?;
        }
        Some(())
    }

    /// A tuple's fields are numbered from 1, and 0 stands for none.
    fn field(&mut self, field: u64) -> NodeId {
        match field.checked_sub(1) {
            Some(number) => self.metadata.node(number, &mut self.program),
            None => self.program.add(Node::new("null", Role::Constant, Vec::new())),
        }
    }

    fn read_list(&mut self, name: &str, items: Vec<NodeId>) -> Option<()> {
        if name == "dx.resources" {
            self.resources = items.first().copied();
        }
        match name {
            _ if name.starts_with("dx.source.") || name.starts_with("llvm.dbg.") => {}
            "dx.typeAnnotations" | "dx.dxrPayloadAnnotations" => {
                for item in items {
                    self.attach_annotations(name, item)?;
                }
            }
            "dx.entryPoints" | "dx.subobjects" => {
                self.add_root(Node { unordered: items, ..Node::new(name, Role::Pure, Vec::new()) });
            }
            _ => self.add_root(Node::new(name, Role::Pure, items)),
        }
        Some(())
    }

    /// The list has a tag, and then pairs of a subject and its annotation. Each annotation is moved to its function or
    /// type, so that it counts only if live code has that subject.
    fn attach_annotations(&mut self, name: &str, list: NodeId) -> Option<()> {
        let fields = self.program[list].operands.clone();
        for pair in fields.get(1..)?.chunks(2) {
            let &[subject, annotation] = pair else { return None };
            let mut subject = *self.program[subject].operands.first()?;
            if !self.functions.contains_key(&subject) {
                // A type is named by an undefined value of it.
                subject = *self.program[subject].operands.first()?;
            }
            let annotation = self.program.add(Node::new(name, Role::Constant, vec![annotation]));
            self.program[subject].unordered.push(annotation);
        }
        Some(())
    }

    /// Reads the marks on a function and its instructions, such as `dx.precise` and `dx.nonuniform`.
    pub(super) fn read_attachments(
        &mut self,
        function: NodeId,
        instructions: &[NodeId],
        body: &bitstream::Block,
    ) -> Option<()> {
        for (_, operands) in body.records_in(ATTACHMENT_BLOCK) {
            let (subject, pairs) = match operands {
                [index, pairs @ ..] if pairs.len().is_multiple_of(2) => (*instructions.get(*index as usize)?, pairs),
                pairs => (function, pairs),
            };
            for &[kind, number] in pairs.as_chunks().0 {
                let name = self.metadata_kinds.get(&kind)?;
                // These only tell an optimizer which accesses cannot overlap. DXC loses them when it moves an array.
                if matches!(name.as_str(), "tbaa" | "noalias" | "alias.scope") {
                    continue;
                }
                let content = self.metadata.node(number, &mut self.program);
                let mark = Node::new(name, Role::Constant, vec![content]);
                let mark = self.program.add(mark);
                self.program[subject].unordered.push(mark);
            }
        }
        Some(())
    }
}
