//! Irregular meshes, each checked by brute force that shares no code with what made it.

mod commands;
mod cuts;
#[path = "../../../examples/irregular/figure.rs"]
#[expect(dead_code, reason = "only the example saves its pictures")]
mod figure;
mod files;
mod grids;
mod hausdorff;
mod measures;
mod models;
#[path = "../../../examples/irregular/picture.rs"]
#[expect(dead_code, reason = "only the example saves its pictures")]
mod picture;
mod shapes;
mod vertical_error;
