//! Unpacks the buffer views of `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use anyhow::{Result, bail, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use meshopt::ffi;

use super::schema::{Filter, PackedView, Packing};
use crate::files::limits::Budget;

/// Held as words, since the decoders and filters write whole ones.
pub(super) struct Unpacked {
    words: Vec<u32>,
    length: usize,
}

impl Unpacked {
    pub fn bytes(&self) -> &[u8] {
        &cast_slice(&self.words)[..self.length]
    }
}

pub(super) fn unpack(view: &PackedView, packed: &[u8], budget: &Budget) -> Result<Unpacked> {
    let (mode, count, stride) = (view.mode, view.count.0, view.byte_stride.0);
    let decode = match (mode, stride) {
        (Packing::Attributes, 4..=256) if stride % 4 == 0 => ffi::meshopt_decodeVertexBuffer,
        (Packing::Triangles, 2 | 4) if count % 3 == 0 => ffi::meshopt_decodeIndexBuffer,
        (Packing::Indices, 2 | 4) => ffi::meshopt_decodeIndexSequence,
        _ => bail!("meshopt mode {mode:?} cannot hold {count} elements of {stride} bytes"),
    };
    let length = count.saturating_mul(stride);
    budget.take::<u8>(length)?;
    let mut words = vec![0_u32; length.div_ceil(4)];
    // SAFETY: the output is aligned and holds `count` elements of `stride` bytes, both of which
    // meet the decoder's conditions. It checks the input itself. (The crate's safe functions need
    // the stride at compile time.)
    let status =
        unsafe { decode(words.as_mut_ptr().cast(), count, stride, packed.as_ptr(), packed.len()) };
    ensure!(status == 0, "its meshopt data is damaged");

    let filter = view.filter;
    match (filter, stride) {
        (Filter::None, _) => {}
        (Filter::Octahedral, 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(&mut words)),
        (Filter::Octahedral, 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(&mut words)),
        (Filter::Quaternion, 8) => meshopt::decode_filter_quat(cast_slice_mut(&mut words)),
        (Filter::Exponential, 4..) => meshopt::decode_filter_exp::<1>(cast_slice_mut(&mut words)),
        (Filter::Color, 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(&mut words)),
        (Filter::Color, 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(&mut words)),
        _ => bail!("meshopt filter {filter:?} does not apply to elements of {stride} bytes"),
    }
    Ok(Unpacked { words, length })
}
