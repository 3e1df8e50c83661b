//! The Vulkan calls and the threads of streamed frames, counted in a child process.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use terrafan::glam::{DVec3, dvec3, ivec2};
use terrafan::{
    Camera, Executor, Gpu, GpuMemory, Job, Layer, LodPath, Renderer, Style, Terrain, View, wgpu,
};

use crate::layer::TARGET;
use crate::support::{bound, camera};
use crate::vulkan_shim::install_shim;
use crate::waves::Waves;

/// The environment variable that is set in the child process.
const IS_CHILD: &str = "TERRAFAN_TEST_CHILD";
const FRAME_TIME: Duration = Duration::from_millis(130);
/// Pools and staging buffers reach their size in the first frames, which are not counted.
const WARM_UP_FRAME_COUNT: i32 = 80;
const COUNTED_FRAME_COUNT: i32 = 40;

/// Makes streaming deterministic.
#[derive(Debug)]
struct InlineExecutor;

impl Executor for InlineExecutor {
    fn spawn(&self, job: Job) {
        job();
    }
}

/// Runs the test `name` in a child process, and returns the calls of each frame that it marks.
fn trace_frames(name: &str) -> Vec<BTreeMap<String, u32>> {
    let directory = tempfile::tempdir().unwrap();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([&format!("frame_calls::{name}"), "--exact", "--nocapture"]).env(IS_CHILD, "1");
    install_shim(&mut command, "trace_vulkan.c", directory.path());
    let output = command.output().unwrap();
    let trace = String::from_utf8(output.stderr).unwrap();
    let messages = Vec::from_iter(trace.lines().filter(|line| !line.starts_with("vk")));
    assert!(output.status.success(), "{messages:?}");
    let count_calls = |frame: &str| {
        let mut counts = BTreeMap::new();
        for call in frame.lines().take_while(|&line| line != "end frame") {
            *counts.entry(call.to_owned()).or_default() += 1;
        }
        counts
    };
    trace.split("begin frame\n").skip(1).map(count_calls).collect()
}

/// The camera of a flight that needs new pages every few frames.
fn get_camera(terrain: &Terrain, frame: i32) -> Camera {
    let eye = terrain.position(ivec2(500 + 30 * frame, 3000)).unwrap().unwrap() + DVec3::Z * 150.0;
    camera(eye.into(), (eye + dvec3(1.0, 0.2, -0.8)).into())
}

/// Calls `draw_frame` along a flight, between markers, and waits for the device outside them.
fn fly(gpu: &Gpu, terrain: &Terrain, mut draw_frame: impl FnMut(&Camera)) {
    for frame in 0..WARM_UP_FRAME_COUNT + COUNTED_FRAME_COUNT {
        let camera = get_camera(terrain, frame);
        if frame >= WARM_UP_FRAME_COUNT {
            eprintln!("begin frame");
        }
        draw_frame(&camera);
        eprintln!("end frame");
        gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }
}

fn assert_steady(frames: &[BTreeMap<String, u32>], submission_count: u32) {
    assert_eq!(frames.len(), COUNTED_FRAME_COUNT as usize);
    let mut streaming_count = 0;
    for mut calls in frames.iter().cloned() {
        // More than the page tables were uploaded.
        streaming_count += u32::from(calls.remove("vkCmdCopyBufferToImage") > Some(4));
        assert_eq!(calls, [("vkQueueSubmit".to_owned(), submission_count)].into(), "{frames:?}");
    }
    assert!(streaming_count >= 5, "only {streaming_count} frames uploaded pages");
}

fn open_flight() -> (Gpu, Terrain, GpuMemory) {
    let gpu = Gpu::new().unwrap().with_executor(Arc::new(InlineExecutor));
    (gpu, Terrain::computed(Waves::new(8193)).unwrap(), GpuMemory::from_mib(48).unwrap())
}

#[test]
fn a_layer_creates_nothing_and_never_waits_in_a_steady_frame() {
    if std::env::var_os(IS_CHILD).is_none() {
        let frames = trace_frames("a_layer_creates_nothing_and_never_waits_in_a_steady_frame");
        return assert_steady(&frames, 2);
    }
    let (gpu, terrain, memory) = open_flight();
    let mut layer = Layer::new(&gpu, &terrain, memory).unwrap();
    fly(&gpu, &terrain, |camera| {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let views = [View::new(camera, TARGET); 2];
        layer.prepare(&mut encoder, &views, &Style::default(), FRAME_TIME).unwrap();
        gpu.queue().submit([encoder.finish()]);
    });
}

#[test]
fn a_renderer_creates_nothing_in_a_steady_frame() {
    if std::env::var_os(IS_CHILD).is_none() {
        return assert_steady(&trace_frames("a_renderer_creates_nothing_in_a_steady_frame"), 1);
    }
    let (gpu, terrain, memory) = open_flight();
    let mut renderer = Renderer::with_memory(&gpu, &terrain, LodPath::Gpu, memory).unwrap();
    fly(&gpu, &terrain, |camera| {
        renderer.stream(camera, &bound(1.0), &Style::default(), FRAME_TIME).unwrap();
    });
}

#[test]
fn all_layers_and_views_share_one_thread_for_each_core() {
    if std::env::var_os(IS_CHILD).is_none() {
        return assert_eq!(
            trace_frames("all_layers_and_views_share_one_thread_for_each_core").len(),
            1
        );
    }
    let (gpu, terrain) = (Gpu::new().unwrap(), Terrain::computed(Waves::new(8193)).unwrap());
    let mut layers = [(); 2].map(|()| Layer::new(&gpu, &terrain, GpuMemory::default()).unwrap());
    let cameras = [0, 50, 100].map(|frame| get_camera(&terrain, frame));
    for index in 0..8 {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let views = cameras.each_ref().map(|camera| View::new(camera, TARGET));
        layers[index % 2].prepare(&mut encoder, &views, &Style::default(), FRAME_TIME).unwrap();
        gpu.queue().submit([encoder.finish()]);
        gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }
    let thread_names = std::fs::read_dir("/proc/self/task")
        .unwrap()
        .filter_map(|task| std::fs::read_to_string(task.unwrap().path().join("comm")).ok());
    let loader_count = thread_names.filter(|name| name.trim() == "terrafan loader").count();
    assert!((1..=std::thread::available_parallelism().unwrap().get()).contains(&loader_count));
    eprintln!("begin frame");
}
