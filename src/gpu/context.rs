//! A device, and making resources on it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, OnceLock};

use encase::ShaderType;
use encase::internal::WriteInto;
use glam::UVec3;
use wgpu::util::DeviceExt;

use super::adapter;
use super::executor::{Executor, ThreadPoolExecutor};
use super::readback::ReadbackPool;
use super::shader::Pipelines;
use super::staging::UploadQueue;
use crate::{Error, Result};

/// A graphics device. Clones share it.
#[derive(Debug, Clone)]
pub struct Gpu {
    adapter: wgpu::Adapter,
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) pipelines: Arc<Pipelines>,
    pub(super) uploads: Arc<Mutex<UploadQueue>>,
    pub(super) readback_pool: ReadbackPool,
    pub(crate) executor: Arc<dyn Executor>,
    info: Arc<wgpu::AdapterInfo>,
    has_timestamps: bool,
    /// The first error that the device raised.
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Opens the fastest adapter, with no window: a discrete GPU if there is one. wgpu's environment
    /// variables, such as `WGPU_BACKEND`, apply.
    ///
    /// # Errors
    /// If there is no adapter, or it cannot run compute shaders within wgpu's default limits.
    pub fn new() -> Result<Self> {
        Self::open(None)
    }

    /// As [`Self::new`], or on the adapter with this number or this text in its name, its kind (such
    /// as `integrated`) or its backend.
    ///
    /// # Errors
    /// As [`Self::new`], or if none matches. The message then lists them.
    pub fn open(adapter: Option<&str>) -> Result<Self> {
        Self::on(adapter::choose(&adapter::instance(), adapter, None)?)
    }

    /// As [`Self::open`], on an adapter that can draw in a window. The surface is not yet configured.
    ///
    /// # Errors
    /// As [`Self::open`], or if the adapter cannot draw there.
    pub fn for_window<'w>(
        window: impl Into<wgpu::SurfaceTarget<'w>>,
        adapter: Option<&str>,
    ) -> Result<(Self, wgpu::Surface<'w>)> {
        let instance = adapter::instance();
        let surface = instance.create_surface(window).map_err(|_| Error::NoAdapter)?;
        Ok((Self::on(adapter::choose(&instance, adapter, Some(&surface))?)?, surface))
    }

    fn on(adapter: wgpu::Adapter) -> Result<Self> {
        let (device, queue) = adapter::open(&adapter)?;
        let gpu = Self::from_device(&adapter, &device, &queue)?;
        if gpu.is_software() {
            // lavapipe frees some 30 MB after each frame. glibc would hand them to the system and fault
            // them in again, for a sixth of the frame, unless it has seen a block as large being freed.
            drop(std::hint::black_box(Vec::<u8>::with_capacity(31 << 20)));
        }
        let (errors, losses) = (Arc::clone(&gpu.failure), Arc::clone(&gpu.failure));
        device.on_uncaptured_error(Arc::new(move |error| drop(errors.set(error.to_string()))));
        device.set_device_lost_callback(move |_, _| drop(losses.set("it was lost".into())));
        Ok(gpu)
    }

    /// Works on a device of the caller's own, which needs no optional feature and no more than wgpu's
    /// default limits. Passes are timed if it has [`wgpu::Features::TIMESTAMP_QUERY`]. Its handlers
    /// for errors and for loss are left as they are.
    ///
    /// # Errors
    /// If it lacks something that the shaders need, as WebGL does.
    pub fn from_device(
        adapter: &wgpu::Adapter,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
    ) -> Result<Self> {
        adapter::check(adapter, &device.limits())?;
        Ok(Self {
            adapter: adapter.clone(),
            device: device.clone(),
            queue: queue.clone(),
            pipelines: Arc::default(),
            uploads: Arc::new(Mutex::new(UploadQueue::new(device))),
            readback_pool: Arc::default(),
            executor: Arc::new(ThreadPoolExecutor::default()),
            info: Arc::new(device.adapter_info()),
            has_timestamps: device.features().contains(wgpu::Features::TIMESTAMP_QUERY),
            failure: Arc::default(),
        })
    }

    /// The same device, whose layers and renderers stream tiles on `executor`. By default they share
    /// one thread for each core.
    pub fn with_executor(self, executor: Arc<dyn Executor>) -> Self {
        Self { executor, ..self }
    }

    /// The adapter that it was opened on.
    pub fn adapter(&self) -> &wgpu::Adapter {
        &self.adapter
    }

    /// The device, for drawing of the caller's own.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The queue that frames are submitted to.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// Whether passes are timed.
    pub fn has_timestamps(&self) -> bool {
        self.has_timestamps
    }

    /// The same device, for work that is not to be timed.
    pub fn without_timestamps(self) -> Self {
        Self { has_timestamps: false, ..self }
    }

    /// Checks, without waiting, that the device still works.
    ///
    /// # Errors
    /// If it has been lost or has raised an error. It then stays so: open another.
    pub fn check(&self) -> Result<()> {
        self.poll(wgpu::PollType::Poll)
    }

    /// The adapter's name.
    pub fn name(&self) -> String {
        self.info.name.clone()
    }

    /// Whether the adapter runs on the CPU.
    pub fn is_software(&self) -> bool {
        self.info.device_type == wgpu::DeviceType::Cpu
    }

    /// Makes something from what a caller gave, or returns what wgpu says is wrong with that.
    pub(crate) fn validated<T>(&self, make: impl FnOnce() -> T) -> Result<T, wgpu::Error> {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
        let made = make();
        pollster::block_on(scope.pop()).map_or(Ok(made), Err)
    }

    pub(crate) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Waits until `submission` has finished, which frees the resources that were dropped before it.
    pub(crate) fn wait_for(&self, submission: wgpu::SubmissionIndex) -> Result<()> {
        self.poll(wgpu::PollType::Wait { submission_index: Some(submission), timeout: None })
    }

    /// Submits the uploads and waits for them, so that their staging buffers can be used again.
    pub(crate) fn flush_uploads(&self) -> Result<()> {
        self.wait_for(self.submit(None, None))
    }

    /// Whether a panic's payload is wgpu's report of a device that failed during a poll. Calls here
    /// return that as [`Error::Device`], so a panic hook need not print it.
    pub fn is_poll_panic(payload: &dyn Any) -> bool {
        payload
            .downcast_ref::<String>()
            .is_some_and(|text| text.starts_with("Error in Device::poll"))
    }

    fn poll(&self, how: wgpu::PollType) -> Result<()> {
        let failure = || self.failure.get().map_or(Ok(()), |message| Err(device_error(message)));
        failure()?;
        // wgpu has no error value for a device that is lost during a poll, and panics instead.
        let polled = match catch_unwind(AssertUnwindSafe(|| self.device.poll(how))) {
            Ok(polled) => polled.map(drop).map_err(device_error),
            Err(payload) if Self::is_poll_panic(&*payload) => {
                Err(device_error(self.failure.get_or_init(|| "it was lost".into())))
            }
            Err(payload) => resume_unwind(payload),
        };
        failure().and(polled)
    }

    pub(crate) fn buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let descriptor =
            wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    pub(crate) fn buffer_from(
        &self,
        label: &str,
        contents: &[u8],
        usage: wgpu::BufferUsages,
    ) -> wgpu::Buffer {
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some(label),
            contents,
            usage,
        })
    }

    /// An empty uniform buffer for a `T`.
    pub(crate) fn uniform<T: ShaderType>(&self, label: &str) -> wgpu::Buffer {
        self.buffer(
            label,
            T::min_size().get(),
            wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
        )
    }

    /// A bind group 1 that hands one value to a dispatch or a draw.
    pub(crate) fn argument<T: ShaderType + WriteInto>(
        &self,
        layout: &wgpu::BindGroupLayout,
        value: &T,
    ) -> wgpu::BindGroup {
        let buffer =
            self.buffer_from("argument", &serialize_wgsl(value), wgpu::BufferUsages::STORAGE);
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }],
        })
    }

    /// A 2D texture of `size.z` layers.
    pub(crate) fn texture(
        &self,
        label: &str,
        size: UVec3,
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> wgpu::Texture {
        self.sampled_texture(label, size, 1, format, usage)
    }

    /// One with several samples for each texel.
    pub(crate) fn sampled_texture(
        &self,
        label: &str,
        size: UVec3,
        sample_count: u32,
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: size.z },
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[format.remove_srgb_suffix()],
        })
    }
}

pub(super) fn serialize_wgsl<T: ShaderType + WriteInto>(value: &T) -> Vec<u8> {
    let mut bytes = encase::StorageBuffer::new(Vec::new());
    bytes.write(value).expect("a vector grows to fit");
    bytes.into_inner()
}

pub(super) fn device_error(cause: impl std::fmt::Display) -> Error {
    Error::Device(cause.to_string())
}
