//! Decodes the largest level of a KTX2 texture in Basis Universal's ETC1S or UASTC.

use anyhow::{Context, Result, ensure};
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::RgbaImage;

pub(super) const SIGNATURE: &[u8] = b"\xabKTX 20\xbb";

// The places of the header's fields that the transcoder trusts, and so must be checked here.
const CODEBOOK_RANGE: usize = 64;
const LEVEL_RANGE: usize = 80;
const LEVEL_UNPACKED_LENGTH: usize = 96;

pub(super) fn size(bytes: &[u8]) -> Result<(u32, u32)> {
    Ok(open(bytes)?.base_dimensions())
}

/// Its [`size`] must be within the limits.
pub(super) fn decode(bytes: &[u8]) -> Result<RgbaImage> {
    let transcoder = open(bytes)?;
    let (width, height) = transcoder.base_dimensions();
    let block_bytes = 16 * u64::from(width.div_ceil(4) * height.div_ceil(4));
    let is_one_image = field(bytes, LEVEL_UNPACKED_LENGTH) <= Some(block_bytes);
    ensure!(is_one_image, "its first level is larger than one image");
    let texels = transcoder.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).ok();
    let image = texels.and_then(|texels| RgbaImage::from_raw(width, height, texels));
    image.context("its first level is damaged")
}

fn open(bytes: &[u8]) -> Result<Transcoder<'_>> {
    for range in [CODEBOOK_RANGE, LEVEL_RANGE] {
        let end = field(bytes, range).and_then(|start| start.checked_add(field(bytes, range + 8)?));
        ensure!(end.is_some_and(|end| end <= bytes.len() as u64), "it is truncated");
    }
    Transcoder::new(bytes).ok().context("it is not a valid ETC1S or UASTC texture")
}

fn field(bytes: &[u8], place: usize) -> Option<u64> {
    bytes.get(place..)?.first_chunk().copied().map(u64::from_le_bytes)
}
