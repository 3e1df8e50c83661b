//! The integration tests, in one binary so that they link once and share a device.
//!
//! They need a graphics adapter, and fail without one. Those in `real_data`, `real_files` and `cases`
//! also need files from outside the project, and run only with `--include-ignored`.

#[path = "../outside/app.rs"]
mod app;
mod bake;
#[cfg(target_os = "linux")]
mod baking;
#[path = "../../examples/light/bonnet.rs"]
mod bonnet;
mod brute_force;
mod budget;
mod cameras;
mod cases;
mod cli;
mod colliders;
mod computed;
#[path = "../../examples/light/contest.rs"]
mod contest;
mod coordinate_systems;
#[path = "../../examples/window/cubes.rs"]
mod cubes;
mod debug_views;
mod depth_bound;
#[cfg(all(target_os = "linux", feature = "viewer"))]
mod desktop;
#[cfg(target_os = "linux")]
mod device_loss;
mod export;
mod extremes;
mod facing;
mod fly;
mod formats;
#[cfg(target_os = "linux")]
mod frame_calls;
mod frame_path;
mod geotiff;
mod geotiff_rows;
mod globe;
mod grids;
mod hard_cases;
mod imagery;
mod imagery_files;
mod imagery_placing;
mod input_values;
mod landscape;
mod layer;
mod light;
mod looks;
mod material;
mod mesh_checks;
mod mesh_files;
mod meshes;
mod misuse;
mod mosaics;
mod mutations;
#[path = "../outside/occlusion.rs"]
mod occlusion;
mod output_safety;
mod picture;
mod placing;
mod planted_faults;
mod poles;
mod poster;
mod probe;
mod profile;
mod properties;
mod quantization;
mod queries;
mod real_data;
mod real_files;
mod scenes;
mod shadows;
mod site;
mod snapshots;
mod streaming;
mod support;
mod text_grids;
mod tfan;
mod tin;
mod verify_command;
#[cfg(target_os = "linux")]
mod vulkan_shim;
#[path = "../../examples/endless/waves.rs"]
mod waves;
#[cfg(all(target_os = "linux", feature = "viewer"))]
mod window;
