//! Joins a material's colour map and opacity map into one texture.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;
use hashbrown::{HashMap, hash_map::Entry};
use image::{
    GrayImage, Pixel, Rgba, RgbaImage,
    imageops::{FilterType, resize},
};
use vsm_compute::geometry::Wrap;

use super::library::Channel;
use crate::{Texture, files::limits::Budget};

pub(super) type Image = Arc<RgbaImage>;

/// The two images, by their addresses, and how they are read.
type Recipe = ([Option<*const RgbaImage>; 2], Option<Channel>, Wrap);

/// Makes each texture once, so that materials share it.
pub(super) struct Textures {
    budget: Budget,
    made: HashMap<Recipe, Arc<Texture>>,
}

impl Textures {
    pub fn new(file_bytes: u64) -> Self {
        Self { budget: Budget::for_images(file_bytes), made: HashMap::new() }
    }

    pub fn get(
        &mut self,
        color: Option<Image>,
        opacity: Option<Image>,
        channel: Option<Channel>,
        wrap: Wrap,
    ) -> Result<Option<Arc<Texture>>> {
        let addresses = [&color, &opacity].map(|image| image.as_ref().map(Arc::as_ptr));
        let slot = match self.made.entry((addresses, channel, wrap)) {
            Entry::Occupied(made) => return Ok(Some(made.get().clone())),
            Entry::Vacant(slot) => slot,
        };
        let image = match (color, opacity) {
            (None, None) => return Ok(None),
            (Some(color), None) => color,
            (color, Some(opacity)) => {
                let size = UVec2::from(opacity.dimensions());
                let size = color.as_ref().map_or(size, |color| size.max(color.dimensions().into()));
                self.budget.take::<Rgba<u8>>(size.element_product() as usize)?;
                join(color.as_deref(), &alpha(&opacity, channel), size).into()
            }
        };
        Ok(Some(slot.insert(Texture::new(image, [wrap; 2])).clone()))
    }
}

/// With no channel named, an image's own alpha if it has any, or else its brightness.
fn alpha(image: &RgbaImage, channel: Option<Channel>) -> GrayImage {
    let has_alpha = || image.pixels().any(|pixel| pixel[3] < u8::MAX);
    let channel = channel.or_else(|| has_alpha().then_some(Channel::Component(3)));
    GrayImage::from_fn(image.width(), image.height(), |x, y| match channel {
        Some(Channel::Component(component)) => [image[(x, y)][component]].into(),
        _ => image[(x, y)].to_luma(),
    })
}

fn join(color: Option<&RgbaImage>, alpha: &GrayImage, size: UVec2) -> RgbaImage {
    let mut joined = match color {
        Some(color) => resize(color, size.x, size.y, FilterType::Triangle),
        None => RgbaImage::from_pixel(size.x, size.y, [u8::MAX; 4].into()),
    };
    let alpha = resize(alpha, size.x, size.y, FilterType::Triangle);
    joined.pixels_mut().zip(alpha.pixels()).for_each(|(pixel, alpha)| pixel[3] = alpha[0]);
    joined
}
