//! What a compiler says of a binary's buffers, and what Kiln says, in one form.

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

/// Direct3D's listings give no strides. They show in the offsets that follow, and in the size. So does the length of an
/// array of matrices, which DXC lists wrongly with 16-bit types.
fn listed_line(offset: u64, ty: &str, items: u64, is_row_major: bool) -> String {
    match ty.as_bytes() {
        [.., b'2'..=b'4', b'x', b'2'..=b'4'] => format!("at {offset:6}, row-major {is_row_major}"),
        // A single row or column may be stored as a vector, which has no order.
        [.., b'x', b'1'..=b'4'] => format!("at {offset:6}"),
        _ => format!("at {offset:6}, {items} items"),
    }
}

pub fn of_kiln(reflection: &Value) -> Buffers {
    let is_spirv = reflection.get("vulkan").is_some();
    let is_dxil = !reflection["dxil_version"].is_null();
    let describe = |buffer: &Value| {
        let mut lines = Vec::new();
        add_members(&buffer["members"], &[], is_spirv, &mut lines);
        if is_dxil || buffer["kind"] == "structured" {
            lines.push(format!("size {}", buffer["size"]));
        }
        if !is_spirv {
            lines.sort();
        }
        (buffer["name"].as_str().unwrap().into(), lines)
    };
    reflection["buffers"].as_array().unwrap().iter().map(describe).collect()
}

/// `outer` has the strides of the arrays around these members.
fn add_members(members: &Value, outer: &[u64], is_spirv: bool, lines: &mut Vec<String>) {
    let numbers =
        |list: &Value| list.as_array().into_iter().flatten().map(|it| it.as_u64().unwrap()).collect::<Vec<_>>();
    for member in members.as_array().unwrap().iter().filter(|member| member["bit_offset"].as_u64().unwrap_or(0) == 0) {
        let mut strides = [outer, &numbers(&member["array_strides"])].concat();
        let offset = member["offset"].as_u64().unwrap();
        let ty = member["type"].as_str().unwrap();
        if let Some(inner) = member.get("members") {
            add_members(inner, &strides, is_spirv, lines);
        } else if is_spirv {
            let mut vectors = member["matrix_stride"].as_u64();
            // In SPIR-V, a matrix of integers is an array, and so is a single row or column that is spread out.
            if ty.contains("int") || ty.split('x').any(|part| part.ends_with('1')) {
                strides.extend(vectors.take());
            }
            lines.push(line(offset, &strides, vectors));
        } else {
            let items = numbers(&member["array_counts"]).iter().product();
            lines.push(listed_line(offset, ty, items, member["matrix_order"] == "row_major"));
        }
    }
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

/// From the comments at the head of DXC's or FXC's disassembly.
pub fn of_listing(listing: &str) -> Buffers {
    let is_dxil = listing.starts_with(';');
    let section = listing.split(" Buffer Definitions:").nth(1).unwrap().split(" Resource Bindings:").next().unwrap();
    let mut buffers = Buffers::new();
    let mut name = "";
    let mut is_structured = false;
    for text in section.lines().map(|line| line.trim_start_matches([';', '/', ' ']).trim_end()) {
        let starts = ["cbuffer ", "tbuffer ", "Resource bind info for "];
        if let Some(rest) = starts.iter().find_map(|start| text.strip_prefix(start)) {
            name = rest.split('[').next().unwrap();
            is_structured = text.starts_with("Resource");
        } else if let Some((declaration, numbers)) = text.split_once(" Offset:") {
            let mut numbers = numbers.split_whitespace().filter_map(|word| word.parse::<u64>().ok());
            let (offset, size) = (numbers.next(), numbers.next());
            let lines = buffers.entry(name.into()).or_default();
            if let Some(size) = size.filter(|_| is_dxil || is_structured) {
                lines.push(format!("size {size}"));
            } else if !declaration.starts_with('}') {
                lines.push(listed_member(declaration.split(';').next().unwrap(), offset.unwrap()));
            }
        }
    }
    for lines in buffers.values_mut() {
        lines.sort();
    }
    buffers
}

/// `declaration` is such as `row_major float2x3 name[6]`.
fn listed_member(declaration: &str, offset: u64) -> String {
    let items = declaration.split(['[', ']']).nth(1).map_or(1, |count| count.parse().unwrap());
    let ty = declaration.rsplit(' ').nth(1).unwrap();
    listed_line(offset, ty, items, declaration.starts_with("row_major"))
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
pub fn differences(kiln: &Buffers, compiler: &Buffers) -> Vec<String> {
    let mut found = Vec::new();
    for (name, theirs) in compiler {
        let ours = kiln.get(name).map_or(&[][..], Vec::as_slice);
        if let Some(index) = (0..ours.len().max(theirs.len())).find(|&index| ours.get(index) != theirs.get(index)) {
            found.push(format!(
                "{name}, line {index}: Kiln has {:?}, and the compiler {:?}",
                ours.get(index),
                theirs.get(index)
            ));
        }
    }
    found
}
