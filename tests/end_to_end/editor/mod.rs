//! `kiln lsp`, driven through its protocol.

#[path = "../../editor/client.rs"]
mod client;
mod completion;
mod diagnostics;
mod hover;
mod navigation;
#[cfg(unix)]
mod neovim;
mod projects;
mod random;
mod rename;

use client::Client;
use serde_json::{Value, json};

use crate::support::{KILN, Scratch};

const SURFACE: &str = "\
#pragma once
// What a pixel is made of.
struct Surface {
    float3 albedo; // Linear.
#if WET
    float puddle;
#endif
#if SNOW
    half cover;
#else
    float3 cover;
#endif
};

cbuffer Frame : register(b2) {
    float4 tint;
#if SNOW
    float4 flakes;
#endif
    /// Seconds since the start.
    float time;
};

#if SNOW
#define BOUNCES 2
#else
#define BOUNCES (LAYERS + 1)
#endif
#define LAYERS 3
#define SCALED(value, factor) ((value) * (factor))

namespace Light {
    // Dims a colour.
    float3 Dim(float3 colour, float amount) { return colour * amount; }
    float Dim(float value) { return value / 2; }
}
";

const LIT: &str = "\
#include \"surface.hlsli\"
#if WET
Texture2D<float> ripples;
#endif
Texture2D<float4> colours;
SamplerState linearSampler : register(s1, space2);

float4 main(float2 uv : TEXCOORD) : SV_Target {
    Surface s = (Surface)0;
    s.albedo = colours.Sample(linearSampler, uv).rgb * tint.rgb;
#if WET
    float wetness = ripples.Sample(linearSampler, uv);
    s.puddle = wetness;
#endif
    s.cover = SCALED(time, BOUNCES);
    return float4(Light::Dim(s.albedo, 0.5) + s.cover, Light::Dim(time));
}
";

/// A project and its editor, in which `lit.hlsl` is open.
struct Session {
    client: Client,
    project: Scratch,
}

fn manifest(more_axes: &str) -> String {
    let axes = format!("axes = {{ SNOW = [0, 1], WET = [0, 1]{more_axes} }}");
    format!("[[shader]]\nfile = \"lit.hlsl\"\nprofile = \"ps_6_0\"\nlints.layout-differs = \"allow\"\n{axes}\n")
}

impl Session {
    fn of(project: Scratch, parameters: Value) -> Self {
        Self { client: Client::start(project.command(KILN), &project.root, parameters), project }
    }

    /// With `extra_axes` more that are read and change nothing. Past a few groups, Kiln asks only some permutations.
    fn new(extra_axes: usize) -> Self {
        let axes: String = (0..extra_axes).map(|axis| format!(", EXTRA_{axis} = [0, 1]")).collect();
        let tests: String = (0..extra_axes).map(|axis| format!("#if EXTRA_{axis}\n#endif\n")).collect();
        let files =
            [("kiln.toml", &*manifest(&axes)), ("surface.hlsli", SURFACE), ("lit.hlsl", &format!("{LIT}{tests}"))];
        let mut session = Self::of(Scratch::new(&files), Value::Null);
        session.client.open("lit.hlsl");
        session
    }

    /// One in which each group is asked, and one in which only some are.
    fn both() -> [Self; 2] {
        [Self::new(0), Self::new(5)]
    }

    /// Each as `file:line:column name: message`, counted from 1, once the check has ended. Grey code is left out.
    fn problems(&mut self) -> Vec<String> {
        self.client.wait_for_check();
        let all = self.client.diagnostics.iter().flat_map(|(file, all)| all.iter().map(move |it| (file, it)));
        let show = |(file, it): (&String, &Value)| {
            let headline = it["message"].as_str().unwrap().lines().next().unwrap();
            format!("{file}:{} {}: {headline}", start(&it["range"]), it["code"].as_str().unwrap())
        };
        all.filter(|(_, it)| it["code"] != "inactive-code").map(show).collect()
    }

    /// The first line of each stretch of grey code.
    fn grey(&mut self, file: &str) -> Vec<String> {
        self.client.wait_for_check();
        let grey = self.client.diagnostics[file].iter().filter(|it| it["tags"] == json!([1]));
        grey.map(|it| self.line(file, &it["range"])).collect()
    }

    fn line(&self, file: &str, range: &Value) -> String {
        self.client.text(file).lines().nth(range["start"]["line"].as_u64().unwrap() as usize).unwrap().trim().into()
    }

    #[track_caller]
    fn ask(&mut self, method: &str, file: &str, marked: &str) -> Value {
        let context = json!({ "context": { "includeDeclaration": true } });
        self.client.ask(method, self.client.place(file, marked), context).unwrap()
    }

    /// Each as `file:line:column`.
    #[track_caller]
    fn locations(&mut self, method: &str, file: &str, marked: &str) -> Vec<String> {
        let found = self.ask(method, file, marked);
        let show = |it: &Value| format!("{}:{}", self.client.name_of(&it["uri"]), start(&it["range"]));
        found.as_array().unwrap().iter().map(show).collect()
    }
}

fn start(range: &Value) -> String {
    format!("{}:{}", range["start"]["line"].as_u64().unwrap() + 1, range["start"]["character"].as_u64().unwrap() + 1)
}
