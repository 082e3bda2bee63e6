//! Host structs as a C or C++ header.

use std::collections::BTreeSet;

use super::fields::{HostType, Struct, StructId, Structs};
use super::names::Names;
use super::{ambiguity_comment, condition_comment, stored_name};
use crate::publish::host::header::{FIRST_LINE, guarded};

const INCLUDES: &str = "#include <stddef.h>\n#include <stdint.h>\n";

/// C99 has no `static_assert`, but refuses an array of negative length.
const C_ASSERTION: &str = "\
#ifndef KILN_ASSERT
#define KILN_ASSERT(condition) extern char kilnLayoutHolds[(condition) ? 1 : -1]
#endif
";

/// `defined` cannot be a macro. The others are used here, and leave a name alone unless a `(` follows it.
const NEVER_HIDDEN: [&str; 4] = ["defined", "offsetof", "KILN_ASSERT", "KILN_CONSTANTS"];

/// C has no namespaces, so each name starts with `prefix`.
pub(super) fn c(structs: &Structs, names: &Names, prefix: &str) -> String {
    let writer = Writer { structs, names, prefix, is_cpp: false };
    let declarations = with_macros_hidden(&field_names(structs), &writer.declarations());
    // The constants are macros, so they come last, where they cannot replace the name of a field.
    let constants = writer.main_constants() + &writer.c_ambiguous_names();
    format!("{FIRST_LINE}\n\n{}", guarded(&format!("{INCLUDES}\n{C_ASSERTION}\n{declarations}{constants}")))
}

pub(super) fn cpp(structs: &Structs, names: &Names, namespace: &str) -> String {
    let writer = Writer { structs, names, prefix: "", is_cpp: true };
    let mut hidden = field_names(structs);
    for (id, _, each) in structs.iter() {
        let names = names.of(id);
        hidden.insert(names.defined.clone());
        for name in &names.all {
            if name.is_from_hlsl {
                hidden.insert(name.text.clone());
            }
            hidden.extend(constants_like_macros(&name.text, each));
        }
    }
    let mut body = writer.declarations() + &writer.main_constants() + "\n";
    body.extend(names.ambiguous.iter().map(|(name, _)| ambiguity_comment(name)));
    let body =
        with_macros_hidden(&hidden, &format!("namespace {namespace} {{\n\n{body}}} // namespace {namespace}\n\n"));
    format!("{FIRST_LINE}\n\n{}", guarded(&format!("{INCLUDES}\n{body}")))
}

/// To hide every constant would swell the file. The macros that look like one are in capitals, as `PAGE_SIZE` is, or
/// else they are the constants of the C header.
fn constants_like_macros(name: &str, each: &Struct) -> Vec<String> {
    let is_like_a_macro = |text: &str| text.starts_with("kiln_") || !text.bytes().any(|byte| byte.is_ascii_lowercase());
    if !is_like_a_macro(name) {
        return Vec::new();
    }
    let constants = each.constants.iter().map(|(constant, _)| format!("{name}_{constant}"));
    constants.filter(|constant| is_like_a_macro(constant)).collect()
}

fn field_names(structs: &Structs) -> BTreeSet<String> {
    structs.iter().flat_map(|(_, _, each)| &each.fields).map(|field| field.name.clone()).collect()
}

/// Any name may be a macro of a header that the program has included, as `OPAQUE` and `DrawText` are of `windows.h`.
fn with_macros_hidden(names: &BTreeSet<String>, body: &str) -> String {
    let mut hide =
        String::from("/* A macro must not replace one of the names below. Each is restored afterwards. */\n");
    let mut restore = String::new();
    for name in names.iter().filter(|name| !NEVER_HIDDEN.contains(&name.as_str())) {
        hide += &format!("#pragma push_macro(\"{name}\")\n#undef {name}\n");
        restore += &format!("#pragma pop_macro(\"{name}\")\n");
    }
    format!("{hide}\n{body}{restore}")
}

struct Writer<'a> {
    structs: &'a Structs,
    names: &'a Names,
    prefix: &'a str,
    is_cpp: bool,
}

impl Writer<'_> {
    fn declarations(&self) -> String {
        let mut text = String::new();
        for (id, _, each) in self.structs.iter() {
            text.extend([self.definition(id, each), self.assertions(id, each), self.aliases(id), "\n".into()]);
        }
        text + &self.other_constants()
    }

    fn defined_name(&self, id: StructId) -> String {
        format!("{}{}", self.prefix, self.names.of(id).defined)
    }

    fn field_type(&self, ty: HostType) -> String {
        match ty {
            // With the keyword, a field can have the name of its own type.
            HostType::Struct(id) => format!("struct {}", self.defined_name(id)),
            HostType::Byte => "uint8_t".into(),
            HostType::Scalar(scalar) => match stored_name(scalar) {
                "float32" => "float".into(),
                "float64" => "double".into(),
                integer => format!("{integer}_t"),
            },
        }
    }

    fn definition(&self, id: StructId, each: &Struct) -> String {
        let name = self.defined_name(id);
        let mut fields = String::new();
        for field in &each.fields {
            let counts: String = field.counts.iter().map(|count| format!("[{count}]")).collect();
            fields += &format!("    {} {}{counts};\n", self.field_type(field.ty), field.name);
        }
        let text = if self.is_cpp {
            format!("struct {name} {{\n{fields}}};\n")
        } else {
            format!("typedef struct {name} {{\n{fields}}} {name};\n")
        };
        if each.is_packed { format!("#pragma pack(push, 1)\n{text}#pragma pack(pop)\n") } else { text }
    }

    fn assertions(&self, id: StructId, each: &Struct) -> String {
        let name = self.defined_name(id);
        let mut conditions = vec![format!("sizeof({name}) == {}", each.size)];
        for field in each.fields.iter().filter(|field| !field.is_padding) {
            conditions.push(format!("offsetof({name}, {}) == {}", field.name, field.offset));
        }
        let mut text = String::new();
        for condition in conditions {
            if self.is_cpp {
                text += &format!("static_assert({condition}, \"the layout is not the shader's\");\n");
            } else {
                text += &format!("KILN_ASSERT({condition});\n");
            }
        }
        text
    }

    fn aliases(&self, id: StructId) -> String {
        let defined = self.defined_name(id);
        let mut text = String::new();
        for alias in self.names.of(id).aliases() {
            let name = format!("{}{}", self.prefix, alias.text);
            text += &condition_comment(alias);
            if self.is_cpp && !alias.is_from_hlsl {
                // This is shorter than hiding the macro, and a program could not spell such a name anyway.
                text += &format!("#ifndef {name}\ntypedef {defined} {name};\n#endif\n");
            } else {
                text += &format!("typedef {defined} {name};\n");
            }
        }
        text
    }

    /// The constants of the names that are written in a shader.
    fn main_constants(&self) -> String {
        let mut text = String::new();
        for (id, _, each) in self.structs.iter() {
            for name in self.names.of(id).all.iter().filter(|name| name.is_from_hlsl) {
                let name = format!("{}{}", self.prefix, name.text);
                text += "\n";
                for (constant, value) in &each.constants {
                    if self.is_cpp {
                        text += &format!("constexpr size_t {name}_{constant} = {value};\n");
                    } else {
                        text += &format!("#define {name}_{constant} {value}u\n");
                    }
                }
            }
        }
        text
    }

    /// Each shader that has a struct gives it a name. A macro makes that name's constants, so that the shader adds one
    /// line and not one for each member. They are enumerators, since variables would fill the debug information of
    /// every object file, and they share one enum, since compilers warn when two enums are compared.
    fn other_constants(&self) -> String {
        let mut text = String::new();
        for (id, _, each) in self.structs.iter() {
            text += "#define KILN_CONSTANTS(n)";
            text.extend(each.constants.iter().map(|(constant, value)| format!(" n##_{constant} = {value},")));
            for name in self.names.of(id).all.iter().filter(|name| !name.is_from_hlsl) {
                text += &format!("\nKILN_CONSTANTS({}{})", self.prefix, name.text);
            }
            text += "\n#undef KILN_CONSTANTS\n";
        }
        if text.is_empty() {
            return text;
        }
        format!("enum {}{{\n{text}}};\n", if self.is_cpp { ": size_t " } else { "" })
    }

    /// An `#if` takes an unknown name for 0. So the constants of an ambiguous name stay, and any use of one is an error.
    fn c_ambiguous_names(&self) -> String {
        let mut text = String::new();
        for (name, ids) in &self.names.ambiguous {
            text += &format!("\n{}", ambiguity_comment(name));
            let name = format!("{}{name}", self.prefix);
            text += &format!("typedef struct {name} {name};\n");
            let constants = ids.iter().flat_map(|&id| &self.structs[id].constants).map(|(constant, _)| constant);
            for constant in constants.collect::<BTreeSet<_>>() {
                text += &format!("#define {name}_{constant} sizeof({name})\n");
            }
        }
        text
    }
}
