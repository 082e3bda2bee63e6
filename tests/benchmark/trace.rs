//! How much of a run is serial, by its `--trace` file.

use std::collections::HashMap;

use serde_json::Value;

/// The share of all work that is done while no other thread works. The main thread works when no other does.
pub fn serial_share(trace: &[u8]) -> f64 {
    let mut events: Vec<Value> = serde_json::from_slice(trace).unwrap();
    events.retain(|event| event["ph"] == "B" || event["ph"] == "E");
    let time = |event: &Value| event["ts"].as_f64().unwrap();
    events.sort_by(|a, b| time(a).total_cmp(&time(b)));
    let main = &events.iter().find(|event| event["name"] == "run").unwrap()["tid"];
    let (mut open_spans, mut last) = (HashMap::<&Value, i32>::new(), 0.0);
    let (mut serial, mut all) = (0.0, 0.0);
    for event in &events {
        let working = open_spans.iter().filter(|(thread, open)| **thread != main && **open > 0).count().max(1);
        let length = time(event) - std::mem::replace(&mut last, time(event));
        all += length * working as f64;
        if working == 1 {
            serial += length;
        }
        *open_spans.entry(&event["tid"]).or_default() += if event["ph"] == "B" { 1 } else { -1 };
    }
    serial / all
}
