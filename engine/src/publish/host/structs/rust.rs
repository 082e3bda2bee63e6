//! Host structs as Rust, for `include!`.

use super::fields::{Field, HostType, Struct, StructId, Structs};
use super::names::Names;
use super::{ambiguity_comment, condition_comment, stored_name};
use crate::publish::host::header::FIRST_LINE;

/// The structs stand in a module and are imported with `*`, so that a program's own item of the same name wins.
pub(super) fn rust(structs: &Structs, names: &Names, prefix: &str) -> String {
    let mut body = String::new();
    for (id, _, each) in structs.iter() {
        body += &definition(id, each, names);
        let names = names.of(id);
        for alias in names.aliases() {
            body += &format!("{}pub type {} = {};\n", condition_comment(alias), alias.text, names.defined);
        }
        body += "\n";
    }
    body.extend(names.ambiguous.iter().map(|(name, _)| ambiguity_comment(name)));
    format!(
        "{FIRST_LINE}\n\n#[allow(unused_imports)]\npub use self::{prefix}_buffers::*;\n\n\
         #[allow(dead_code, non_camel_case_types, non_snake_case, non_upper_case_globals, clippy::all)]\n\
         mod {prefix}_buffers {{\n\n{body}}}\n"
    )
}

fn definition(id: StructId, each: &Struct, names: &Names) -> String {
    let name = &names.of(id).defined;
    let mut fields = String::new();
    let mut zeros = String::new();
    let mut checks = format!("    assert!(::core::mem::size_of::<{name}>() == {});\n", each.size);
    for field in &each.fields {
        let (ty, zero) = type_and_zero(field, names);
        fields += &format!("    pub {}: {ty},\n", field.name);
        zeros += &format!("        {}: {zero},\n", field.name);
        if !field.is_padding {
            checks += &format!("    assert!(::core::mem::offset_of!({name}, {}) == {});\n", field.name, field.offset);
        }
    }
    let constants: String =
        each.constants.iter().map(|(name, value)| format!("    pub const {name}: usize = {value};\n")).collect();
    let packed = if each.is_packed { ", packed" } else { "" };
    format!(
        "#[repr(C{packed})]\n#[derive(Clone, Copy, Debug)]\npub struct {name} {{\n{fields}}}\n\n\
         impl {name} {{\n    pub const ZERO: Self = Self {{\n{zeros}    }};\n{constants}}}\n\n\
         const _: () = {{\n{checks}}};\n"
    )
}

fn type_and_zero(field: &Field, names: &Names) -> (String, String) {
    let mut ty = match field.ty {
        HostType::Struct(id) => names.of(id).defined.clone(),
        HostType::Byte => "u8".into(),
        HostType::Scalar(scalar) => {
            let stored = stored_name(scalar);
            format!("{}{}", &stored[..1], stored.trim_start_matches(char::is_alphabetic))
        }
    };
    let mut zero = if matches!(field.ty, HostType::Struct(_)) { format!("{ty}::ZERO") } else { format!("0{ty}") };
    for count in field.counts.iter().rev() {
        ty = format!("[{ty}; {count}]");
        zero = format!("[{zero}; {count}]");
    }
    (ty, zero)
}
