//! The verdict, the JSON and the exit status of `terrafan verify`.

use serde_json::Value;

use crate::site::Site;

/// Runs `verify` on the site's DEM, and returns its exit status and standard output.
fn run_verify(site: &Site, options: &str) -> (i32, String) {
    let output = site.command(&format!("verify dem.tif --size 160x90{options}")).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

const AWAY: &str = " --eye -2000,-4000,2000 --target -2000,-9000,4000";

#[test]
fn the_last_line_is_the_verdict() {
    let site = Site::new();
    for (options, expected_status, verdict) in
        [("", 0, "PASS"), (" --depth", 0, "PASS"), (AWAY, 1, "FAIL")]
    {
        let (status, report) = run_verify(&site, options);
        assert_eq!((status, report.lines().last()), (expected_status, Some(verdict)), "{report}");
        assert_eq!(report.contains("NOT MEASURED"), options == AWAY, "{report}");
    }
}

#[test]
fn strict_fails_a_frame_that_keeps_only_a_looser_bound() {
    let site = Site::new();
    for (options, expected_status, verdict) in [("", 0, "PASS"), (" --strict", 1, "FAIL")] {
        let (status, report) = run_verify(&site, &format!(" --max-triangles 60{options}"));
        assert_eq!((status, report.lines().last()), (expected_status, Some(verdict)), "{report}");
    }
}

#[test]
fn the_json_passes_only_checks_that_measured_something() {
    let site = Site::new();
    for (options, expected_status) in [("", 0), (AWAY, 1)] {
        let (status, text) = run_verify(&site, &format!(" --json{options}"));
        let report: Value = serde_json::from_str(&text).unwrap();
        assert_eq!((status, &report["passed"]), (expected_status, &Value::Bool(status == 0)));
        let checks = report["checks"].as_array().unwrap();
        for check in checks {
            let [measured, limit, sample_count] =
                ["measured", "limit", "sample_count"].map(|key| check[key].as_f64().unwrap());
            assert_eq!(check["passed"], sample_count > 0.0 && measured <= limit, "{check}");
        }
        let find = |name: &str| checks.iter().find(|check| check["name"] == name).unwrap();
        assert_eq!(find("depth: largest error")["passed"], status == 0);
        assert_eq!(find("source: largest height difference")["sample_count"], 60 * 50);
    }
}
