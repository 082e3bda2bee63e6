//! A function that nothing calls can still change a shader, by instantiating a static.

use crate::support::{Scratch, dxc_executable};

#[test]
fn an_uncalled_function_that_is_added_or_removed_reaches_the_binary() {
    let source = "static int count;\nint step() { return ++count; }\ntemplate <class T> static T next = step();\n\
                  template <class T> T get() { return next<T>; }\n// here\nint main() : SV_Target { return count; }\n";
    let Some(project) = dxc_executable().and(Scratch::with_shader(source, "ps_6_0", "")) else { return };
    let build = || {
        project.summary("build");
        let binary = project.extract("");
        assert!(binary == project.reference("a.hlsl -T ps_6_0"));
        binary
    };
    let without = build();
    let uncalled = "int uncalled() { return get<int>(); }";
    project.edit("a.hlsl", "// here", uncalled);
    assert!(build() != without);
    project.edit("a.hlsl", uncalled, "");
    assert!(build() == without);
}
