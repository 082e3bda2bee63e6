//! For a running game: a permutation that has no binary keeps its last good one.

use serde_json::Value;

use super::Archive;
use super::ownership::Earlier;
use crate::base::disk::read_bytes;
use crate::build::Status;
use crate::project::Shader;
use crate::project::space::Region;

/// The archive that is about to be replaced.
pub(super) struct LastGood<'a> {
    shader: &'a Shader,
    pub archive: &'a Archive,
    /// The reflection of each of its binaries.
    reports: Vec<Value>,
    /// One for each of its axes. None for an axis that changes nothing in it.
    axes: Vec<Option<PresentAxis>>,
}

/// The shader's axis that has the name of one of the archive's.
struct PresentAxis {
    number: usize,
    /// For each of its values, that value's index in the archive.
    earlier_values: Vec<Option<usize>>,
}

impl<'a> LastGood<'a> {
    /// None if there is no archive, or if an axis that mattered to it is gone.
    pub fn read(shader: &'a Shader, earlier: &'a Earlier) -> Option<Self> {
        let archive = earlier.archive()?;
        let mut axes = Vec::new();
        for (number, old) in archive.axes().iter().enumerate() {
            if !archive.depends_on(number) {
                axes.push(None);
                continue;
            }
            let axis = shader.space.axis_named(&old.name)?;
            let values = shader.space.axes()[axis].values.iter();
            let earlier_values = values.map(|value| old.values.iter().position(|old| old == value)).collect();
            axes.push(Some(PresentAxis { number: axis, earlier_values }));
        }
        let mut reports = reports(shader, earlier).unwrap_or_default();
        reports.resize(archive.binaries().len(), Value::Null);
        Some(Self { shader, archive, reports, axes })
    }

    /// Cuts a group without a binary into the parts that had the same one. A part that had none keeps `status`.
    pub fn split(&self, group: &Region, status: Status) -> Vec<(Region, Status)> {
        let Shader { space, sets, allowed, .. } = self.shader;
        let rows = sets.rows_in(*allowed, group);
        let mut pending: Vec<Region> = match space.list() {
            Some(_) => {
                rows.iter().map(|&row| Region { cube: group.cube, rows: Some([row].into_iter().collect()) }).collect()
            }
            None => vec![group.clone()],
        };
        let mut parts = Vec::new();
        while let Some(region) = pending.pop() {
            let Some(index) = sets.first_in(*allowed, &region) else { continue };
            let mut crossed = self.axes.iter().flatten().map(|axis| axis.number).filter(|&axis| axis < space.crossed());
            match crossed.find(|&axis| !region.cube.fixes(axis)) {
                Some(axis) => pending.extend(space.split(&region, axis).into_iter().map(|(_, part)| part)),
                None => parts.push((region, self.binary_of(index).map_or(status, Status::Stale))),
            }
        }
        parts
    }

    fn binary_of(&self, index: u64) -> Option<u32> {
        let value = |axis: &Option<PresentAxis>| match axis {
            Some(axis) => axis.earlier_values[self.shader.space.value(index, axis.number)],
            None => Some(0),
        };
        let values: Vec<usize> = self.axes.iter().map(value).collect::<Option<_>>()?;
        Some(self.archive.index_at(&values).ok()? as u32)
    }

    /// The JSON of one of its binaries, marked as stale.
    pub fn report(&self, index: u32) -> String {
        let mut fields = self.reports[index as usize].as_object().cloned().unwrap_or_default();
        fields.insert("stale".into(), true.into());
        Value::Object(fields).to_string()
    }
}

/// None unless the JSON is the one that was written with the archive, which a killed build may have left otherwise.
fn reports(shader: &Shader, earlier: &Earlier) -> Option<Vec<Value>> {
    let name = shader.output_name("json");
    if earlier.record.as_ref()?.files.get(&name)?.len() != 1 {
        return None;
    }
    let mut json: Value = serde_json::from_slice(&read_bytes(&earlier.root.join(name)).ok()?).ok()?;
    serde_json::from_value(json.get_mut("binaries")?.take()).ok()
}
