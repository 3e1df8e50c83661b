//! Brings data back from the device.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bytemuck::Pod;

use super::Gpu;
use super::context::device_error;
use crate::Result;

/// Buffers up to this size are recycled. A frame's counters, feedback and timestamps fit.
const MAX_RECYCLED_BYTES: u64 = 1 << 20;

/// The unmapped read-back buffers that are not in use.
pub type ReadbackPool = Arc<Mutex<Vec<wgpu::Buffer>>>;

/// Bytes that a submission copies back from the device.
#[derive(Debug)]
pub struct Readback {
    buffer: wgpu::Buffer,
    size: u64,
    /// Whether the mapping succeeded, once it has ended.
    is_mapped: Arc<OnceLock<bool>>,
    pool: ReadbackPool,
}

impl Readback {
    /// Has `record_copy` fill a buffer of `size` bytes, which is ready once `encoder` has run.
    fn record(
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        size: u64,
        record_copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Self {
        let capacity =
            if size > MAX_RECYCLED_BYTES { size } else { size.max(256).next_power_of_two() };
        let pool = Arc::clone(&gpu.readback_pool);
        let mut free_buffers = pool.lock().unwrap_or_else(PoisonError::into_inner);
        let recycled = free_buffers.extract_if(.., |buffer| buffer.size() == capacity).next();
        drop(free_buffers);
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let buffer = recycled.unwrap_or_else(|| gpu.buffer("read-back", capacity, usage));
        record_copy(encoder, &buffer);
        let is_mapped = Arc::new(OnceLock::new());
        let status = Arc::clone(&is_mapped);
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |result| {
            status.get_or_init(|| result.is_ok());
        });
        Self { buffer, size, is_mapped, pool }
    }

    /// Reads back the first bytes of each of `sources`, one after another.
    pub fn record_buffers(
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        sources: &[(&wgpu::Buffer, u64)],
    ) -> Self {
        Self::record(gpu, encoder, sources.iter().map(|(_, size)| size).sum(), |encoder, target| {
            let mut offset = 0;
            for &(source, size) in sources {
                encoder.copy_buffer_to_buffer(source, 0, target, offset, size);
                offset += size;
            }
        })
    }

    /// Whether a poll of the device has found the copy complete.
    pub fn is_ready(&self) -> bool {
        self.is_mapped.get().is_some()
    }

    /// Passes the bytes to `convert`. Their submission must have finished.
    fn read_bytes<T>(&self, gpu: &Gpu, convert: impl FnOnce(&[u8]) -> T) -> Result<T> {
        // Another thread that polls the device may be the one to finish the mapping.
        while !self.is_ready() {
            gpu.check()?;
            std::thread::yield_now();
        }
        Ok(convert(&self.buffer.get_mapped_range(..).map_err(device_error)?[..self.size as usize]))
    }

    /// The bytes as values. Their submission must have finished.
    pub fn read_values<T: Pod>(&self, gpu: &Gpu) -> Result<Vec<T>> {
        self.read_bytes(gpu, bytemuck::pod_collect_to_vec)
    }
}

impl Drop for Readback {
    fn drop(&mut self) {
        if self.size <= MAX_RECYCLED_BYTES && self.is_mapped.get() == Some(&true) {
            self.buffer.unmap();
            self.pool.lock().unwrap_or_else(PoisonError::into_inner).push(self.buffer.clone());
        }
    }
}

impl Gpu {
    /// Submits a copy of `size` bytes alone, and waits for it.
    fn read_back(
        &self,
        size: u64,
        record_copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<Readback> {
        let mut encoder = self.encoder();
        let readback = Readback::record(self, &mut encoder, size, record_copy);
        self.wait_for(self.submit(None, Some(encoder)))?;
        Ok(readback)
    }

    /// Reads `count` values from a buffer, starting at a byte offset.
    pub(crate) fn read_buffer<T: Pod>(
        &self,
        buffer: &wgpu::Buffer,
        offset: u64,
        count: usize,
    ) -> Result<Vec<T>> {
        let size = (count * size_of::<T>()) as u64;
        let copy = |encoder: &mut wgpu::CommandEncoder, staging: &wgpu::Buffer| {
            encoder.copy_buffer_to_buffer(buffer, offset, staging, 0, size);
        };
        self.read_back(size, copy)?.read_values(self)
    }

    /// Reads a whole texture, row by row and layer by layer.
    pub(crate) fn read_texture<T: Pod>(&self, texture: &wgpu::Texture) -> Result<Vec<T>> {
        let row_bytes = texture.width() as usize * size_of::<T>();
        let pitch = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        let rows = (texture.height() * texture.depth_or_array_layers()) as usize;
        let copy = |encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer| {
            let layout = wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(pitch as u32),
                rows_per_image: Some(texture.height()),
            };
            let target = wgpu::TexelCopyBufferInfo { buffer, layout };
            encoder.copy_texture_to_buffer(texture.as_image_copy(), target, texture.size());
        };
        self.read_back((pitch * rows) as u64, copy)?.read_bytes(self, |bytes| {
            let mut texels = Vec::with_capacity(rows * texture.width() as usize);
            for row in bytes.chunks(pitch) {
                texels.extend_from_slice(bytemuck::cast_slice(&row[..row_bytes]));
            }
            texels
        })
    }
}
