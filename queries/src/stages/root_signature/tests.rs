use super::*;

fn compiled(text: &str, minor: u32) -> Compiled {
    compile(&Source { text: text.into(), version: Version(1, minor), may_be_local: false })
}

fn words(text: &str, minor: u32) -> Vec<u32> {
    compiled(text, minor).bytes().unwrap().as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

#[test]
fn each_version_has_its_layout() {
    let text = "rootflags(ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT), CBV(space = 7, b3),";
    assert_eq!(words(text, 0), [1, 1, 24, 0, 44, 1, 2, 0, 36, 3, 7]);
    assert_eq!(words(text, 1), [2, 1, 24, 0, 48, 1, 2, 0, 36, 3, 7, 0]);
    let sampler =
        words("StaticSampler(s1, flags = UINT_BORDER_COLOR, borderColor = STATIC_BORDER_COLOR_OPAQUE_WHITE_UINT)", 2);
    assert_eq!(sampler, [3, 0, 24, 1, 24, 0, 0x55, 1, 1, 1, 0, 16, 4, 4, 0, f32::MAX.to_bits(), 1, 0, 0, 1]);
}

/// `^` marks where the only finding must point.
#[test]
fn faults_are_found_where_they_stand() {
    for (marked, minor, message) in [
        ("CBV(^t0)", 1, "a register such as `b0`"),
        ("CBV(b0, ^spcae = 1)", 1, "did you mean `space`?"),
        ("CBV(b0),^\tSRV(t0)", 1, "a tab"),
        ("CBV(b0, space = ^0x1)", 1, "decimal"),
        ("CBV(b0, flags = ^0)", 0, "version 1.1"),
        ("StaticSampler(s0, flags = ^0)", 1, "version 1.2"),
        ("RootFlags(0), ^RootFlags(0)", 1, "twice"),
        ("^RootConstants(b0)", 1, "no size"),
        ("DescriptorTable(^)", 1, "a range"),
        ("SRV(t0^", 1, "at the end"),
        ("^RootFlags(LOCAL_ROOT_SIGNATURE)", 1, "cannot be local"),
        ("^DescriptorTable(SRV(t0), Sampler(s0))", 1, "mixes samplers"),
        ("DescriptorTable(SRV(t0, numDescriptors = unbounded), ^UAV(u0))", 1, "has no end"),
        ("^SRV(t0, flags = DATA_STATIC | DATA_VOLATILE)", 1, "contradict"),
        ("^StaticSampler(s0, mipLODBias = -16.5f)", 1, "out of range"),
        ("^StaticSampler(s0, flags = NON_NORMALIZED_COORDINATES)", 2, "cannot have"),
        (
            "DescriptorTable(SRV(t2, numDescriptors = unbounded)), ^SRV(t9, visibility = SHADER_VISIBILITY_PIXEL)",
            1,
            "twice",
        ),
        ("RootConstants(b0, num32BitConstants = 63), ^CBV(b1)", 1, "65 DWORDs"),
    ] {
        let findings = compiled(&marked.replace('^', ""), minor).findings;
        let [finding] = findings.as_slice() else { panic!("{marked}: {findings:?}") };
        assert_eq!(Some(finding.labels[0].0 as usize), marked.find('^'), "{marked}");
        assert!(format!("{} {:?}", finding.message, finding.help).contains(message), "{marked}: {finding:?}");
    }
}

#[test]
fn different_stages_may_share_a_register() {
    assert_eq!(
        compiled("SRV(t0, visibility = SHADER_VISIBILITY_VERTEX), SRV(t0, visibility = SHADER_VISIBILITY_PIXEL)", 1)
            .findings,
        []
    );
}
