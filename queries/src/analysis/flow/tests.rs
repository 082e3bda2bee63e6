//! Which resources survive optimization. DXC must keep a `certain` one and drop an `unused` one; it may do either
//! with a `doubtful` one.

use expect_test::{Expect, expect};

use super::{Doubt, Listing, Summaries, trace};
use crate::analysis::model::fixture::Fixture;

/// Gives the verdict on each resource, by name. The second run reuses the summaries of the first, and must agree.
fn check(flags: &str, source: &str, expected: Expect) {
    let summaries = Summaries::default();
    let fixture = Fixture::default();
    let first = verdicts(flags, source, &fixture, &summaries);
    expected.assert_eq(&first);
    assert_eq!(verdicts(flags, source, &fixture, &summaries), first);
}

fn verdicts(flags: &str, source: &str, fixture: &Fixture, summaries: &Summaries) -> String {
    fixture.with_scope(flags, source, |scope| {
        let usage = trace(scope, summaries, Listing::All);
        assert_eq!(usage.lost_at, None);
        let mut lines = Vec::new();
        for resource in &usage.resources {
            let name = resource.origin.declarator(scope).unwrap().name;
            let verdict = match resource.doubt {
                None => "certain",
                Some(Doubt::Unused) => "unused",
                Some(_) => "doubtful",
            };
            lines.push(format!("{name}{}: {verdict}\n", resource.member));
        }
        lines.sort();
        lines.concat()
    })
}

#[test]
fn only_what_reaches_an_output_is_live() {
    check(
        "",
        "
        Buffer<float> ignored, overwritten, returned;
        float main(uint i : I) : SV_Target { ignored[0]; float x = overwritten[0]; x = returned[0]; return x; }
        ",
        expect![[r#"
            ignored: unused
            overwritten: unused
            returned: certain
        "#]],
    );
}

#[test]
fn a_write_keeps_its_target_and_its_source() {
    check(
        "-T cs_6_0",
        "
        Buffer<float> source; RWBuffer<float> target, untouched;
        [numthreads(1, 1, 1)] void main() { target[0] = source[0]; }
        ",
        expect![[r#"
            source: certain
            target: certain
            untouched: unused
        "#]],
    );
}

#[test]
fn a_constant_condition_kills_a_branch() {
    check(
        "",
        "
        Buffer<float> dead, live; static const int QUALITY = 1;
        float main(uint i : I) : SV_Target { if (QUALITY > 1) return dead[0]; return live[0]; }
        ",
        expect![[r#"
            dead: unused
            live: certain
        "#]],
    );
}

#[test]
fn a_uniform_condition_keeps_both_branches() {
    check(
        "",
        "
        Buffer<float> a, b; cbuffer Settings { bool flag; };
        float main(uint i : I) : SV_Target { if (flag) return a[0]; return b[0]; }
        ",
        expect![[r#"
            Settings: certain
            a: certain
            b: certain
        "#]],
    );
}

#[test]
fn a_constant_switch_falls_through_from_its_case() {
    check(
        "",
        "
        Buffer<float> a, b, c, d;
        float main(uint i : I) : SV_Target {
            float x = 0;
            switch (1) { case 0: x += a[0]; case 1: x += b[0]; case 2: x += c[0]; break; default: x += d[0]; }
            switch (7) { case 0: x += a[0]; }
            return x;
        }
        ",
        expect![[r#"
            a: unused
            b: certain
            c: certain
            d: unused
        "#]],
    );
}

#[test]
fn a_case_outside_the_mask_is_doubtful() {
    check(
        "",
        "
        Buffer<float> impossible, possible;
        float main(uint i : I) : SV_Target {
            float x = 0;
            switch (i) { case 2: x += possible[0]; }
            switch (i & 1) { case 2: x += impossible[0]; }
            return x;
        }
        ",
        expect![[r#"
            impossible: doubtful
            possible: certain
        "#]],
    );
}

#[test]
fn an_operand_that_may_cancel_is_doubtful() {
    check(
        "",
        "
        Buffer<float> cancelled, kept;
        float main(uint i : I) : SV_Target { return cancelled[0] * 0 + kept[0] * 2; }
        ",
        expect![[r#"
            cancelled: doubtful
            kept: certain
        "#]],
    );
}

#[test]
fn a_contradicted_condition_is_doubtful() {
    check(
        "",
        "
        Buffer<float> impossible; RWBuffer<float> output;
        void main(uint i : I) { if (i > 5) { output[0] = 1; if (i < 3) output[1] = impossible[0]; } }
        ",
        expect![[r#"
            impossible: doubtful
            output: certain
        "#]],
    );
}

#[test]
fn fields_are_followed_separately() {
    check(
        "",
        "
        Buffer<float> a, b; struct Pair { float first, second; };
        float main(uint i : I) : SV_Target { Pair pair = { a[0], b[0] }; return pair.second; }
        ",
        expect![[r#"
            a: unused
            b: certain
        "#]],
    );
}

#[test]
fn a_summary_serves_another_slice_only_if_the_same_namespaces_have_the_same_functions() {
    let summaries = Summaries::default();
    let source = |inner: &str, outer: &str| {
        format!(
            "Buffer<float> a;
            namespace {inner} {{ float scale(float x) {{ return x; }} }}
            namespace {outer} {{ float scale(float x) {{ return 0; }} }}
            namespace A {{ float apply(float x) {{ return scale(x); }} }}
            float main() : SV_Target {{ return A::apply(a[0]); }}"
        )
    };
    let fixture = Fixture::default();
    assert_eq!(verdicts("", &source("A", "B"), &fixture, &summaries), "a: certain\n");
    assert_eq!(verdicts("", &source("B", "A"), &fixture, &summaries), "a: unused\n");
}

#[test]
fn a_recursion_with_changing_constants_is_given_up_once() {
    let source = "
        float twice(float x) { return twice(twice(x + 1)) + twice(x + 0.5); }
        float main() : SV_Target { return twice(0); }";
    let reason = Fixture::default().with_scope("", source, |scope| {
        trace(scope, &Summaries::default(), Listing::All).lost_at.map(|(_, reason)| reason)
    });
    assert_eq!(reason, Some("calls nest too deep here"));
}

#[test]
fn a_function_knows_what_its_caller_has_tested() {
    check(
        "",
        "
        Buffer<float> a;
        float pick(uint i, float x) { if (i < 3) return x; return 0; }
        float main(uint i : I) : SV_Target { if (i > 5) return pick(i, a[0]); return 1; }
        ",
        expect![[r#"
            a: doubtful
        "#]],
    );
}

#[test]
fn a_summary_depends_on_constant_arguments() {
    check(
        "",
        "
        Buffer<float> a, b, c, d;
        float pick(bool first, float x, float y) { return first ? x : y; }
        float main(uint i : I) : SV_Target { return pick(true, a[0], b[0]) + pick(false, c[0], d[0]); }
        ",
        expect![[r#"
            a: certain
            b: unused
            c: unused
            d: certain
        "#]],
    );
}

#[test]
fn a_resource_is_followed_through_a_parameter() {
    check(
        "",
        "
        Buffer<float> a, b;
        float load(Buffer<float> from, Buffer<float> other) { return from[0]; }
        float main(uint i : I) : SV_Target { return load(a, b); }
        ",
        expect![[r#"
            a: certain
            b: unused
        "#]],
    );
}

#[test]
fn an_overload_is_chosen_by_argument_type() {
    check(
        "",
        "
        Buffer<float> for_float, for_uint;
        float load(float x) { return for_float[0]; }
        float load(uint x) { return for_uint[0]; }
        float main(uint i : I) : SV_Target { return load(i); }
        ",
        expect![[r#"
            for_float: unused
            for_uint: certain
        "#]],
    );
}

#[test]
fn a_plain_function_beats_a_template() {
    check(
        "",
        "
        Buffer<float> generic, plain;
        template<typename T> float load(T x) { return generic[0]; }
        float load(uint x) { return plain[0]; }
        float main(uint i : I) : SV_Target { return load(i); }
        ",
        expect![[r#"
            generic: unused
            plain: certain
        "#]],
    );
}

#[test]
fn a_template_argument_decides_a_branch() {
    check(
        "",
        "
        Buffer<float> off, on;
        template<bool B> float load() { if (B) return on[0]; return off[0]; }
        float main(uint i : I) : SV_Target { return load<true>(); }
        ",
        expect![[r#"
            off: unused
            on: certain
        "#]],
    );
}

#[test]
fn out_replaces_a_value_and_inout_keeps_it() {
    check(
        "",
        "
        Buffer<float> added, kept, replaced, written;
        void set(out float x) { x = written[0]; }
        void add(inout float x) { x += added[0]; }
        float main(uint i : I) : SV_Target { float x = replaced[0], y = kept[0]; set(x); add(y); return x + y; }
        ",
        expect![[r#"
            added: certain
            kept: certain
            replaced: unused
            written: certain
        "#]],
    );
}

#[test]
fn a_loop_keeps_its_bound_and_its_body() {
    check(
        "",
        "
        Buffer<float> items; cbuffer Bound { uint count; }; RWBuffer<float> output;
        void main() { for (uint n = 0; n < count; n++) output[n] = items[n]; }
        ",
        expect![[r#"
            Bound: certain
            items: certain
            output: certain
        "#]],
    );
}

#[test]
fn code_that_a_loop_never_reaches_is_dead() {
    check(
        "",
        "
        Buffer<float> after_break, never, once;
        float main(uint i : I) : SV_Target {
            float x = 0;
            while (false) x += never[0];
            do { x += once[0]; break; x += after_break[0]; } while (true);
            return x;
        }
        ",
        expect![[r#"
            after_break: unused
            never: unused
            once: certain
        "#]],
    );
}

#[test]
fn a_value_carried_between_iterations_is_not_lost() {
    // DXC keeps it. Only the first iteration gives certainty, and there the value has not reached `x` yet.
    check(
        "",
        "
        Buffer<float> late;
        float main(uint i : I) : SV_Target {
            float x = 0, y = 0;
            for (uint n = 0; n < i; n++) { x = y; y = late[n]; }
            return x;
        }
        ",
        expect![[r#"
            late: doubtful
        "#]],
    );
}

#[test]
fn hlsl_2021_short_circuits() {
    check(
        "-HV 2021",
        "
        RWBuffer<float> log; bool note() { log[0] = 1; return true; }
        float main(uint i : I) : SV_Target { return false && note(); }
        ",
        expect![[r#"
            log: unused
        "#]],
    );
}

#[test]
fn hlsl_2018_evaluates_both_operands() {
    check(
        "-HV 2018",
        "
        RWBuffer<float> log; bool note() { log[0] = 1; return true; }
        float main(uint i : I) : SV_Target { return false && note(); }
        ",
        expect![[r#"
            log: certain
        "#]],
    );
}

#[test]
fn groupshared_memory_is_followed_across_a_barrier() {
    check(
        "-T cs_6_0",
        "
        Buffer<float> copied, overwritten, unread, gated, forwarded; Buffer<uint> counted; RWBuffer<float> result;
        groupshared float tile[64], twice[64], alone, flag; groupshared uint total;
        [numthreads(64, 1, 1)] void main(uint i : SV_GroupIndex) {
            tile[i] = copied[i];
            twice[i] = overwritten[i]; twice[i] = 1;
            alone = unread[0];
            InterlockedAdd(total, counted[i]);
            GroupMemoryBarrierWithGroupSync();
            result[i] = tile[i ^ 1] + twice[i ^ 1];
            if (total > 3) result[1] = gated[0];
            flag = 0;
            if (flag > 0) result[2] = forwarded[0];
        }
        ",
        expect![[r#"
            copied: certain
            counted: certain
            forwarded: doubtful
            gated: certain
            overwritten: doubtful
            result: certain
            unread: doubtful
        "#]],
    );
}

#[test]
fn static_arrays_and_static_locals_are_followed() {
    check(
        "",
        "
        Buffer<float> anywhere, fixed_place, other_field, local, earlier_call;
        struct Pair { float a, b; };
        static float large[64], small[4]; static Pair pairs[4];
        float swap(float next) { static float last; float old = last; last = next; return old; }
        float main(uint i : I, uint j : J) : SV_Target {
            large[i] = anywhere[0]; small[3] = fixed_place[0]; pairs[i].a = other_field[0];
            static float kept; kept = local[0];
            swap(earlier_call[0]);
            return large[j] + small[j] + pairs[j].b + kept + swap(1);
        }
        ",
        expect![[r#"
            anywhere: certain
            earlier_call: doubtful
            fixed_place: certain
            local: certain
            other_field: doubtful
        "#]],
    );
}
