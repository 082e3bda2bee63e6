//! The types and constant values of globals.

use expect_test::{Expect, expect};

use super::fixture::Fixture;
use super::{BitFieldPacker, Constant, Shape, Type};

/// Lists each global as `name: type`, followed by its value if that is a known constant.
fn check(flags: &str, source: &str, expected: Expect) {
    let listing = Fixture::default().with_scope(flags, source, |scope| {
        assert!(scope.opaque.is_empty(), "a declaration was not parsed");
        let mut listing = String::new();
        for global in &scope.globals {
            let ty = scope.type_of(global.context);
            listing += &format!("{}: {}", global.variable.name, show_type(ty));
            if let Some(value) = scope.constant_of(global.context) {
                listing += &format!(" = {}", show_constant(value));
            }
            listing.push('\n');
        }
        listing
    });
    expected.assert_eq(&listing);
}

fn show_type(ty: &Type) -> String {
    match ty {
        Type::Unknown => "?".into(),
        Type::Void => "void".into(),
        Type::Numeric(scalar, Shape::Scalar, _) => format!("{scalar:?}"),
        Type::Numeric(scalar, Shape::Vector(length), _) => format!("{scalar:?}x{length}"),
        Type::Numeric(scalar, Shape::Matrix { rows, columns }, _) => format!("{scalar:?}x{rows}x{columns}"),
        Type::Array(element, Some(length)) => format!("[{}; {length}]", show_type(element)),
        Type::Array(element, None) => format!("[{}]", show_type(element)),
        Type::Object(object) => format!("{}<{}>", object.name, show_type(&object.element)),
        Type::Record(record) => {
            let mut fields = Vec::new();
            for field in &record.fields {
                let kind = if field.is_bit_field() { "bits of " } else { "" };
                fields.push(format!("{}: {kind}{}", field.variable.name, show_type(&field.ty)));
            }
            format!("{{ {} }}", fields.join(", "))
        }
    }
}

fn show_constant(constant: &Constant) -> String {
    match constant {
        Constant::Integer(value, _) => value.to_string(),
        Constant::Float(value, _) => format!("{value:?}"),
        Constant::List(items) => format!("({})", items.iter().map(show_constant).collect::<Vec<_>>().join(", ")),
    }
}

#[test]
fn integers_truncate_and_wrap() {
    check(
        "",
        "
        static const int quotient = -7 / 2, remainder = -7 % 2;
        static const uint wrapped = 0u - 1, shifted = 1u << 33;
        static const bool is_less = -1 < 1u;
        ",
        expect![[r#"
            quotient: Int = -3
            remainder: Int = -1
            wrapped: Uint = 4294967295
            shifted: Uint = 2
            is_less: Bool = 0
        "#]],
    );
}

#[test]
fn conversion_follows_the_operation() {
    check(
        "",
        "
        static const float whole = 1 / 2, fraction = 1 / 2.0;
        static const int truncated = (int)-2.75, picked = 2 > 1 ? max(3, 4) : 5;
        ",
        expect![[r#"
            whole: Float = 0.0
            fraction: Float = 0.5
            truncated: Int = -2
            picked: Int = 4
        "#]],
    );
}

#[test]
fn aggregates_fold_by_component() {
    check(
        "",
        "
        static const int3 v = int3(1, int2(2, 3)) * 2;
        static const int2 swizzled = v.zx;
        static const int table[2] = { 7, 8 };
        static const int last = table[1];
        ",
        expect![[r#"
            v: Intx3 = (2, 4, 6)
            swizzled: Intx2 = (6, 2)
            table: [Int; 2] = (7, 8)
            last: Int = 8
        "#]],
    );
}

#[test]
fn only_a_static_const_is_a_constant() {
    check(
        "",
        "
        const int uniform_value = 1;
        static int variable = 2;
        static const int derived = uniform_value + 1;
        ",
        expect![[r#"
            uniform_value: Int
            variable: Int
            derived: Int
        "#]],
    );
}

#[test]
fn enumerators_count_from_the_last_value() {
    check(
        "",
        "
        enum Plain { A, B = 5, C };
        enum class Scoped : uint { X = 2, Y = X * 4, Z };
        static const int c = C;
        static const Scoped z = Scoped::Z;
        ",
        expect![[r#"
            c: Int = 6
            z: Uint = 9
        "#]],
    );
}

#[test]
fn typedefs_arrays_and_objects() {
    check(
        "",
        "
        typedef float2 Pair[2];
        Pair pairs[1 + 2];
        matrix<int, 2, 3> m;
        Texture2D textures[];
        Missing missing;
        ",
        expect![[r#"
            pairs: [[Floatx2; 2]; 3]
            m: Intx2x3
            textures: [Texture2D<Floatx4>]
            missing: ?
        "#]],
    );
}

#[test]
fn a_flag_makes_half_16_bits_wide() {
    check(
        "-T ps_6_2 -enable-16bit-types",
        "
        half h;
        min16uint u;
        static const uint size = sizeof(half3);
        ",
        expect![[r#"
            h: Float16
            u: Uint16
            size: Uint = 6
        "#]],
    );
}

#[test]
fn the_innermost_name_wins() {
    check(
        "",
        "
        typedef int T;
        namespace n { typedef float T; T inner; ::T rooted; }
        namespace other { typedef bool U; }
        using namespace other;
        n::T qualified;
        U used;
        ",
        expect![[r#"
            inner: Float
            rooted: Int
            qualified: Float
            used: Bool
        "#]],
    );
}

#[test]
fn base_fields_come_first_and_statics_take_no_room() {
    check(
        "",
        "
        struct Base { float a; };
        struct Derived : Base { static const int N = 2; int b[N]; };
        Derived d;
        static const uint size = sizeof(Derived);
        ",
        expect![[r#"
            d: { a: Float, b: [Int; 2] }
            size: Uint = 12
        "#]],
    );
}

#[test]
fn template_arguments_and_defaults() {
    check(
        "",
        "
        template<typename T, int N = 2> struct Row { T items[N]; };
        Row<float> short_row;
        Row<Row<int, 1>, 3> nested;
        ",
        expect![[r#"
            short_row: { items: [Float; 2] }
            nested: { items: [{ items: [Int; 1] }; 3] }
        "#]],
    );
}

#[test]
fn the_most_specialized_template_wins() {
    check(
        "",
        "
        template<typename A, typename B> struct S { A primary; };
        template<typename A> struct S<A, int> { A partial; };
        template<> struct S<int, int> { bool full; };
        S<float, float> a;
        S<float, int> b;
        S<int, int> c;
        ",
        expect![[r#"
            a: { primary: Float }
            b: { partial: Float }
            c: { full: Bool }
        "#]],
    );
}

#[test]
fn a_bit_field_is_not_folded_as_a_whole_integer() {
    // `value.low` is 1 in HLSL. Unknown is safe; 9 would be wrong.
    check(
        "",
        "
        struct Bits { uint low : 3; uint plain; };
        static const Bits value = { 9, 2 };
        static const uint low = value.low;
        ",
        expect![[r#"
            value: { low: bits of Uint, plain: Uint }
            low: Uint
        "#]],
    );
}

#[test]
fn neighbouring_bit_fields_share_an_integer_while_it_has_room() {
    let mut packer = BitFieldPacker::default();
    assert!(!packer.joins("uint", 4, 20));
    assert!(packer.joins("uint", 4, 12));
    assert!(!packer.joins("uint", 4, 1), "the first integer is full");
    assert!(!packer.joins("uint16_t", 2, 1), "the type differs");
    packer.close();
    assert!(!packer.joins("uint16_t", 2, 1), "a plain field came between");
}

#[test]
fn a_conditional_has_the_type_of_both_arms_and_an_own_function_is_not_folded() {
    check(
        "",
        "static const float a = (true ? 1 : 2.0) / 2; int max(int x, int y) { return 0; } static const int b = max(1, 2);",
        expect![[r#"
            a: Float = 0.5
            b: Int
        "#]],
    );
}

/// How many declarations of an edited copy of a program are typed anew, and the names that it misses.
fn after_edit(old: &str, new: &str) -> (u64, Vec<&'static str>) {
    let source = "
        struct Light { float3 color; };
        Light sun() { return (Light)0; }
        float3 shade() { return sun().color; }
        float unrelated() { return 1; }
        float4 main() : SV_Target { return shade().xyzz * unrelated(); }";
    let fixture = Fixture::default();
    let check = |source: &str| {
        fixture.with_scope("", source, |scope| {
            let missed = scope.slice.check().misses.iter().map(|miss| miss.name.as_str()).collect();
            (scope.slice.newly_typed(), missed)
        })
    };
    assert_eq!(check(source), (5, vec![]));
    check(&source.replace(old, new))
}

#[test]
fn an_edited_body_is_the_only_one_typed_again() {
    assert_eq!(after_edit("return 1", "return 2"), (1, vec![]));
}

#[test]
fn a_declaration_is_typed_again_when_a_type_that_it_never_names_changes() {
    assert_eq!(after_edit("float3 color;", "float3 tint;"), (3, vec!["color"]));
}

#[test]
fn a_struct_that_is_defined_late_still_counts() {
    let source = |field| {
        format!("struct S; S make(); struct S {{ float {field}; }}; float main() : SV_Target {{ return make().a; }}")
    };
    let fixture = Fixture::default();
    let counts = ["a", "b"].map(|field| fixture.with_scope("", &source(field), |it| it.slice.check().misses.len()));
    assert_eq!(counts, [0, 1]);
}
