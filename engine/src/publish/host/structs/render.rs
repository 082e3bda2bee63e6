//! Host structs as text.

use super::fields::{Field, HostType, Struct};
use crate::project::Language;
use crate::publish::host::header::{FIRST_LINE, commented, guard_for};

pub(super) fn render(structs: &[Struct], prefix: &str, language: Language) -> String {
    // C has no namespaces, so there each name starts with the target's.
    let writer = Writer {
        structs,
        language,
        prefix: if language == Language::C { format!("{prefix}_") } else { String::new() },
    };
    let items = structs.iter().map(|each| if language == Language::Rust { writer.rust(each) } else { writer.c(each) });
    let body = items.collect::<Vec<_>>().join("\n");
    let body = match language {
        Language::Rust => return format!("{FIRST_LINE}\n\n{body}"),
        Language::C => format!("{C_ASSERTION}\n{body}"),
        Language::Cpp => format!("namespace {prefix} {{\n\n{body}\n}} // namespace {prefix}\n"),
    };
    let guard = guard_for(&body);
    format!(
        "{FIRST_LINE}\n\n#ifndef {guard}\n#define {guard}\n\n#include <stddef.h>\n#include <stdint.h>\n\n{body}\n#endif\n"
    )
}

/// C99 has no `static_assert`, but refuses an array of negative length.
const C_ASSERTION: &str = "\
#ifndef KILN_ASSERT
#define KILN_ASSERT(condition) extern char kilnLayoutHolds[(condition) ? 1 : -1]
#endif
";

struct Writer<'a> {
    structs: &'a [Struct],
    language: Language,
    prefix: String,
}

impl Writer<'_> {
    /// A 16-bit float is its bits, and a `bool` takes 32.
    fn type_name(&self, ty: HostType) -> String {
        let stored = match ty {
            HostType::Struct(index) => return format!("{}{}", self.prefix, self.structs[index].name),
            HostType::Byte => "uint8",
            HostType::Scalar(scalar) if scalar.stored_name() == "float16" => "uint16",
            HostType::Scalar(scalar) => scalar.stored_name(),
        };
        match (self.language, stored) {
            (Language::Rust, _) => format!("{}{}", &stored[..1], stored.trim_start_matches(char::is_alphabetic)),
            (_, "float32") => "float".into(),
            (_, "float64") => "double".into(),
            _ => format!("{stored}_t"),
        }
    }

    fn c(&self, each: &Struct) -> String {
        let name = format!("{}{}", self.prefix, each.name);
        let is_c = self.language == Language::C;
        let field = |field: &Field| {
            let counts: String = field.counts.iter().map(|count| format!("[{count}]")).collect();
            let keyword = if matches!(field.ty, HostType::Struct(_)) { "struct " } else { "" };
            format!("    {keyword}{} {}{counts};\n", self.type_name(field.ty), field.name)
        };
        let fields: String = each.fields.iter().map(field).collect();
        let mut text = match is_c {
            true => format!("typedef struct {name} {{\n{fields}}} {name};\n"),
            false => format!("struct {name} {{\n{fields}}};\n"),
        };
        if each.is_packed {
            text = format!("#pragma pack(push, 1)\n{text}#pragma pack(pop)\n");
        }
        for (constant, value) in constants(each) {
            text += &match is_c {
                true => format!("#define {name}_{constant} {value}u\n"),
                false => format!("constexpr size_t {name}_{constant} = {value};\n"),
            };
        }
        let offsets = checked_fields(each).map(|field| format!("offsetof({name}, {}) == {}", field.name, field.offset));
        for condition in [format!("sizeof({name}) == {}", each.size)].into_iter().chain(offsets) {
            text += &match is_c {
                true => format!("KILN_ASSERT({condition});\n"),
                false => format!("static_assert({condition}, \"the layout is not the shader's\");\n"),
            };
        }
        comment(each) + &text
    }

    fn rust(&self, each: &Struct) -> String {
        const ALLOW: &str = "#[allow(dead_code, non_camel_case_types, non_snake_case, non_upper_case_globals)]";
        let (name, mut fields, mut zeros) = (&each.name, String::new(), String::new());
        for field in &each.fields {
            let mut ty = self.type_name(field.ty);
            let mut zero =
                if matches!(field.ty, HostType::Struct(_)) { format!("{ty}::ZERO") } else { format!("0{ty}") };
            for count in field.counts.iter().rev() {
                (ty, zero) = (format!("[{ty}; {count}]"), format!("[{zero}; {count}]"));
            }
            fields += &format!("    pub {}: {ty},\n", field.name);
            zeros += &format!("        {}: {zero},\n", field.name);
        }
        let constants: String =
            constants(each).map(|(name, value)| format!("    pub const {name}: usize = {value};\n")).collect();
        let mut checks = format!("    assert!(::core::mem::size_of::<{name}>() == {});\n", each.size);
        for Field { name: field, offset, .. } in checked_fields(each) {
            checks += &format!("    assert!(::core::mem::offset_of!({name}, {field}) == {offset});\n");
        }
        let packed = if each.is_packed { ", packed" } else { "" };
        format!(
            "{}#[repr(C{packed})]\n#[derive(Clone, Copy, Debug)]\n{ALLOW}\npub struct {name} {{\n{fields}}}\n\n\
             {ALLOW}\nimpl {name} {{\n    pub const ZERO: Self = Self {{\n{zeros}    }};\n{constants}}}\n\n\
             const _: () = {{\n{checks}}};\n",
            comment(each)
        )
    }
}

fn comment(each: &Struct) -> String {
    if each.comment.is_empty() { String::new() } else { format!("/* {} */\n", commented(&each.comment)) }
}

fn constants(each: &Struct) -> impl Iterator<Item = (&str, u32)> {
    [("SIZE", each.size)].into_iter().chain(each.constants.iter().map(|(name, value)| (name.as_str(), *value)))
}

fn checked_fields(each: &Struct) -> impl Iterator<Item = &Field> {
    each.fields.iter().filter(|field| !field.is_padding)
}
