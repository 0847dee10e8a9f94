//! Baked maps on disk: a PNG with four bytes for each texel, and a header of JSON in a text chunk.

use std::{fs, hash::Hasher, io::Cursor, path::Path, sync::Arc};

use anyhow::{Context, Result, ensure};
use bytemuck::cast_slice;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;
use vsm::baselines::BakedMap;
use vsm_compute::geometry::{AlphaMap, Mesh, Pose};

use crate::{
    Session, Setup,
    methods::{Method, Source},
};

const KEYWORD: &str = "vsm baked map";
const VERSION: u32 = 1;
/// The pages lie one below the other.
const WIDTH: u32 = 128;
/// Those of a map of 16384² texels.
const MAX_BYTES: usize = 4 << 28;

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    /// What tells its scene from others.
    triangles: u64,
    bounds: [[f64; 3]; 2],
    /// See [`fingerprint`]. The maps of version 0.1.0 have none.
    fingerprint: Option<u64>,
    map: BakedMap,
}

/// A hash of all that shapes the shadows: each visible caster's triangles, holes, pose and place. Colours,
/// names and the order of the objects do not count.
fn fingerprint(Setup { scene, playback, .. }: &Setup) -> u64 {
    let mut alpha_maps = HashMap::new();
    let mut of_surface = |mesh: &Mesh, pose: Pose| {
        let mut hasher = XxHash3_64::new();
        mesh.posed(&pose).for_each(|vertex| hasher.write(cast_slice(&vertex.to_array())));
        hasher.write(cast_slice(&mesh.triangles));
        if let Some(cutout) = &mesh.cutout {
            let map = alpha_maps.entry(Arc::as_ptr(&cutout.map));
            hasher.write_u64(*map.or_insert_with(|| hash_of_alpha(&cutout.map)));
            for floats in [cast_slice(&cutout.uvs), &cutout.factors[..], &[cutout.cutoff]] {
                hasher.write(cast_slice(floats));
            }
        }
        hasher.finish()
    };
    let surfaces: Vec<_> = (0..scene.surfaces.len())
        .map(|index| of_surface(&scene.surfaces[index].mesh, playback.pose(scene, index)))
        .collect();
    let of_object = |index: usize| {
        let transform = playback.world_from_object(scene, index).to_cols_array();
        XxHash3_64::oneshot_with_seed(
            surfaces[scene.objects[index].surface],
            cast_slice(&transform),
        )
    };
    (0..scene.objects.len())
        .filter(|&index| playback.is_visible(scene.objects[index].node))
        .map(of_object)
        .fold(0, u64::wrapping_add)
}

fn hash_of_alpha(AlphaMap { size, texels, wrap, filter }: &AlphaMap) -> u64 {
    let layout = [size.x, wrap[0] as u32, wrap[1] as u32, *filter as u32];
    XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(cast_slice(&layout)), texels)
}

/// Bakes the session's scene under its sun, and returns the file's content.
pub fn bake(session: &mut Session) -> Result<Vec<u8>> {
    let mut anew = session.setup.clone();
    anew.settings.baked.file = None;
    let mut maps = Method::from(Source::Baked).cascades(&session.gpu, &anew)?;
    session.draw(session.setup.shot()?, &mut maps)?;
    let (map, setup) = (maps.read_baked()?.context("there is no sun to bake for")?, &session.setup);
    let bounds = setup.bounds.or_unit();
    let header = Header {
        version: VERSION,
        triangles: setup.scene.triangle_count(),
        bounds: [bounds.min.into(), bounds.max.into()],
        fingerprint: Some(fingerprint(setup)),
        map,
    };

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, WIDTH, header.map.texels.len() as u32 / WIDTH);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder.add_text_chunk(KEYWORD.into(), serde_json::to_string(&header)?)?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(cast_slice(&header.map.texels))?;
    writer.finish()?;
    Ok(bytes)
}

/// Reads a map, which must be of the setup's scene and sun.
pub fn load(path: &Path, setup: &Setup) -> Result<BakedMap> {
    let read = || -> Result<BakedMap> {
        let mut reader = png::Decoder::new(Cursor::new(fs::read(path)?)).read_info()?;
        let text =
            reader.info().uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == KEYWORD);
        let Header { version, triangles, bounds, fingerprint: saved, mut map } =
            serde_json::from_str(&text.context("it is not a baked map")?.text)?;
        ensure!(version == VERSION, "its format, {version}, is newer than this program");
        let here = setup.bounds.or_unit();
        let is_near = |corner: glam::DVec3, saved: [f64; 3]| {
            corner.abs_diff_eq(saved.into(), 1e-6 * here.diagonal())
        };
        let is_alike = || {
            triangles == setup.scene.triangle_count()
                && is_near(here.min, bounds[0])
                && is_near(here.max, bounds[1])
        };
        ensure!(
            saved.map_or_else(is_alike, |saved| saved == fingerprint(setup)),
            "it was baked from another scene or pose: bake it again with --save-baked"
        );
        ensure!(
            setup.shot()?.sun.is_some_and(|sun| map.is_for(sun.direction())),
            "it was baked for another sun, toward {:?}: set that as sun.direction, or bake it again",
            map.to_sun
        );
        let size = reader
            .output_buffer_size()
            .filter(|&size| size <= MAX_BYTES)
            .context("it is larger than any baked map")?;
        map.texels = vec![0; size.div_ceil(4)];
        reader.next_frame(bytemuck::cast_slice_mut(&mut map.texels))?;
        Ok(map)
    };
    read().with_context(|| format!("baked.file {}", path.display()))
}
