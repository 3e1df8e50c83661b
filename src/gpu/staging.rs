//! Uploads, through recycled staging buffers.
//!
//! The queue's own writes create a buffer each, and run where no timestamp can precede them. So all
//! copies are recorded in one encoder, which runs at the start of the next submission.

use std::sync::{MutexGuard, PoisonError};

use bytemuck::Pod;
use encase::ShaderType;
use encase::internal::WriteInto;
use glam::UVec3;
use wgpu::util::StagingBelt;

use super::Gpu;
use super::context::serialize_wgsl;

/// The size of a staging buffer, which holds several pages.
const CHUNK_BYTES: u64 = 1 << 20;
/// An offset that every texel format accepts.
const ALIGNMENT: wgpu::BufferSize = wgpu::BufferSize::new(16).unwrap();

/// The copies that wait for the next submission.
#[derive(Debug)]
pub struct UploadQueue {
    belt: StagingBelt,
    encoder: Option<wgpu::CommandEncoder>,
    /// Whether it has more than uniforms.
    has_pages: bool,
}

impl UploadQueue {
    pub fn new(device: &wgpu::Device) -> Self {
        let belt = StagingBelt::new(device.clone(), CHUNK_BYTES);
        Self { belt, encoder: None, has_pages: false }
    }
}

impl Gpu {
    fn lock_uploads(&self) -> MutexGuard<'_, UploadQueue> {
        self.uploads.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Stages `rows`, `pitch` bytes apart, and has `record_copy` copy them to their destination.
    fn stage_rows(
        &self,
        rows: std::slice::Chunks<u8>,
        pitch: usize,
        is_page: bool,
        record_copy: impl FnOnce(&mut wgpu::CommandEncoder, wgpu::BufferSlice),
    ) {
        let Some(size) = wgpu::BufferSize::new((rows.len() * pitch) as u64) else { return };
        let UploadQueue { belt, encoder, has_pages } = &mut *self.lock_uploads();
        let staging = belt.allocate(size, ALIGNMENT);
        // A device that has failed maps nothing, and the next poll says why.
        let Ok(mut mapped) = staging.get_mapped_range_mut() else { return };
        for (index, row) in rows.enumerate() {
            mapped.slice(index * pitch..index * pitch + row.len()).copy_from_slice(row);
        }
        drop(mapped);
        *has_pages |= is_page;
        record_copy(encoder.get_or_insert_with(|| self.encoder()), staging);
    }

    fn write_bytes(&self, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8], is_page: bool) {
        self.stage_rows(bytes.chunks(bytes.len()), bytes.len(), is_page, |encoder, from| {
            let size = bytes.len() as u64;
            encoder.copy_buffer_to_buffer(from.buffer(), from.offset(), buffer, offset, size);
        });
    }

    /// Replaces the start of `buffer` with `value`, in WGSL's layout.
    pub(crate) fn write<T: ShaderType + WriteInto>(&self, buffer: &wgpu::Buffer, value: &T) {
        self.write_bytes(buffer, 0, &serialize_wgsl(value), false);
    }

    /// Replaces part of `buffer`, from the byte `offset`.
    pub(crate) fn write_values<T: Pod>(&self, buffer: &wgpu::Buffer, offset: u64, values: &[T]) {
        self.write_bytes(buffer, offset, bytemuck::cast_slice(values), true);
    }

    /// Replaces a rectangle of `texture`, `width` texels wide, that starts at a column, row and layer.
    pub(crate) fn write_texels<T: Pod>(
        &self,
        texture: &wgpu::Texture,
        UVec3 { x, y, z }: UVec3,
        width: u32,
        texels: &[T],
    ) {
        let row_bytes = width * size_of::<T>() as u32;
        let pitch = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let rows = bytemuck::cast_slice::<T, u8>(texels).chunks(row_bytes as usize);
        let size = wgpu::Extent3d { width, height: rows.len() as u32, depth_or_array_layers: 1 };
        self.stage_rows(rows, pitch as usize, true, |encoder, from| {
            let (offset, bytes_per_row) = (from.offset(), Some(pitch));
            let layout =
                wgpu::TexelCopyBufferLayout { offset, bytes_per_row, rows_per_image: None };
            let origin = wgpu::Origin3d { x, y, z };
            encoder.copy_buffer_to_texture(
                wgpu::TexelCopyBufferInfo { buffer: from.buffer(), layout },
                wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
                size,
            );
        });
    }

    /// Records copies between resources, in order with the uploads.
    pub(crate) fn record_copies(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut uploads = self.lock_uploads();
        uploads.has_pages = true;
        record(uploads.encoder.get_or_insert_with(|| self.encoder()));
    }

    pub(super) fn has_page_uploads(&self) -> bool {
        self.lock_uploads().has_pages
    }

    /// Submits `before`, the uploads that are waiting, and then `work`.
    pub(crate) fn submit(
        &self,
        before: Option<wgpu::CommandEncoder>,
        work: Option<wgpu::CommandEncoder>,
    ) -> wgpu::SubmissionIndex {
        let [before, work] = [before, work].map(|encoder| Some(encoder?.finish()));
        // The lock is held to the end, or another thread's work could overtake its own uploads.
        let UploadQueue { belt, encoder, has_pages } = &mut *self.lock_uploads();
        *has_pages = false;
        let copies = encoder.take().map(|encoder| {
            belt.finish_and_recall_on_submit(&encoder);
            encoder.finish()
        });
        self.queue.submit([before, copies, work].into_iter().flatten())
    }
}
