//! Projection scale, axis directions, units, planetary bodies and datums.

mod control_points;
mod datums;
mod planets;
mod scale;
mod support;
mod vertical;
