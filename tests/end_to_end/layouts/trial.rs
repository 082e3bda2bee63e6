//! Holds all that Kiln says of a random shader's buffers to what its compiler says.

use std::collections::BTreeMap;

use serde_json::Value;

use super::judge;
use crate::support::{Scratch, lints};

/// The targets of each build, and what each adds to the flags. Their layouts come from the binary's own reflection,
/// from probes for what a stripped binary uses, and from probes for what nothing uses.
const TARGETS: [(&str, &[&str]); 3] = [("live", &[]), ("bare", &["-Qstrip_reflect"]), ("dead", &["-D", "DEAD"])];

#[derive(Default)]
pub struct Trial {
    shaders: usize,
    buffers: usize,
    failures: Vec<String>,
}

impl Trial {
    /// Tries the project's `a.hlsl`, of whose buffers the compiler says `judged`.
    pub fn add(&mut self, project: &Scratch, profile: &str, flags: &str, judged: &judge::Buffers) {
        self.shaders += 1;
        self.buffers += judged.len();
        let mut problems = Vec::new();
        // Each target has a cache of its own, or else one would confirm the layouts for the others.
        let mut headers = Vec::new();
        let mut built = Value::Null;
        for (target, own_flags) in TARGETS {
            let is_bare = own_flags.contains(&"-Qstrip_reflect");
            if is_bare && flags.contains("-spirv") {
                continue;
            }
            let args: Vec<&str> = flags.split_whitespace().chain(own_flags.iter().copied()).collect();
            let shader = format!("[[shader]]\nfile = '../a.hlsl'\nprofile = '{profile}'\nargs = {args:?}");
            let _ = std::fs::remove_dir_all(project.root.join(target));
            project.write(&format!("{target}/kiln.toml"), format!("structs = ['c']\n{shader}"));
            if lints(&project.summary(&format!("build {target}"))).iter().any(|lint| lint.contains("layout")) {
                problems.push(format!("{target} warns of a layout"));
            }
            headers.push(project.text(&format!("{target}/build/buffers.kiln.h")));
            let json: Value = serde_json::from_slice(&project.read(&format!("{target}/build/a.json"))).unwrap();
            let reflection = &json["binaries"][0];
            if target == "live" {
                problems.extend(judge::differences(&judge::of_kiln(reflection), judged));
                built = reflection["buffers"].clone();
            } else if is_bare {
                problems.extend(first_difference(&built, &reflection["buffers"]).map(|it| format!("stripped: {it}")));
            }
        }
        if headers.iter().any(|header| *header != headers[0]) {
            problems.push("the host structs depend on what is used or stripped".into());
        }
        problems.extend(missing_constants(&built, &headers[0]));
        // Releases of DXC differ over the scalar rule and SPIR-V's empty structs, and a prediction follows only one.
        let has_empty_member = project.text("a.hlsl").contains("; Empty ");
        let depends_on_release =
            flags.contains("-fvk-use-scalar-layout") || (flags.contains("-spirv") && has_empty_member);
        if !depends_on_release {
            let compiler = if profile.contains("_6_") { "" } else { "--compiler fxc" };
            let predicted = project.kiln(&format!("reflect {compiler} a.hlsl -T {profile} {flags}")).json();
            let mut differences = judge::differences(&judge::of_kiln(&predicted), judged);
            // Under this rule DXC puts members inside a wide matrix of doubles, so no size is right for that.
            if !flags.contains("-fvk-use-dx-layout") {
                differences.extend(first_difference(&built, &predicted["buffers"]));
            }
            problems.extend(differences.iter().map(|difference| format!("predicted: {difference}")));
        }
        if !problems.is_empty() {
            self.failures.push(format!("{profile} {flags}\n{}{}\n", project.text("a.hlsl"), problems.join("\n")));
        }
    }

    /// Fails if Kiln was wrong, or if the compiler accepted fewer than `least` shaders.
    pub fn finish(mut self, least: usize) {
        println!("{} buffers in {} shaders were judged", self.buffers, self.shaders);
        self.failures.sort_by_key(String::len);
        let shortest = self.failures[..self.failures.len().min(8)].join("\n");
        assert!(self.failures.is_empty(), "{} of {} are wrong:\n{shortest}", self.failures.len(), self.shaders);
        assert!(self.shaders >= least, "the compiler accepted only {}", self.shaders);
    }
}

/// The offsets of the members of `Loose` that the header does not have.
fn missing_constants(buffers: &Value, header: &str) -> Vec<String> {
    let words = header.split_whitespace().collect::<Vec<_>>().join(" ");
    let loose = buffers.as_array().unwrap().iter().filter(|buffer| buffer["name"] == "Loose");
    let members = loose.flat_map(|buffer| buffer["members"].as_array().unwrap()).filter(|member| member["size"] != 0);
    let constants = members.map(|it| format!("kiln_Loose_OFFSET_{} {}u", it["name"].as_str().unwrap(), it["offset"]));
    constants
        .filter(|constant| !words.contains(constant))
        .map(|constant| format!("the header lacks {constant}"))
        .collect()
}

/// The first buffer or member that two lists of buffers describe differently.
fn first_difference(built: &Value, other: &Value) -> Option<String> {
    let [built, other] = [built, other].map(|buffers| {
        let mut lines = BTreeMap::new();
        for buffer in buffers.as_array().unwrap() {
            flatten(buffer, "", lines.entry(buffer["name"].to_string()).or_insert_with(Vec::new));
        }
        lines.into_values().flatten().collect::<Vec<_>>()
    });
    let index = (0..built.len().max(other.len())).find(|&index| built.get(index) != other.get(index))?;
    Some(format!("{:?}, but built: {:?}", other.get(index), built.get(index)))
}

/// Adds a line for each member, and then one for their holder, whose size follows from theirs.
fn flatten(holder: &Value, path: &str, lines: &mut Vec<String>) {
    let path = format!("{path}/{}", holder["name"].as_str().unwrap());
    let mut fields = holder.as_object().unwrap().clone();
    // Only a build gives a default value.
    fields.shift_remove("default_value");
    for member in fields.remove("members").iter().flat_map(|members| members.as_array().unwrap()) {
        flatten(member, &path, lines);
    }
    lines.push(format!("{path} {}", Value::from(fields)).replace('"', ""));
}
