//! How a material's sampler and cutoff shape its holes, for the camera and for every kind of shadow.

use glam::{DAffine3, Vec4};
use image::RgbaImage;
use vsm::{LocalLight, TextureFilter, Wrap};
use vsm_scenes::{Material, Texture};

use crate::lab::{Lab, assert_matches, ground, sheet};

/// A sheet of six by six units, solid in two opposite quarters.
fn chequered(filter: TextureFilter, cutoff: f32, mode: &str) -> Lab {
    let image = RgbaImage::from_fn(2, 2, |x, y| [255, 255, 255, 255 * u8::from(x == y)].into());
    let texture = Some(Texture::with_filter(image, [Wrap::Clamp; 2], filter));
    let material = Material { base_color: Vec4::ONE, texture, cutoff: Some(cutoff) };
    let mut scene = ground(40.0);
    scene.add(sheet([0.0, 2.0, 0.0], 3.0, 3.0).with_material(material), DAffine3::IDENTITY);
    Lab::with(scene, &[mode])
}

/// The sheet must look, and cast, as solid squares of this half width at its two corners do.
fn assert_solid_corners(filter: TextureFilter, cutoff: f32, half: f32) {
    let mut squares = ground(40.0);
    for center in [half - 3.0, 3.0 - half] {
        squares.add(sheet([center, 2.0, center], half, half), DAffine3::IDENTITY);
    }
    let (mut squares, lamp) =
        (Lab::new(squares), LocalLight::point([-3.0, 8.0, -2.0].into(), 30.0));
    let (by_sun, by_lamp) = (squares.truth(), squares.lamps(&[lamp]).truth());
    for mode in ["camera.mode=raster", "camera.mode=rays"] {
        let mut lab = chequered(filter, cutoff, mode);
        for method in ["method=reference", "method=rays", "method=vsm"] {
            assert_matches(&lab.set(&[method]).mask(), &by_sun);
        }
        assert_matches(&lab.lamps(&[lamp]).mask(), &by_lamp);
    }
}

#[test]
fn a_nearest_sampler_cuts_whole_texels() {
    assert_solid_corners(TextureFilter::Nearest, 0.9, 1.5);
}

#[test]
fn a_cutoff_of_one_keeps_all_that_is_wholly_opaque() {
    assert_solid_corners(TextureFilter::Linear, 1.0, 0.75);
}
