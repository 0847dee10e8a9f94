//! For the readers' tests: files to read, ways to damage them, and what must hold of the result.

use std::io::Cursor;

use glam::{DVec3, Vec3};
use image::{ImageFormat, RgbaImage};
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};
use vsm_compute::geometry::Bounds;

use crate::{Playback, Scene};

/// Writes the files into a new folder, and opens the first.
pub fn open(files: &[(&str, &[u8])]) -> Result<Scene, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let opened = crate::open(&folder.path().join(files[0].0)).map_err(|error| format!("{error:#}"));
    match &opened {
        Ok(scene) => assert_sound(scene),
        Err(error) => assert!(error.contains(files[0].0) && !error.contains('\n'), "{error}"),
    }
    opened
}

/// What the rest of the program relies on.
fn assert_sound(scene: &Scene) {
    for surface in &scene.surfaces {
        surface.mesh.validate().unwrap();
        let vertices = &surface.vertices;
        for length in [vertices.normals.len(), vertices.uvs.len(), vertices.colors.len()] {
            assert!(length == 0 || length == surface.mesh.positions.len());
        }
        assert!(surface.material.base_color.is_finite());
    }
    let bounds = Playback::new(scene, None).bounds(scene);
    assert!(bounds == Bounds::EMPTY || bounds.min.is_finite() && bounds.max.is_finite());
    for animation in &scene.animations {
        let mut playback = Playback::new(scene, Some(animation));
        playback.seek(0.5);
        playback.subject(scene, playback.bounds(scene));
    }
    for warning in &scene.warnings {
        assert!(!warning.contains('\n') && !warning.contains("decoder failed"), "{warning}");
    }
}

/// The names of the scene's files, in order.
pub fn file_names(scene: &Scene) -> Vec<&str> {
    let names = scene.files.iter().filter_map(|path| path.file_name()?.to_str());
    Vec::from_iter(std::collections::BTreeSet::from_iter(names))
}

/// Every triangle of every object at rest, in the world.
pub fn triangles(scene: &Scene) -> Vec<[DVec3; 3]> {
    let playback = Playback::new(scene, None);
    let of_object = |(index, object): (usize, &crate::Object)| {
        let (mesh, world) =
            (&scene.surfaces[object.surface].mesh, playback.world_from_object(scene, index));
        let place =
            move |vertex: u32| world.transform_point3(mesh.positions[vertex as usize].into());
        mesh.triangles.iter().map(move |triangle| triangle.map(place))
    };
    scene.objects.iter().enumerate().flat_map(of_object).collect()
}

pub fn area(scene: &Scene) -> f64 {
    triangles(scene).iter().map(|&[a, b, c]| 0.5 * (b - a).cross(c - a).length()).sum()
}

/// The corners of the unit square, in the order of a strip.
pub const SQUARE: [Vec3; 4] = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::new(1.0, 1.0, 0.0)];

/// An 8×4 image with one colour on the left and one on the right.
pub fn halves(colors: [[u8; 4]; 2]) -> RgbaImage {
    RgbaImage::from_fn(8, 4, |x, _| colors[x as usize / 4].into())
}

pub fn encode(image: &RgbaImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::DynamicImage::from(image.clone()).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// [`halves`] as a KTX2 file of two plain UASTC blocks.
pub fn ktx2(colors: [[u8; 4]; 2], zstd: bool) -> Vec<u8> {
    const PLAIN_MODE: u128 = 0x17;
    let block = |rgba| (PLAIN_MODE | u128::from(u32::from_le_bytes(rgba)) << 5).to_le_bytes();
    let mut level = colors.map(block).concat();
    if zstd {
        // A frame of 32 bytes, in one last, stored block.
        level.splice(0..0, [0x28, 0xb5, 0x2f, 0xfd, 0x20, 32, 1, 1, 0]);
    }
    let header = [0, 1, 8, 4, 0, 0, 1, 1, 2 * u32::from(zstd), 104, 44, 0, 0, 0, 0, 0, 0];
    let level_index = [148, 0, level.len() as u32, 0, 32, 0];
    let format = [44, 0, 40 << 16 | 2, 0x02_01a6, 0x0303, 16, 0, 0x037f_0000, 0, 0, u32::MAX];
    let words = header.into_iter().chain(level_index).chain(format).flat_map(u32::to_le_bytes);
    b"\xabKTX 20\xbb\r\n\x1a\n".iter().copied().chain(words).chain(level).collect()
}

/// The same cases on every run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for others.
pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(9);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// One change to a file's bytes.
#[derive(Clone, Debug)]
pub enum Damage {
    Overwrite(Index, Vec<u8>),
    Insert(Index, &'static str),
    Remove(Index, usize),
    Truncate(Index),
}

/// A few changes. `words` are what may be inserted.
pub fn damage(words: &'static [&'static str]) -> impl Strategy<Value = Vec<Damage>> {
    let byte = prop_oneof![any::<u8>(), Just(0), Just(1), Just(0x7f), Just(0xff)];
    let overwrite =
        (any::<Index>(), vec(byte, 1..5)).prop_map(|(at, new)| Damage::Overwrite(at, new));
    let insert =
        any::<(Index, Index)>().prop_map(|(at, word)| Damage::Insert(at, word.get::<&str>(words)));
    let remove = (any::<Index>(), 1..12_usize).prop_map(|(at, length)| Damage::Remove(at, length));
    let truncate = any::<Index>().prop_map(Damage::Truncate);
    // Shifting binary data spoils all that follows, which tests little.
    let shifts = if words.is_empty() { 0 } else { 4 };
    let change = prop_oneof![6 => overwrite, 3 * shifts => insert, shifts => remove, 1 => truncate];
    vec(change, 1..4)
}

pub fn damaged(bytes: &[u8], changes: &[Damage]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for change in changes {
        let (at, removed, added) = match change {
            Damage::Overwrite(at, new) => (at, new.len(), new.as_slice()),
            Damage::Insert(at, word) => (at, 0, word.as_bytes()),
            Damage::Remove(at, length) => (at, *length, &[][..]),
            Damage::Truncate(at) => (at, bytes.len(), &[][..]),
        };
        let start = at.index(bytes.len() + 1);
        bytes.splice(start..bytes.len().min(start + removed), added.iter().copied());
    }
    bytes
}
