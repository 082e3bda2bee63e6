//! What a slice keeps and drops.

use kiln_queries::syntax::slice::{Excerpt, render};

use crate::support::{Project, tokens};

fn rendered(text: &str, flags: &str) -> String {
    let project = Project::new(text, flags);
    let slice = project.permutation(0).slice().expect("preprocessing failed");
    let pool = project.database.pool();
    render(&Vec::from_iter(slice.declarations.iter().map(|&id| Excerpt::whole(id, pool))), |_| false, pool).text
}

/// The slice is the source less the parts between backticks. `body` goes into the entry point.
fn slices_with(flags: &str, declarations: &str, body: &str) {
    let text = format!("{declarations}\nvoid main() {{ {body} }}");
    let expected: String = text.split('`').step_by(2).collect();
    assert_eq!(tokens(&rendered(&text.replace('`', ""), flags)), tokens(&expected));
}

fn slices(declarations: &str, body: &str) {
    slices_with("", declarations, body);
}

cases! { slices;
    dead_code: "`struct D {}; typedef int T; enum { E }; static int s = abs(1); groupshared int g; void d() {}`" => "";
    dead_resources: "`cbuffer C { int a; } Texture2D t : register(t0);`" => "";
    member_is_no_mention: "`void x() {}`" => "float2 v; v.x;";
    prototypes_and_callees: "void f(); void g() {} `void d() { g(); }` void f() { g(); }" => "f();";
    overloads: "void f(int a) {} void f(float a) {}" => "f(1);";
    specializations: "template<typename T> struct S {}; template<> struct S<int> {};" => "S<float> s;";
    whole_cbuffer: "struct S { int v; }; cbuffer C { S unused; int used; }" => "used;";
    globals_members: "float unused; const float uniform_too = 1;" => "";
    enumerators: "enum { A, B };" => "B;";
    anonymous_structs: "static struct { int a; } s; `static struct { int a; } d;`" => "s.a;";
    members_defined_outside:
        "struct S { int m(); static const int n; }; int h() { return 1; } int S::m() { return h(); } const int S::n = 3;"
        => "S s; s.m();";
    using_declaration: "namespace N {} namespace N { void f() {} } using N::f;" => "f();";
    reopened_namespace: "namespace N {} `namespace N { void d() {} }` using namespace N;" => "";
    pragma_between: "#pragma pack_matrix(row_major)\n`void d() {}`\n#pragma warning(disable: 1)" => "";
    pragma_inside_dead_code: "struct D {\n#pragma pack_matrix(row_major)\nint a; };" => "";
    patch_constant_function: "void p() {} [patchconstantfunc(\"p\")]" => "";
    initializer_that_assigns: "static int c; static int u = c++; static int v = (c += 1);" => "";
    initializer_that_calls: "static int c; int f(int a) { return ++c; } static int u = f(1); static int v = (f)(1);" => "";
    initializer_in_a_cbuffer: "static int c; int f() { return ++c; } cbuffer C { static int u = f(); }" => "";
    initializer_with_an_overloaded_intrinsic:
        "static int c; int abs(int a, int b) { return ++c; } static int u = abs(1, 2); `static int d = 1;`" => "";
    initializer_with_an_operator:
        "static int c; struct S { int operator[](int i) { return ++c; } }; static S s; static int u = s[1];" => "";
    operator_of_a_later_specialization:
        "template<class T> struct S {}; typedef S<int> A; `static A early; static int d = early + 1;` \
         template<> struct S<int> { int operator+(int i); }; static A a; static int u = a + 1; `static int e = 1;`" => "";
    operator_of_a_struct_that_was_only_declared:
        "typedef struct S A; template<class T = A> struct W { T m; }; struct S { int operator+(int i); }; \
         static W<> w; static int u = w.m + 1;" => "";
    operator_behind_two_declared_structs:
        "struct I; struct O; typedef O A; template<class T> struct W : T {}; struct O { typedef W<I> N; }; \
         struct I { int operator+(int i); }; static A::N n; static int u = n + 1;" => "";
    operator_on_an_object_that_is_not_understood: "struct S { int operator+(int i); }; static S (s); static int u = s + 1;" => "";
    operator_that_is_not_understood: "struct S { int (operator+)(int i); }; static S s; static int u = s + 1;" => "";
    operator_in_the_same_declaration: "static struct { int v; int operator+(int i); } a, u = { a + 1 };" => "";
    free_operator: "struct S {}; static S s; int operator+(S s, int i); static int u = s + 1;" => "";
    unused_operators: "`struct S; struct S { static const int n = 1; int operator+(int i); }; static int d = 1;`" => "";
    overload_after_a_field_of_its_name: "`struct S { int abs; }; int abs(int a, int b); static S d = { 1 };`" => "";
    function_named_as_a_type: "namespace N {} namespace N { int int2(int i); } namespace N { static int u = int2(1); }" => "";
    instantiation_outside_a_library: "`template<class T> struct S { T f(); }; template struct S<int>;`" => "";
    static_template_with_effects:
        "static int c; template<class T> static T v = ++c; template<class T> T g() { return v<T>; } \
         int k() { return g<int>(); } `int d() { return c; }`" => "";
    static_template_with_an_operator:
        "template<class T> static int v = T::s + 1; struct S { int operator+(int i); }; struct H { static S s; }; \
         int k() { return v<H>; }" => "";
    static_template_without_effects: "`template<class T> static T v = 1; int d() { return v<int>; }`" => "";
    initializer_with_a_callee_in_brackets: "static int c; int f() { return ++c; } static int u = ((f))();" => "";
    initializer_with_a_template_call: "static int c; template<typename T> T f() { return ++c; } static int u = f<int>();" => "";
    initializer_with_a_cast: "`static float d = (float)(1 + 2);`" => "";
    initializer_from_a_heap: "static Texture2D t = ResourceDescriptorHeap[3];" => "";
    patch_constant_function_in_pieces: "void ab() {} `void a() {}` [patchconstantfunc(\"a\" \"b\")]" => "";
    unknown_attribute: "[unheard_of] void k() {} `[noinline] void d() {}` [[vendor::x]] void l() {}" => "";
    other_entry_points: "`[numthreads(1, 1, 1)] void d() {}`" => "";
    what_is_not_understood: "static int n; static float (a) = n;" => "";
    tokens_do_not_run_together: "" => "a - -b + +c; a-- - 1; 1 .x; 1.0 .x; 0x1e + 1; a ? ::b : ::c; f< ::a<b> >(); a / *b;";
}

cases! { slices_with;
    vulkan_numbers_dead_resources: "-spirv", "cbuffer C { int a; } Texture2D t; `void d() {}`" => "";
    reserved_registers: "-flegacy-resource-reservation", "Texture2D t : register(t0);" => "";
    library_exports: "-T lib_6_3", "export void e() {} [shader(\"miss\")] void m() {} `void d() {}`" => "";
    library_subobjects: "-T lib_6_3", "GlobalRootSignature g = { \"UAV(u0)\" };" => "";
    static_subobjects: "-T lib_6_3", "static const RaytracingPipelineConfig c = { 2 }; `static float d = 1;`" => "";
    subobject_behind_a_typedef: "-T lib_6_3", "typedef RaytracingPipelineConfig C; static C c = { 2 };" => "";
    entries_without_shader: "-T lib_6_3", "[maxvertexcount(3)] void g() {} [domain(\"tri\")] void h() {} `void d() {}`" => "";
    builtin_output: "-spirv", "[[vk::ext_builtin_output(1)]] static float k = 2; `[[vk::ext_builtin_input(24)]] static const uint3 d;`" => "";
    builtin_input_without_optimization: "-spirv -Od", "[[vk::ext_builtin_input(24)]] static const uint3 k;" => "";
    explicit_instantiations: "-T lib_6_3",
        "template<class T> struct S { T f(); }; template struct S<int>; template<class T> T g(); template int g<int>(); \
         `template<class T> struct D { T f() { return T::template h<int>(); } }; template<> struct D<int> {};`" => "";
    linkage_in_capitals: "-T lib_6_3 -default-linkage EXTERNAL", "void e() {}" => "";
    external_linkage: "-T lib_6_3 -default-linkage external", "void e() {} `static void d() {}`" => "";
}

fn ends_with(flags: &str, expected: &str) {
    let text = rendered("#define T \"UAV(u0)\"\n#define RS T \",\" T\nvoid main() {}", flags);
    assert_eq!(text.lines().last(), Some(expected));
}

cases! { ends_with;
    root_signature_macro: "-rootsig-define RS" => "#define RS \"UAV(u0)\" \",\" \"UAV(u0)\"";
    root_signature_profile: "-T rootsig_1_1 -E T" => "#define T \"UAV(u0)\"";
}

fn same_digest(edited: &str, expected: bool) {
    let digest = |text| Project::new(text, "").permutation(0).slice().map(|slice| slice.digest);
    assert_eq!(digest("int f() { return 1; } void main() { f(); }") == digest(edited), expected);
}

cases! { same_digest;
    comments_and_layout: "// a\r\nint f()\n{\n\treturn /* b */ 1;\n}\nvoid main(){f();}" => true;
    added_dead_code: "int f() { return 1; } int d() { return f(); } void main() { f(); }" => true;
    macros_and_includes: "#include \"a.h\"\nvoid main() { F; }\n--- a.h\n#define F f()\nint F { return 1; }" => true;
    live_edit: "int f() { return 2; } void main() { f(); }" => false;
}

#[test]
fn an_export_is_matched_by_its_whole_name() {
    let text = "RWBuffer<int> a, b; export void run() { a[0] = 1; } export void run_all() { b[0] = 1; }";
    for export in ["run_all", r"\01?run_all@@YAXXZ"] {
        let project = Project::new(text, &format!("-T lib_6_3 -exports {export}"));
        let bindings = project.database.analyze(project.permutation(0).slice().expect("preprocessing failed")).bindings;
        assert_eq!(bindings.resources.iter().map(|resource| &resource.name).collect::<Vec<_>>(), ["b"]);
    }
}
