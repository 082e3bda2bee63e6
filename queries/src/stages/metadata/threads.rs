//! Thread group and wave sizes.

use super::{Reader, WaveSize};
use crate::base::diagnostic::{Finding, Lint};
use crate::base::options::{Stage, Version};

impl Reader<'_> {
    pub(super) fn numthreads(&mut self, is_thread_launch: bool) -> Option<[u32; 3]> {
        let (largest, product) = match self.facts.stage {
            Stage::Node if is_thread_launch => ([1; 3], 1),
            Stage::Compute | Stage::Node => ([1024, 1024, 64], 1024),
            Stage::Mesh | Stage::Amplification => ([128; 3], 128),
            _ => return None,
        };
        if !is_thread_launch {
            self.require("numthreads", "8, 8, 1");
        }
        let (counts, at) = (self.integers::<3>("numthreads")?, self.find("numthreads"));
        match (0..3).find(|&axis| !(1..=largest[axis]).contains(&counts[axis])) {
            Some(axis) => {
                let message = format!(
                    "a {} shader cannot have {} threads in {}",
                    self.facts.stage,
                    counts[axis],
                    ["x", "y", "z"][axis]
                );
                self.invalid(at, message, format!("the count must be from 1 to {}", largest[axis]));
            }
            None => {
                self.at_most("threads in a group", counts.iter().map(|&count| u64::from(count)).product(), product, at)
            }
        }
        Some(counts)
    }

    pub(super) fn wave_size(&mut self) -> Option<WaveSize> {
        let mut first = None;
        for (index, _) in self.facts.attributes.iter().enumerate().filter(|(_, attribute)| attribute.name == "wavesize")
        {
            let Some(size) = self.one_wave_size(index) else { continue };
            if *first.get_or_insert(size) != size {
                self.invalid(Some(index), "two `WaveSize` attributes disagree".into(), "keep one of them");
            }
        }
        // DXC ignores the attribute for SPIR-V.
        if self.facts.is_vulkan { None } else { first }
    }

    fn one_wave_size(&mut self, index: usize) -> Option<WaveSize> {
        let values: Vec<u32> = self.numbers_at(index)?.iter().map(|&value| value as u32).collect();
        let min = values.first().copied().unwrap_or(0);
        let size = WaveSize { min, max: values.get(1).copied().unwrap_or(min), preferred: values.get(2).copied() };
        let problem = match values.len() {
            _ if !matches!(self.facts.stage, Stage::Compute | Stage::Node) => {
                Some(("only compute and node shaders have a wave size", "remove the attribute"))
            }
            0 | 4.. => Some((
                "`WaveSize` takes one to three arguments",
                "write a size, or a minimum, a maximum and a preferred size",
            )),
            _ if values.iter().any(|value| !value.is_power_of_two() || !(4..=128).contains(value)) => {
                Some(("this is not a wave size", "each must be 4, 8, 16, 32, 64 or 128"))
            }
            2.. if size.min >= size.max => {
                Some(("the smallest wave size is not below the largest", "for one size, write `[WaveSize(n)]`"))
            }
            3 if !(size.min..=size.max).contains(&values[2]) => {
                Some(("the preferred wave size is outside the range", "the order is minimum, maximum, preferred"))
            }
            _ => None,
        };
        let needed = if values.len() > 1 { Version(6, 8) } else { Version(6, 6) };
        if let Some((message, help)) = problem {
            self.invalid(Some(index), message.into(), help);
        } else if self.facts.model < needed && !self.facts.is_vulkan {
            let finding =
                Finding::new(Lint::ShaderModel, format!("this form of `WaveSize` needs shader model {needed}"));
            self.report(finding.at(Some(index)).help("raise the profile"));
        }
        Some(size)
    }
}
