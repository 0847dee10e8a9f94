//! Baked maps on disk: a PNG with four bytes for each texel, and a header of JSON in a text chunk.

use std::{fs, io::Cursor, path::Path};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use vsm::baselines::BakedMap;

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
    map: BakedMap,
}

/// Bakes the session's scene under its sun, and returns the file's content.
pub fn bake(session: &mut Session) -> Result<Vec<u8>> {
    let mut maps = Method::from(Source::Baked).cascades(&session.gpu, &session.setup)?;
    session.draw(session.setup.shot()?, &mut maps)?;
    let (map, setup) = (maps.read_baked()?.context("there is no sun to bake for")?, &session.setup);
    let bounds = setup.bounds.or_unit();
    let header = Header {
        version: VERSION,
        triangles: setup.scene.triangle_count(),
        bounds: [bounds.min.into(), bounds.max.into()],
        map,
    };

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, WIDTH, header.map.texels.len() as u32 / WIDTH);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder.add_text_chunk(KEYWORD.into(), serde_json::to_string(&header)?)?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(bytemuck::cast_slice(&header.map.texels))?;
    writer.finish()?;
    Ok(bytes)
}

/// Reads a map, which must be of the setup's scene and sun.
pub fn load(path: &Path, setup: &Setup) -> Result<BakedMap> {
    let read = || -> Result<BakedMap> {
        let mut reader = png::Decoder::new(Cursor::new(fs::read(path)?)).read_info()?;
        let text =
            reader.info().uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == KEYWORD);
        let Header { version, triangles, bounds, mut map } =
            serde_json::from_str(&text.context("it is not a baked map")?.text)?;
        ensure!(version == VERSION, "its format, {version}, is newer than this program");
        let here = setup.bounds.or_unit();
        let is_near = |corner: glam::DVec3, saved: [f64; 3]| {
            corner.abs_diff_eq(saved.into(), 1e-6 * here.diagonal())
        };
        ensure!(
            triangles == setup.scene.triangle_count()
                && is_near(here.min, bounds[0])
                && is_near(here.max, bounds[1]),
            "it was baked from another scene or pose"
        );
        ensure!(
            setup.shot()?.sun.is_some_and(|sun| map.is_for(sun.direction())),
            "it was baked for another sun, toward {:?}",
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
    read().with_context(|| path.display().to_string())
}
