//! How an HLSL name is spelled so that C, C++ and Rust all accept it.
//!
//! Macros are no reason to change a name: there are too many to list, so the headers hide them instead.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

/// C89 to C23, with the types that GCC adds and the keywords that MSVC spells with one underscore.
const C_KEYWORDS: &str = "\
    alignas alignof asm auto bool break case char const constexpr continue default do double else enum extern false float \
    for goto if inline int long nullptr register restrict return short signed sizeof static static_assert struct switch \
    thread_local true typedef typeof typeof_unqual union unsigned void volatile while \
    _Accum _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Countof _Decimal128 _Decimal32 _Decimal64 _Decimal64x _ExtInt \
    _Float128 _Float128x _Float16 _Float32 _Float32x _Float64 _Float64x _Fract _Generic _Imaginary _Nonnull _Noreturn \
    _Null_unspecified _Nullable _Nullable_result _Pragma _Sat _Static_assert _Thread_local \
    _alignof _asm _based _cdecl _declspec _fastcall _forceinline _inline _int16 _int32 _int64 _int8 _stdcall _thiscall \
    _uuidof _vectorcall";
/// C++11 to C++26, where C lacks them.
const CPP_KEYWORDS: &str = "\
    and and_eq bitand bitor catch char16_t char32_t char8_t class co_await co_return co_yield compl concept const_cast \
    consteval constinit contract_assert decltype delete dynamic_cast explicit export friend mutable namespace new noexcept \
    not not_eq operator or or_eq private protected public reinterpret_cast requires static_cast template this throw try \
    typeid typename using virtual wchar_t xor xor_eq";
/// Every edition of Rust, where C and C++ lack them.
const RUST_KEYWORDS: &str = "\
    _ Self abstract as async await become box crate dyn final fn gen impl in let loop macro match mod move mut override \
    priv pub ref self super trait type unsafe unsized use where yield";
/// In C++, a member that is named like a type hides it from the other members.
const FIELD_TYPES: &str = "int16_t int32_t int64_t uint16_t uint32_t uint64_t uint8_t";
/// Macros that nearly every program has, and a few more names that programs already know with their `_`.
const OTHER_NAMES: &str = "NULL errno f32 f64 far i32 linux near out small stderr stdin stdout u16 u32 u8 unix";
/// A struct of one of these names would hide a built-in type. A member would not.
const BUILT_IN_TYPES: &str = "f128 f16 i128 i16 i64 i8 isize size_t str u128 u64 usize";

static RESERVED: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    let lists = [C_KEYWORDS, CPP_KEYWORDS, RUST_KEYWORDS, FIELD_TYPES, OTHER_NAMES];
    lists.into_iter().flat_map(str::split_whitespace).collect()
});

fn is_reserved(name: &str) -> bool {
    // Compilers have countless keywords of the forms `__word` and `__word__`.
    let closing_underscores = name.len() - name.trim_end_matches('_').len();
    RESERVED.contains(name) || (name.starts_with("__") && matches!(closing_underscores, 0 | 2))
}

/// The name in ASCII letters, digits and `_`. One that has only those stays as it is.
pub(super) fn in_ascii(name: &str) -> String {
    let mut words = Vec::new();
    for word in name.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_') {
        if !word.is_empty() {
            let escape = |c: char| if c.is_ascii() { c.to_string() } else { format!("u{:04X}", u32::from(c)) };
            words.push(word.chars().map(escape).collect::<String>());
        }
    }
    let name = words.join("_");
    if name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit()) { format!("value{name}") } else { name }
}

/// `name` is in ASCII.
pub(super) fn type_name(mut name: String) -> String {
    while is_reserved(&name) || BUILT_IN_TYPES.split_whitespace().any(|built_in| built_in == name) {
        name.push('_');
    }
    name
}

/// The names of one struct's fields.
#[derive(Default)]
pub(super) struct FieldNames(FxHashSet<String>);

impl FieldNames {
    /// A name for each member. Those that can keep their own do, before any other is made up.
    pub fn for_members(&mut self, members: &[&str]) -> Vec<String> {
        let mut kept = vec![false; members.len()];
        // A base struct goes by its type's name and comes first, so it yields to a real member of that name.
        for (index, &name) in members.iter().enumerate().rev() {
            kept[index] = in_ascii(name) == name && !is_reserved(name) && self.0.insert(name.into());
        }
        let mut names = Vec::new();
        for (&name, is_kept) in members.iter().zip(kept) {
            names.push(if is_kept { name.into() } else { self.make_up(in_ascii(name)) });
        }
        names
    }

    /// This name, with as many `_` after it as it takes to make it free.
    pub fn make_up(&mut self, mut name: String) -> String {
        while is_reserved(&name) || !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}
