//! `terrafan profile`.

use serde_json::Value;

use crate::site::{Site, assert_refused};

const PASSES: [&str; 6] = ["uploads", "select", "constrain", "emit", "draw", "resolve"];

fn profile(site: &Site, arguments: &str) -> (Value, String) {
    let [out, messages] = site.run(&format!("profile --size 96x54 --json {arguments}"));
    (serde_json::from_str(&out).unwrap(), messages)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn each_pass_is_timed_in_the_table_the_json_and_the_trace() {
    let site = Site::new();
    let (report, messages) = profile(&site, "dem.tif --frames 7 --trace t.json --lod gpu");
    assert_eq!(
        (&*messages, &report["frames"], &report["loading_frames"]),
        ("", &7.into(), &0.into())
    );
    assert!(PASSES[1..].iter().all(|pass| number(&report["passes_ms"][pass]) > 0.0), "{report}");
    assert!(number(&report["bake"]["ms"]) > 0.0 && report["bake"]["clock"] == "GPU");
    let [median, p99] = ["median", "p99"].map(|key| number(&report["frame_ms"][key]));
    assert!(number(&report["all_passes_ms"]["median"]) <= median && median <= p99, "{report}");

    let trace = site.json("t.json");
    let spans = |name: &str| {
        let named = trace["traceEvents"].as_array().unwrap().iter().filter(|e| e["name"] == name);
        Vec::from_iter(named.map(|e| [number(&e["ts"]), number(&e["ts"]) + number(&e["dur"])]))
    };
    assert_eq!(spans("frame").len(), 7);
    for (i, [start, end]) in spans("frame").into_iter().enumerate() {
        let times = PASSES.iter().flat_map(|pass| spans(pass)[i]);
        let times = Vec::from_iter([start].into_iter().chain(times).chain([end]));
        assert!(times.is_sorted_by(|a, b| *a <= b + 0.002), "{times:?}");
    }

    let [table, _] = site.run("profile dem.tif --size 96x54 --frames 2");
    let has_row = |name: &&str| table.lines().any(|line| line.starts_with(name));
    assert!(PASSES.iter().chain(&["frame"]).all(has_row) && table.contains("p99"), "{table}");
}

#[test]
fn with_no_timestamps_the_times_are_labelled_as_the_cpus() {
    let (report, messages) = profile(&Site::new(), "dem.tif --frames 2 --no-timestamps --lod cpu");
    assert!(messages.contains("CPU timings") && report["timestamps"] == false);
    assert_eq!(report["passes_ms"], serde_json::json!({}));
    assert!(["submit", "wait", "select"].iter().all(|key| number(&report["cpu_ms"][key]) > 0.0));
}

#[test]
fn a_streaming_flight_shows_its_uploads_and_horizons_and_a_warm_one_keeps_its_bound() {
    let site = Site::new();
    let path = r#"[{"time": 0, "eye": [10000, -90000, 90000], "target": [10000, 10000, 0]},
        {"time": 2, "eye": [7000, 3000, 3600], "target": [11000, 11000, 1500]},
        {"time": 9, "eye": [7000, 3100, 3600], "target": [11000, 11000, 1500]}]"#;
    std::fs::write(site.0.path().join("p.json"), path).unwrap();
    let (report, _) = profile(&site, "--path p.json --frames 60 --streaming");
    assert!(number(&report["loading_frames"]) > 0.0, "{report}");
    assert!(number(&report["passes_spread_ms"]["uploads"]["p99"]) > 0.0, "{report}");
    assert!(number(&report["cpu_spread_ms"]["horizons"]["p99"]) > 0.0, "{report}");
    let (report, _) = profile(&site, "--path p.json --frames 4");
    assert!(report["loading_frames"] == 0 && report["error_bound_px"] == 1.0, "{report}");
}

#[test]
fn a_wrong_path_or_adapter_is_refused() {
    let site = Site::new();
    let key = |time: u32| format!(r#"{{"time": {time}, "eye": [0, 0, 9], "target": [0, 9, 0]}}"#);
    for (text, words) in [
        ("[]".into(), "p.json: it has no keyframes"),
        (r#"[{"time": 0}]"#.into(), "missing field `eye`"),
        (format!("[{}, {}]", key(1), key(1)), "keyframe 2"),
    ] {
        std::fs::write(site.0.path().join("p.json"), text).unwrap();
        assert_refused(&mut site.command("profile dem.tif --path p.json"), 1, words);
    }
    assert_refused(
        &mut site.command("profile dem.tif --path p.json --trace p.json"),
        2,
        "also the input",
    );
    for line in ["profile", "render -o a.png", "verify", "mesh -o a.ply", "bake -o a.tfan"] {
        assert_refused(
            &mut site.command(&format!("{line} dem.tif --adapter absent")),
            2,
            "\n  0: ",
        );
    }
}
