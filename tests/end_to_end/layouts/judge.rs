//! What DXC says of a binary's buffers, and what Kiln says, in one form.

use std::collections::{BTreeMap, HashMap};

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op};
use serde_json::Value;

use crate::support::{Scratch, dxc_executable};

/// For each buffer, a line for each member that is no struct, in order, and a line for the size if that is told.
pub type Buffers = BTreeMap<String, Vec<String>>;

fn line(offset: u64, strides: &[u64], matrix_stride: Option<u64>) -> String {
    format!("at {offset}, strides {strides:?}, vectors {matrix_stride:?}")
}

/// DXC's listing of DXIL gives no strides. They show in the offsets that follow, and in the size.
pub fn of_kiln(reflection: &Value) -> Buffers {
    fn add(members: &Value, outer: &[u64], is_spirv: bool, lines: &mut Vec<String>) {
        for member in
            members.as_array().unwrap().iter().filter(|member| member["bit_offset"].as_u64().unwrap_or(0) == 0)
        {
            let own = member["array_strides"].as_array().into_iter().flatten().map(|stride| stride.as_u64().unwrap());
            let (mut strides, offset): (Vec<u64>, _) =
                (outer.iter().copied().chain(own).collect(), member["offset"].as_u64().unwrap());
            match member.get("members") {
                Some(inner) => add(inner, &strides, is_spirv, lines),
                None if is_spirv => {
                    let mut vectors = member["matrix_stride"].as_u64();
                    if member["type"].as_str().unwrap().split('x').any(|part| part.ends_with('1')) {
                        // A single row or column that is spread out is an array in SPIR-V.
                        strides.extend(vectors.take());
                    }
                    // DXC 1.8 gives no stride to a matrix in an array of arrays.
                    lines.push(line(offset, &strides, vectors.filter(|_| member["array_counts"].get(1).is_none())));
                }
                None => lines.push(line(offset, &[], None)),
            }
        }
    }
    let is_spirv = reflection.get("vulkan").is_some();
    let describe = |buffer: &Value| {
        let mut lines = Vec::new();
        add(&buffer["members"], &[], is_spirv, &mut lines);
        if !is_spirv || buffer["kind"] == "structured" {
            lines.push(format!("size {}", buffer["size"]));
        }
        (buffer["name"].as_str().unwrap().into(), lines)
    };
    reflection["buffers"].as_array().unwrap().iter().map(describe).collect()
}

/// `file` is a binary in the project's folder.
pub fn of_dxc(project: &Scratch, file: &str) -> Buffers {
    let bytes = project.read(file);
    if bytes.starts_with(b"DXBC") {
        of_listing(&project.run(dxc_executable().unwrap(), &format!("-dumpbin {file}")).succeeds().stdout)
    } else {
        of_module(&bytes)
    }
}

fn of_listing(listing: &str) -> Buffers {
    let (mut buffers, mut name) = (Buffers::new(), "");
    let section = listing.split("; Buffer Definitions:").nth(1).unwrap().split("; Resource Bindings:").next().unwrap();
    for text in section.lines().map(|line| line.trim_start_matches([';', ' ']).trim_end()) {
        if let Some(rest) =
            ["cbuffer ", "tbuffer ", "Resource bind info for "].iter().find_map(|start| text.strip_prefix(start))
        {
            name = rest.split('[').next().unwrap();
        } else if let Some((declaration, numbers)) = text.split_once("; Offset:") {
            let (offset, size) = numbers.split_once("Size:").unwrap_or((numbers, ""));
            let lines = buffers.entry(name.into()).or_default();
            if !size.is_empty() {
                lines.push(format!("size {}", size.trim()));
            } else if !declaration.starts_with('}') {
                lines.push(line(offset.trim().parse().unwrap(), &[], None));
            }
        }
    }
    buffers
}

#[derive(Default)]
struct Types<'a> {
    by_id: HashMap<u32, &'a Instruction>,
    /// By the id, the member if any, and the decoration.
    numbers: HashMap<(u32, Option<u32>, Decoration), u64>,
}

impl Types<'_> {
    fn part(&self, id: u32, index: usize) -> u32 {
        self.by_id[&id].operands[index].unwrap_id_ref()
    }

    fn is(&self, id: u32, op: Op) -> bool {
        self.by_id[&id].class.opcode == op
    }

    fn add(&self, id: u32, offset: u64, strides: &[u64], matrix_stride: Option<u64>, lines: &mut Vec<String>) {
        if self.is(id, Op::TypeArray) {
            let stride = self.numbers[&(id, None, Decoration::ArrayStride)];
            let matrix_stride = matrix_stride.filter(|_| !self.is(self.part(id, 0), Op::TypeArray));
            self.add(self.part(id, 0), offset, &[strides, &[stride]].concat(), matrix_stride, lines);
        } else if self.is(id, Op::TypeStruct) {
            for index in 0..self.by_id[&id].operands.len() {
                let number = |decoration| self.numbers.get(&(id, Some(index as u32), decoration)).copied();
                let (own, vectors) = (number(Decoration::Offset).unwrap(), number(Decoration::MatrixStride));
                self.add(self.part(id, index), offset + own, strides, vectors, lines);
            }
        } else if self.is(id, Op::TypeMatrix) {
            lines.push(line(offset, strides, matrix_stride));
        } else {
            lines.push(line(offset, strides, None));
        }
    }
}

fn of_module(bytes: &[u8]) -> Buffers {
    let module = rspirv::dr::load_bytes(bytes).unwrap();
    let mut types = Types::default();
    types.by_id.extend(module.types_global_values.iter().filter_map(|each| Some((each.result_id?, each))));
    for annotation in &module.annotations {
        use Operand::{Decoration, IdRef, LiteralBit32};
        match annotation.operands[..] {
            [IdRef(id), Decoration(kind), LiteralBit32(value)] => types.numbers.insert((id, None, kind), value.into()),
            [IdRef(id), LiteralBit32(member), Decoration(kind), LiteralBit32(value)] => {
                types.numbers.insert((id, Some(member), kind), value.into())
            }
            _ => None,
        };
    }
    let name_of = |id: u32| {
        let named = module
            .debug_names
            .iter()
            .find(|name| name.class.opcode == Op::Name && name.operands[0] == Operand::IdRef(id));
        named.map_or("", |name| name.operands[1].unwrap_literal_string())
    };
    let mut buffers = Buffers::new();
    for variable in module.types_global_values.iter().filter(|each| each.class.opcode == Op::Variable) {
        let mut held = types.part(variable.result_type.unwrap(), 1);
        while types.is(held, Op::TypeArray) || types.is(held, Op::TypeRuntimeArray) {
            held = types.part(held, 0);
        }
        let has_layout = types.numbers.contains_key(&(held, Some(0), Decoration::Offset));
        if !has_layout || ["ByteAddressBuffer", "Counter"].iter().any(|word| name_of(held).contains(word)) {
            continue;
        }
        let (first, mut lines) = (types.part(held, 0), Vec::new());
        if types.is(first, Op::TypeRuntimeArray) {
            if types.is(types.part(first, 0), Op::TypeStruct) {
                types.add(types.part(first, 0), 0, &[], None, &mut lines);
            }
            lines.push(format!("size {}", types.numbers[&(first, None, Decoration::ArrayStride)]));
        } else {
            types.add(held, 0, &[], None, &mut lines);
        }
        buffers.insert(name_of(variable.result_id.unwrap()).into(), lines);
    }
    buffers
}

/// The first line of each buffer on which the two disagree.
pub fn differences(kiln: &Buffers, dxc: &Buffers) -> Vec<String> {
    let mut found = Vec::new();
    for (name, theirs) in dxc {
        let ours = kiln.get(name).map_or(&[][..], Vec::as_slice);
        if let Some(index) = (0..ours.len().max(theirs.len())).find(|&index| ours.get(index) != theirs.get(index)) {
            found.push(format!(
                "{name}, line {index}: Kiln has {:?}, and DXC {:?}",
                ours.get(index),
                theirs.get(index)
            ));
        }
    }
    found
}
