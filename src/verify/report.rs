//! Measurements and their limits.

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::LodStats;

/// The result of a check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// The value is within the limit.
    Pass,
    /// The value is over the limit.
    Fail,
    /// The value was measured, but the settings promise no limit.
    NoPromise,
    /// There was nothing to measure, as in a view with no terrain. This does not pass.
    Unmeasured,
}

/// The unit of a measurement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    /// A number of faults.
    Count,
    /// A distance on screen, or in pixel widths.
    Pixels,
    /// A difference of brightness, in 8-bit sRGB levels.
    Levels,
    /// A percentage of the samples.
    Percent,
    /// A difference of height.
    Metres,
}

/// One measurement.
#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    /// What was measured.
    pub name: String,
    /// The value.
    pub measured: f64,
    /// The maximum value that passes.
    pub limit: Option<f64>,
    /// The unit of `measured` and `limit`.
    pub unit: Unit,
    /// How many samples, pixels, edges or nodes were measured.
    pub sample_count: u64,
}

impl Check {
    pub(super) fn new(
        name: impl Into<String>,
        unit: Unit,
        measured: f64,
        limit: Option<f64>,
        sample_count: u64,
    ) -> Self {
        Self { name: name.into(), measured, limit, unit, sample_count }
    }

    /// A check that passes if none of `sample_count` items has a fault.
    pub(super) fn of_faults(name: &str, fault_count: usize, sample_count: usize) -> Self {
        Self::new(name, Unit::Count, fault_count as f64, Some(0.0), sample_count as u64)
    }

    /// Compares the value with the limit.
    pub fn outcome(&self) -> Outcome {
        match self.limit {
            Some(limit) if self.measured > limit || self.measured.is_nan() => Outcome::Fail,
            _ if self.sample_count == 0 => Outcome::Unmeasured,
            Some(_) => Outcome::Pass,
            None => Outcome::NoPromise,
        }
    }

    /// Whether it measured something, and found nothing over its limit.
    pub fn passed(&self) -> bool {
        matches!(self.outcome(), Outcome::Pass | Outcome::NoPromise)
    }
}

impl Serialize for Check {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Check", 6)?;
        fields.serialize_field("name", &self.name)?;
        // JSON has no infinity, and a null would compare as within the limit in many languages.
        fields.serialize_field("measured", &self.measured.min(f64::MAX))?;
        fields.serialize_field("limit", &self.limit)?;
        fields.serialize_field("unit", &self.unit)?;
        fields.serialize_field("sample_count", &self.sample_count)?;
        fields.serialize_field("passed", &self.passed())?;
        fields.end()
    }
}

/// The checks of one view. It prints as a table.
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    /// The frame that was checked.
    pub stats: LodStats,
    /// How many tiles were measured, and how many the terrain has.
    pub tiles: [u64; 2],
    /// The measurements.
    pub checks: Vec<Check>,
}

impl Report {
    /// Whether every check [passed](Check::passed).
    pub fn passed(&self) -> bool {
        self.checks.iter().all(Check::passed)
    }

    /// How many checks have this outcome.
    pub fn count(&self, outcome: Outcome) -> usize {
        self.checks.iter().filter(|check| check.outcome() == outcome).count()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self.checks.iter().map(|check| check.name.len()).max().unwrap_or(0);
        let mut write_row = |[name, samples, measured, limit, result]: [&str; 5], end: &str| {
            write!(f, "{end}{name:width$}  {samples:>9}  {measured:>12}  {limit:>12}  {result}")
        };
        write_row(["check", "samples", "measured", "limit", "result"], "")?;
        for check in &self.checks {
            let format_value = |value: f64| match check.unit {
                Unit::Count => value.to_string(),
                Unit::Pixels => format!("{value:.4} px"),
                Unit::Levels => format!("{value:.2} levels"),
                Unit::Percent => format!("{value:.2}%"),
                Unit::Metres => format!("{value:.2e} m"),
            };
            let result = match check.outcome() {
                Outcome::Pass => "ok",
                Outcome::Fail => "FAILED",
                Outcome::NoPromise => "not promised",
                Outcome::Unmeasured => "NOT MEASURED",
            };
            let (samples, measured) =
                (check.sample_count.to_string(), format_value(check.measured));
            let limit = check.limit.map_or("-".into(), format_value);
            write_row([&check.name, &samples, &measured, &limit, result], "\n")?;
        }
        Ok(())
    }
}
