//! What a word or a conditional says under the pointer.

use expect_test::expect;

use super::Session;

fn hovers(session: &mut Session, places: &[&str]) -> String {
    let hover = |marked: &&str| {
        let found = session.ask("hover", "lit.hlsl", marked);
        format!("-- {marked}\n{}\n", found["contents"]["value"].as_str().unwrap_or("nothing"))
    };
    places.iter().map(hover).collect()
}

#[test]
fn a_hover_tells_what_differs_and_when() {
    let expected = expect![[r#"
        -- $Surface s
        struct Surface
        What a pixel is made of.
        -- s.$albedo
        float3 albedo
        Linear.
        from Surface
        -- s.$cover
        float3 cover
        from Surface
        when SNOW=0

        half cover
        from Surface
        when SNOW=1
        -- SCALED($time
        float time
        Seconds since the start.
        offset 16 in Frame, 4 bytes when SNOW=0
        offset 32 in Frame, 4 bytes when SNOW=1
        -- $BOUNCES
        #define BOUNCES (LAYERS + 1)
        when SNOW=0
        expands to (3 + 1)

        #define BOUNCES 2
        when SNOW=1
        -- $SCALED
        #define SCALED(value, factor) ((value) * (factor))
        -- = $colours
        Texture2D<float4> colours
        register(t0) when WET=0
        register(t1) when WET=1
        -- ($linearSampler
        SamplerState linearSampler
        register(s1, space2)
        -- Light::$Dim(s
        float3 Dim(float3 colour, float amount)
        Dims a colour.
        from Light
        -- colours.$Sample
        float4 Sample(SamplerState, float2 location, [int2 offset], [float], [out uint])
        -- tint.$rgb
        float3 rgb
        -- = $wetness
        float wetness
        -- $return
        nothing
    "#]];
    let places = [
        "$Surface s",
        "s.$albedo",
        "s.$cover",
        "SCALED($time",
        "$BOUNCES",
        "$SCALED",
        "= $colours",
        "($linearSampler",
        "Light::$Dim(s",
        "colours.$Sample",
        "tint.$rgb",
        "= $wetness",
        "$return",
    ];
    for mut session in Session::both() {
        // The first texture then takes a register wherever it is declared.
        session.client.edit("lit.hlsl", "s.puddle = wetness", "s.albedo *= wetness");
        expected.assert_eq(&hovers(&mut session, &places));
    }
}

#[test]
fn a_conditional_tells_how_many_permutations_take_it() {
    let mut session = Session::new(0);
    session.client.set_text("kiln.toml", super::manifest(", UNREAD = [4, 8]"));
    session.client.edit("lit.hlsl", "#if WET", "#ifdef UNREAD\n#endif\n#if SNOW && WET\n#else\n#endif\n#if WET");
    expect![[r#"
        -- #$if SNOW &&
        #if SNOW && WET
        Taken by 2 of 8 permutations
        in lit when SNOW=1 and WET=1: 2 of 8
        -- #$else
        #else
        Taken by 6 of 8 permutations
        in lit when SNOW=0 or WET=0: 6 of 8
        -- && $WET
        #define WET 0
        from the manifest
        when WET=0

        #define WET 1
        from the manifest
        when WET=1

        In lit, the axis WET is one of: 0, 1

        #if SNOW && WET
        Taken by 2 of 8 permutations
        in lit when SNOW=1 and WET=1: 2 of 8
        -- $UNREAD
        #define UNREAD
        from the manifest

        In lit, the axis UNREAD is one of: 4, 8

        #ifdef UNREAD
        Taken by 8 of 8 permutations
        in lit: 8 of 8
    "#]]
    .assert_eq(&hovers(&mut session, &["#$if SNOW &&", "#$else", "&& $WET", "$UNREAD"]));
}

#[test]
fn a_vulkan_resource_has_its_descriptor_and_a_field_its_offset() {
    let mut session = Session::new(0);
    session.client.set_text("kiln.toml", super::manifest("") + "args = [\"-spirv\"]\n");
    session.client.edit("lit.hlsl", "SamplerState", "StructuredBuffer<Surface> surfaces;\nSamplerState");
    expect![[r#"
        -- = $colours
        Texture2D<float4> colours
        set 0, binding 0 when WET=0
        set 0, binding 1 when WET=1
        -- s.$cover
        float3 cover
        from Surface
        when SNOW=0
        offset 16 in surfaces, 12 bytes

        half cover
        from Surface
        when SNOW=1
        offset 12 in surfaces, 4 bytes when SNOW=1 and WET=0
        offset 16 in surfaces, 4 bytes when SNOW=1 and WET=1
    "#]]
    .assert_eq(&hovers(&mut session, &["= $colours", "s.$cover"]));
}
