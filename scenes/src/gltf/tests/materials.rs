//! Textures and cut-outs.

use std::sync::Arc;

use approx::assert_abs_diff_eq;
use glam::{Vec2, vec2};
use image::ImageFormat;
use vsm_compute::geometry::{Cutout, TextureFilter, Wrap};

use super::*;
use crate::files::testing::{encode, halves, ktx2};

const LEAF: [[u8; 4]; 2] = [[0, 200, 0, 255], [0, 200, 0, 0]];
const COLOR: &str = "/materials/0/pbrMetallicRoughness";

/// The square with two sets of texture coordinates, cut out by a PNG in the buffer.
pub(super) fn leaf() -> File {
    let mut file = File::square();
    file.attribute("TEXCOORD_0", &SQUARE.map(|corner| corner.truncate()), F32, "VEC2");
    file.attribute("TEXCOORD_1", &[[51_u8, 255]; 4], U8, "VEC2")["normalized"] = json!(true);
    let view = file.view(&encode(&halves(LEAF), ImageFormat::Png));
    file.json["images"] = json!([{"bufferView": view}]);
    file.json["textures"] = json!([{"source": 0, "sampler": 0}]);
    file.json["samplers"] = json!([{"wrapT": 33648}]);
    file.json["materials"] =
        json!([{"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]);
    file.primitive()["material"] = json!(0);
    file
}

fn cutout(file: &File) -> Option<Cutout> {
    file.scene().surfaces[0].mesh.cutout.clone()
}

#[test]
fn holes_come_from_each_kind_of_image() {
    let mut files = vec![leaf()];
    for (extension, bytes) in [
        ("EXT_texture_webp", encode(&halves(LEAF), ImageFormat::WebP)),
        ("KHR_texture_basisu", ktx2(LEAF, true)),
    ] {
        let file = leaf().with("/images/0", json!({"uri": data_uri(&bytes)}));
        let file = file
            .with("/textures/0", json!({"sampler": 0, "extensions": {extension: {"source": 0}}}));
        files.push(file.with("/extensionsRequired", json!([extension])));
    }
    let older = json!({"KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": {"index": 0}}});
    files.push(leaf().with(COLOR, json!({})).with("/materials/0/extensions", older));
    for file in files {
        let map = cutout(&file).unwrap().map;
        assert_eq!((map.texel(3, 0), map.texel(4, 0)), (255, 0));
        assert_eq!(map.wrap, [Wrap::Repeat, Wrap::Mirror]);
    }
}

#[test]
fn the_sampler_for_magnifying_sets_the_filter() {
    for (sampler, filter) in [
        (json!({"magFilter": 9728, "minFilter": 9987}), TextureFilter::Nearest),
        (json!({"magFilter": 9729, "minFilter": 9728}), TextureFilter::Linear),
        (json!({}), TextureFilter::Linear),
    ] {
        assert_eq!(cutout(&leaf().with("/samplers/0", sampler)).unwrap().map.filter, filter);
    }
}

#[test]
fn the_alpha_mode_sets_the_cutoff() {
    let file = leaf().with("/materials/0/alphaCutoff", json!(0.25));
    for (mode, cutoff) in [("OPAQUE", None), ("MASK", Some(0.25)), ("BLEND", Some(0.5))] {
        let cutout = cutout(&file.with("/materials/0/alphaMode", json!(mode)));
        assert_eq!(cutout.map(|cutout| cutout.cutoff), cutoff);
    }
}

#[test]
fn the_factor_and_the_vertices_cut_out_with_no_texture() {
    let mut file = leaf().with(COLOR, json!({"baseColorFactor": [1, 1, 1, 0.5]}));
    assert!(cutout(&file).is_none());
    let colors = [0, 255, 255, 51].map(|alpha: u8| [9, 9, 9, alpha]);
    file.attribute("COLOR_0", &colors, U8, "VEC4")["normalized"] = json!(true);
    assert_eq!(cutout(&file).unwrap().factors, [0.0, 0.5, 0.5, 0.1]);
}

#[test]
fn a_transform_places_the_chosen_set_of_coordinates() {
    let uvs =
        |texture| cutout(&leaf().with(&format!("{COLOR}/baseColorTexture"), texture)).unwrap().uvs;
    let transformed = |transform: Value| {
        uvs(json!({"index": 0, "extensions": {"KHR_texture_transform": transform}}))
    };
    assert_eq!(uvs(json!({"index": 0, "texCoord": 1})), [vec2(0.2, 1.0); 4]);
    assert_eq!(transformed(json!({"texCoord": 1, "scale": [1, 2]})), [vec2(0.2, 2.0); 4]);
    // A quarter turn about the lower left corner stays within the image.
    let turned = transformed(
        json!({"offset": [0, 1], "rotation": std::f32::consts::FRAC_PI_2, "scale": [0.5, 0.25]}),
    );
    assert_abs_diff_eq!(
        turned[..],
        [Vec2::Y, vec2(0.0, 0.5), vec2(0.25, 1.0), vec2(0.25, 0.5)][..],
        epsilon = 1e-6
    );
}

/// The leaf, and a second primitive with its own material, texture and image entries.
fn two_leaves(image: Value) -> File {
    let mut file = leaf().with("/images", json!([image, image]));
    file.push("textures", json!({"source": 1, "sampler": 0}));
    file.push("materials", json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 1}}}));
    let mut second = file.primitive().clone();
    second["material"] = json!(1);
    file.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(second);
    file
}

#[test]
fn equal_textures_are_one() {
    let scene = two_leaves(leaf().json["images"][0].clone()).scene();
    let [first, second] = [0, 1].map(|at| scene.surfaces[at].material.texture.as_ref().unwrap());
    assert!(Arc::ptr_eq(first, second));
}

#[test]
fn an_image_that_cannot_be_read_is_one_warning() {
    let dds = json!({"extensions": {"MSFT_texture_dds": {"source": 0}}});
    for (file, cause) in [
        (two_leaves(json!({"uri": "gone.png"})), "gone.png: no such file"),
        (two_leaves(json!({"uri": "https://host.invalid/a.png"})), "only local files are read"),
        (two_leaves(json!({"uri": "%2F%2Fhost.invalid/a.png"})), "only local files are read"),
        (two_leaves(json!({"bufferView": 1})), "an image is left out: image 0"),
        (leaf().with("/textures/0", dds), "texture 0 is left out"),
    ] {
        let scene = file.open().unwrap();
        assert!(matches!(&*scene.warnings, [one] if one.contains(cause)), "{:?}", scene.warnings);
        assert!(scene.surfaces[0].mesh.cutout.is_none());
    }
}

#[test]
fn what_only_affects_shading_never_stops_a_load() {
    let required = json!([
        "KHR_materials_sheen",
        "ADOBE_materials_thin_transparency",
        "EXT_lights_ies",
        "EXT_texture_avif",
        "KHR_techniques_webgl",
        "EXT_structural_metadata",
        "EXT_mesh_features",
        "AGI_stk_metadata",
        "KHR_physics_rigid_bodies"
    ]);
    let file =
        leaf().with("/extensionsRequired", required).with("/extensionsUsed", json!(["ACME_warp"]));
    let file = file
        .with("/materials/0/normalTexture", json!({"index": 99}))
        .with("/materials/0/emissiveFactor", json!("none"));
    assert!(cutout(&file).is_some());
}

#[test]
fn a_scene_lists_the_files_that_it_does_not_read() {
    let mut file = leaf().with("/buffers/0/uri", json!("a.bin"));
    file.push("images", json!({"uri": "normal%20map.PNG"}));
    file.push("images", json!({"uri": data_uri(b"embedded")}));
    file.json["extensions"] = json!({"EXT_lights_ies": {"lights": [{"uri": "bulb.ies"}]}});
    let json = file.json.to_string();
    let files = [("a.gltf", json.as_bytes()), ("a.bin", &file.binary), ("normal map.png", b"")];
    assert_eq!(
        testing::file_names(&testing::open(&files).unwrap()),
        ["a.bin", "a.gltf", "bulb.ies", "normal map.png"]
    );
}
