//! The report's pictures.

use anyhow::Result;
use glam::{U8Vec3, UVec2, Vec3};
use image::{
    GrayImage, RgbImage,
    buffer::ConvertBuffer,
    imageops::{self, FilterType},
};
use vsm_render::{FALSE_SHADOW_COLOR, LEAK_COLOR};

use crate::{Mask, image_file::Format, metrics::Difference};

const CROPS: usize = 3;
/// A crop's side in pixels, and how much it is enlarged.
const CROP_SIZE: u32 = 48;
const CROP_ZOOM: u32 = 4;
const CROP_GAP: u32 = 4;

/// One method's pictures, encoded.
#[derive(Default)]
pub(super) struct Pictures {
    picture: Vec<u8>,
    mask: Vec<u8>,
    /// The picture as a JPEG, which keeps the page small.
    pub preview: Vec<u8>,
    pub error_map: Vec<u8>,
    /// The worst places: each one's corner, and the method, the reference and the error side by side.
    pub crops: Vec<(UVec2, Vec<u8>)>,
}

impl Pictures {
    pub fn new(
        picture: &RgbImage,
        mask: &Mask,
        reference: &RgbImage,
        difference: Difference,
    ) -> Result<Self> {
        let worst = difference.worst();
        let errors: Vec<_> = worst.iter().map(|pixel| pixel.map(|(_, error)| error)).collect();
        let error_map = error_map(&worst, mask.dimensions().into());
        let crop = |corner: UVec2| {
            Ok((
                corner,
                Format::Png.encode(side_by_side([picture, reference, &error_map], corner))?,
            ))
        };
        let grey: GrayImage = mask.convert();
        Ok(Self {
            crops: worst_places(&errors, mask.dimensions().into())
                .into_iter()
                .map(crop)
                .collect::<Result<_>>()?,
            picture: Format::Png.picture(picture)?,
            mask: Format::Png.encode(grey)?,
            preview: Format::Jpeg.picture(picture)?,
            error_map: Format::Png.picture(&error_map)?,
        })
    }

    /// How the name of each of [`Self::pngs`] ends.
    pub fn endings() -> impl Iterator<Item = String> {
        let whole = [".png", ".mask.png", ".error.png"].map(String::from);
        whole.into_iter().chain((1..=CROPS).map(|number| format!(".crop{number}.png")))
    }

    pub fn pngs(&self) -> impl Iterator<Item = &Vec<u8>> {
        let whole = [&self.picture, &self.mask, &self.error_map];
        whole.into_iter().chain(self.crops.iter().map(|(_, png)| png))
    }
}

/// The mean of NVIDIA's FLIP, for a monitor at the usual distance.
pub(super) fn flip(reference: &RgbImage, picture: &RgbImage) -> f64 {
    let wrap =
        |image: &RgbImage| nv_flip::FlipImageRgb8::with_data(image.width(), image.height(), image);
    let errors =
        nv_flip::flip(wrap(reference), wrap(picture), nv_flip::DEFAULT_PIXELS_PER_DEGREE).to_vec();
    errors.iter().copied().map(f64::from).sum::<f64>() / errors.len() as f64
}

/// The true mask in dim greys, with the errors over it. A wrong pixel gets its colour in full.
fn error_map(pixels: &[Option<(f32, f32)>], size: UVec2) -> RgbImage {
    RgbImage::from_fn(size.x, size.y, |x, y| {
        let Some((truth, error)) = pixels[(y * size.x + x) as usize] else { return [16; 3].into() };
        let color =
            U8Vec3::from(if error > 0.0 { LEAK_COLOR } else { FALSE_SHADOW_COLOR }).as_vec3();
        // In coarse steps, or the reference's noise would make the file many times as large.
        let grey = Vec3::splat(44.0 + 10.0 * (4.0 * truth).round());
        grey.lerp(color, (16.0 * error.abs()).round().min(8.0) / 8.0).as_u8vec3().to_array().into()
    })
}

/// The corners of the crops with the most squared error, none overlapping another.
fn worst_places(errors: &[Option<f32>], size: UVec2) -> Vec<UVec2> {
    let side = size.min(UVec2::splat(CROP_SIZE));
    let starts = |length: u32, side: u32| {
        (0..length - side).step_by(CROP_SIZE as usize / 4).chain([length - side])
    };
    let badness = |corner: UVec2| -> f32 {
        let row = |y: u32| &errors[(y * size.x + corner.x) as usize..][..side.x as usize];
        (corner.y..corner.y + side.y).flat_map(row).flatten().map(|error| error * error).sum()
    };
    let corners =
        starts(size.y, side.y).flat_map(|y| starts(size.x, side.x).map(move |x| UVec2::new(x, y)));
    let mut ranked: Vec<_> = corners
        .map(|corner| (badness(corner), corner))
        .filter(|(badness, _)| *badness > 0.0)
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut chosen = Vec::<UVec2>::new();
    for (_, corner) in ranked {
        if chosen.len() < CROPS
            && chosen.iter().all(|other| other.chebyshev_distance(corner) >= CROP_SIZE)
        {
            chosen.push(corner);
        }
    }
    chosen
}

fn side_by_side(images: [&RgbImage; 3], corner: UVec2) -> RgbImage {
    let side = CROP_SIZE * CROP_ZOOM;
    let mut strip = RgbImage::from_pixel(3 * side + 2 * CROP_GAP, side, [255; 3].into());
    for (index, image) in (0..).zip(images) {
        let crop = imageops::crop_imm(image, corner.x, corner.y, CROP_SIZE, CROP_SIZE).to_image();
        let zoomed = imageops::resize(
            &crop,
            crop.width() * CROP_ZOOM,
            crop.height() * CROP_ZOOM,
            FilterType::Nearest,
        );
        imageops::replace(&mut strip, &zoomed, index * i64::from(side + CROP_GAP), 0);
    }
    strip
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crops_go_to_the_worst_places_in_order() {
        let mut errors = vec![Some(0.0); 200 * 100];
        (errors[99 * 200 + 199], errors[5]) = (Some(-1.0), Some(0.6));
        assert_eq!(worst_places(&errors, UVec2::new(200, 100)), [UVec2::new(152, 52), UVec2::ZERO]);
    }
}
