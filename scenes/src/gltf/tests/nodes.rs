//! Scenes, instances, cameras, lights and what animation drives.

use approx::assert_abs_diff_eq;
use glam::{DVec3, Vec3, dvec3};

use super::*;
use crate::{Playback, Projection, files::testing::triangles};

/// The square with a lamp and a camera, moved and morphed by an animation.
pub(super) fn animated() -> File {
    let mut file = File::square();
    let times = file.accessor(&[0.0_f32, 1.0], F32, "SCALAR");
    let moves = file.accessor(&[Vec3::ZERO, Vec3::Z], F32, "VEC3");
    file.primitive()["targets"] = json!([{"POSITION": 0}, {}]);
    let weights = file.accessor(&[0.0_f32, 0.0, 1.0, 0.0], F32, "SCALAR");
    file.json["animations"] = json!([{
        "samplers": [{"input": times, "output": moves}, {"input": times, "output": weights}],
        "channels": [
            {"sampler": 0, "target": {"node": 1, "path": "translation"}},
            {"sampler": 1, "target": {"node": 0, "path": "weights"}},
        ],
    }]);
    file.json["cameras"] = json!([{"type": "orthographic"}, {"perspective": {"yfov": 0.7}}]);
    file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "spot"}]}});
    file.json["nodes"] = json!([
        {"mesh": 0, "camera": 1, "extensions": {"KHR_lights_punctual": {"light": 0}}},
        {"children": [0], "camera": 0, "scale": [1, 2, 1]},
    ]);
    file
}

fn pointer(to: &str) -> Value {
    json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": to}}})
}

/// The same scene, with nothing animated but one number, from 0 s to 1 s.
fn pointing(to: &str, keys: [f32; 2]) -> File {
    let mut file = animated();
    let output = file.accessor(&keys, F32, "SCALAR");
    file.with("/animations/0/samplers/0/output", json!(output))
        .with("/animations/0/channels", json!([{"sampler": 0, "target": pointer(to)}]))
}

fn at(scene: &Scene, time: f64) -> Playback {
    let mut playback = Playback::new(scene, scene.animations.first());
    playback.seek(time);
    playback
}

const LIGHT: &str = "/extensions/KHR_lights_punctual/lights/0";

#[test]
fn a_pointer_drives_one_weight_and_leaves_the_others() {
    for (target, weights) in [("1", [0.25, 0.5]), ("2", [0.25, 0.0]), ("99999999999", [0.25, 0.0])]
    {
        let file = pointing(&format!("/nodes/0/weights/{target}"), [0.0, 1.0]);
        let scene = file.with("/meshes/0/weights", json!([0.25])).scene();
        assert_eq!(at(&scene, 0.5).pose(&scene, 0).morph_weights, weights);
    }
}

#[test]
fn a_pointer_shows_what_is_hidden_at_rest_and_all_below_it() {
    let visible = "/nodes/1/extensions/KHR_node_visibility/visible";
    let scene = pointing(visible, [0.0, 1.0]).with(visible, json!(false)).scene();
    let shown = |playback: Playback| {
        (!playback.bounds(&scene).is_empty(), playback.shining_lights().count())
    };
    let states = [Playback::new(&scene, None), at(&scene, 0.9), at(&scene, 1.0)].map(shown);
    assert_eq!(states, [(false, 0), (false, 0), (true, 1)]);
}

#[test]
fn pointers_drive_lights_and_the_camera() {
    let scene = pointing(&format!("{LIGHT}/intensity"), [8.0, 0.0]).scene();
    let intensity = |time| at(&scene, time).shining_lights().next().map(|light| light.intensity);
    assert_eq!([0.5, 1.0].map(intensity), [Some(4.0), None]);
    pointing(&format!("{LIGHT}/range"), [8.0, -1.0])
        .assert_refused("a key of its range is negative");

    let scene = pointing("/cameras/1/perspective/yfov", [0.5, 1.5]).scene();
    assert_eq!(at(&scene, 0.5).viewpoint().unwrap().projection, Projection::Perspective(1.0));
}

#[test]
fn a_negative_value_of_a_light_is_refused_by_name() {
    let file = animated().with(&format!("{LIGHT}/name"), json!("Bulb"));
    for (key, value, name) in [
        ("intensity", json!(-1), "intensity"),
        ("color", json!([1, -1, 1]), "color"),
        ("range", json!(-1), "range"),
        ("spot", json!({"innerConeAngle": -1}), "cone"),
    ] {
        file.with(&format!("{LIGHT}/{key}"), value)
            .assert_refused(&format!("light 0 \"Bulb\": a light's {name} "));
    }
}

#[test]
fn an_orthographic_camera_counts_if_there_is_no_perspective_one() {
    let file = animated().with("/cameras/0/orthographic", json!({"ymag": -2, "znear": 0.5}));
    let lens = |file: &File| file.scene().viewpoint.map(|camera| (camera.projection, camera.near));
    assert_eq!(lens(&file), Some((Projection::Perspective(0.7), None)));
    let alone = file.with("/nodes/0/camera", Value::Null);
    assert_eq!(lens(&alone), Some((Projection::Orthographic(4.0), Some(0.5))));
}

#[test]
fn only_the_default_scene_is_shown() {
    let file = File::square()
        .with("/nodes", json!([{"mesh": 0}, {"mesh": 0, "children": [2]}, {"mesh": 0}]));
    assert_eq!(file.scene().objects.len(), 3);
    let file = file.with("/scenes", json!([{"nodes": [0]}, {"nodes": [1]}, {}]));
    let counts = [Value::Null, json!(1), json!(2)]
        .map(|scene| file.with("/scene", scene).scene().objects.len());
    assert_eq!(counts, [1, 2, 0]);
}

#[test]
fn a_hidden_node_hides_meshes_and_lights_below_it_but_not_cameras() {
    let summary = |file: File| {
        let scene = file.scene();
        (scene.objects.len(), scene.lights.len(), scene.viewpoint.map(|camera| camera.projection))
    };
    assert_eq!(summary(animated()), (1, 1, Some(Projection::Perspective(0.7))));
    let hidden = animated().with("/nodes/1/extensions/KHR_node_visibility/visible", json!(false));
    assert_eq!(summary(hidden), (0, 0, Some(Projection::Perspective(0.7))));
}

#[test]
fn a_camera_or_light_that_makes_no_sense_is_a_warning() {
    let file = animated().with("/cameras/1/perspective/yfov", json!(45));
    let scene = file
        .with("/extensions/KHR_lights_punctual/lights/0/type", json!("ambient"))
        .open()
        .unwrap();
    assert!(scene.viewpoint.is_none() && scene.lights.is_empty());
    assert_eq!(scene.warnings.len(), 2);
}

#[test]
fn a_channel_finds_its_node_by_pointer_and_replaces_a_part_of_a_matrix() {
    let target = "/animations/0/channels/0/target";
    let matrix = json!([1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 1, 0, 9, 9, 9, 1]);
    for (file, z) in [
        (animated(), 1.0),
        (animated().with(target, pointer("/nodes/1/translation")), 1.0),
        (animated().with(target, pointer("/materials/0/emissiveFactor")), 0.0),
        (animated().with("/nodes/1/matrix", matrix), 1.0),
    ] {
        let scene = file.scene();
        let mut playback = Playback::new(&scene, scene.animations.first());
        playback.seek(1.0);
        assert_eq!(playback.bounds(&scene).max, dvec3(2.0, 4.0, z));
    }
}

#[test]
fn an_instance_is_scaled_then_turned_then_moved() {
    let mut file = File::square();
    let attributes = json!({
        "TRANSLATION": file.accessor(&[Vec3::ZERO, Vec3::Z], F32, "VEC3"),
        "ROTATION": file.accessor(&[[0.0_f32, 0.0, 1.0, 1.0]; 2], F32, "VEC4"),
        "SCALE": file.accessor(&[[3.0_f32, 1.0, 1.0]; 2], F32, "VEC3"),
    });
    let file = file.with("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes", attributes);
    assert_abs_diff_eq!(triangles(&file.scene())[2][1], 3.0 * DVec3::Y + DVec3::Z, epsilon = 1e-9);
    file.with("/accessors/4/count", json!(1)).assert_refused("has 1 values for 2 instances");
}

#[test]
fn a_million_instances_share_one_surface() {
    let mut file = File::square();
    let places = file.accessor(&vec![Vec3::ONE; 1_000_000], F32, "VEC3");
    let scene = file
        .with("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/TRANSLATION", json!(places))
        .scene();
    assert_eq!((scene.surfaces.len(), scene.triangle_count()), (1, 2_000_000));
}

#[test]
fn a_chain_of_nodes_may_be_as_deep_as_the_limit() {
    let chain = |depth: usize| {
        let links = (1..depth).map(|next| json!({"children": [next]}));
        File::square().with("/nodes", links.chain([json!({"mesh": 0})]).collect())
    };
    assert_eq!(chain(65_536).scene().triangle_count(), 2);
    chain(65_537).assert_refused("65537 levels of nodes are over the limit of 65536");
}
