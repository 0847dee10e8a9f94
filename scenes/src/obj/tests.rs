//! OBJ and MTL files, whole and damaged.

use std::{f64::consts::TAU, fmt::Write};

use approx::assert_abs_diff_eq;
use glam::{DQuat, Vec2, Vec3, Vec4, dvec3, vec2};
use image::{ImageFormat, RgbaImage};
use proptest::{collection::vec, prelude::*};
use vsm_compute::geometry::Wrap;

use crate::{
    Scene, Surface,
    files::testing::{self, area, damage, damaged, encode, halves, seeded, triangles},
};

const SQUARE: &str = "\
mtllib a.mtl
v 0 0 0
v 1 0 0
v 1 1 0
v 0 1 0
vt 0 0
vt 1 0
vt 1 1
vt 0 1
vn 0 0 1
usemtl leaf
f 1/1/1 2/2/1 3/3/1 4/4/1
";
const GREEN: &str = "newmtl leaf\nKd 0 1 0\n";

/// With a green PNG that is clear on the right, and a larger TGA that is black on the left.
fn open_with(obj: impl AsRef<[u8]>, mtl: impl AsRef<[u8]>) -> Result<Scene, String> {
    let leaf = encode(&halves([[0, 200, 0, 255], [0, 200, 0, 0]]), ImageFormat::Png);
    let mask =
        RgbaImage::from_fn(16, 4, |x, _| if x < 8 { [0, 0, 0, 255] } else { [255; 4] }.into());
    testing::open(&[
        ("scene.OBJ", obj.as_ref()),
        ("a.mtl", mtl.as_ref()),
        ("my maps/leaf 1.png", &leaf),
        ("mask.tga", &encode(&mask, ImageFormat::Tga)),
    ])
}

fn open(obj: impl AsRef<[u8]>) -> Result<Scene, String> {
    open_with(obj, GREEN)
}

/// The square, with these lines for its material.
fn square_of(lines: &str) -> Surface {
    let mut scene = open_with(SQUARE, format!("newmtl leaf\n{lines}\n")).unwrap();
    assert_eq!(scene.warnings, [""; 0], "{lines}");
    scene.surfaces.remove(0)
}

#[test]
fn every_spelling_gives_the_same_square() {
    let face = |corners| SQUARE.replace("1/1/1 2/2/1 3/3/1 4/4/1", corners).into_bytes();
    let utf16 = format!("\u{feff}{SQUARE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (vertices, faces) = SQUARE.split_at(SQUARE.find("usemtl").unwrap());
    let spellings: [Vec<u8>; _] = [
        SQUARE.replace(' ', "\t").into(),
        SQUARE.replace(' ', "   ").replace('\n', " \r\n\r\n  ").into(),
        SQUARE.replace('\n', "\r").into(),
        SQUARE.replace('\n', " # a remark\n# C:\\models\\\n").into(),
        format!("# mixed line ends\r{SQUARE}\0").into(),
        SQUARE.trim_end().into(),
        SQUARE.replace("v 1 1 0", "v +1. 10E-1 \\\n -.0 1.0").into(),
        SQUARE.replace("vn 0 0 1", "vn -1.#IND nan 0\no a\ng b c\ns off\nl 1 2\np 1").into(),
        format!("\u{feff}{SQUARE}").into(),
        format!("{faces}{vertices}").into(),
        utf16,
        face("-4/-4/-1 -3/-3/-1 -2/-2/-1 -1/-1/-1"),
        face("1 2 3 4"),
        face("1//1 2//1 3//1 4//1"),
        face("1/0/1 2/0/1 \\\n3/3 4/"),
    ];
    let expected = triangles(&open(SQUARE).unwrap());
    assert_eq!(expected.len(), 2);
    for spelling in spellings {
        let (scene, text) = (open(&spelling).unwrap(), String::from_utf8_lossy(&spelling));
        assert_eq!((triangles(&scene), &scene.warnings), (expected.clone(), &vec![]), "{text}");
        assert_eq!(scene.surfaces[0].material.base_color, Vec4::new(0.0, 1.0, 0.0, 1.0), "{text}");
    }
}

#[test]
fn negative_indices_count_back_from_their_own_line() {
    let scene = open("v 0 0 0\nv 1 0 0\nv 0 1 0\nf -3 -2 -1\nv 0 3 0\nf -4 -3 -1\n").unwrap();
    assert_eq!(area(&scene), 0.5 + 1.5);
}

#[test]
fn map_coordinates_keep_their_millimetres() {
    let scene =
        open("v 500000.001 0 5400000.002\nv 500009 0 5400000\nv 500000 1 5400009\nf 1 2 3\n");
    let corner = triangles(&scene.unwrap())[0][0];
    assert_abs_diff_eq!(corner, dvec3(500_000.001, 0.0, 5_400_000.002), epsilon = 1e-6);
}

#[test]
fn vertex_colours_may_be_bytes_and_may_be_missing() {
    let scene = open("v 0 0 0\nv 1 0 0 255 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    assert_eq!(scene.surfaces[0].vertices.colors, [Vec4::ONE, Vec3::X.extend(1.0), Vec4::ONE]);
}

#[test]
fn damage_is_named_with_its_line() {
    for (from, to, cause) in [
        ("4/4/1", "5/4/1", "line 12: index 5 is out of range for 4 vertices"),
        ("4/4/1", "0/4/1", "line 12: index 0 is out of range for 4 vertices"),
        ("4/4/1", "4/-5/1", "line 12: index -5 is out of range for 4 texture coordinates"),
        ("4/4/1", "4/4/2", "line 12: index 2 is out of range for 1 normals"),
        ("4/4/1", "4294967297", "line 12: index 4294967297 is out of range"),
        ("4/4/1", "4/4/1/1", "line 12: `4/4/1/1` is not a face's corner"),
        ("4/4/1\n", "4/4", "line 12: the file is truncated"),
        (" 3/3/1 4/4/1\n", "", "line 12: the file is truncated"),
        ("v 1 1 0", "v 1 1", "line 4: a vertex has 2 of its 3 coordinates"),
        ("v 1 1 0", "v 1,5 1 0", "line 4: `1,5` is not a number"),
        ("v 1 1 0", "v 1 nan 0", "line 4: a vertex position is not finite"),
        ("v 1 1 0", "v 1 1 -1.#IND", "line 4: a vertex position is not finite"),
        ("v 1 1 0", "v 1 1e39 0", "line 4: a vertex position is not finite"),
        ("v 1 1 0", "v1 1 0", "line 4: `v1` is not a keyword"),
        ("v 1 1 0", "\0\0\0", "it is not a text file"),
        ("f 1/", "l 1/", "it has no faces"),
        (SQUARE, "", "the file is empty"),
        (SQUARE, "version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        ("4/4/1", &"1 ".repeat(270_000), "270003 corners in one face are over the limit"),
    ] {
        let error = open(SQUARE.replace(from, to)).unwrap_err();
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn what_is_left_out_gets_one_warning() {
    let twice = "newmtl leaf\nmap_Kd gone.png\nmap_d gone.png\n";
    for (obj, mtl, cause) in [
        (SQUARE.replace("a.mtl", "gone.mtl\nmtllib gone.mtl"), GREEN, "gone.mtl: no such file"),
        (SQUARE.replace("leaf", "bark"), GREEN, "material `bark` is not defined"),
        (SQUARE.replace("vn 0 0 1", ""), GREEN, "out of range for 0 normals"),
        (format!("{SQUARE}f 1 2\nf 2 3\n"), GREEN, "line 13: faces of fewer than 3 corners"),
        (format!("{SQUARE}surf 0 1 0 1 1 2 3 4\n"), GREEN, "free-form surfaces are left out"),
        (format!("{SQUARE}vn 0.1 0"), GREEN, "line 13: the file seems to be truncated"),
        (SQUARE.into(), twice, "gone.png: no such file"),
        (SQUARE.into(), "newmtl leaf\nmap_d a.mtl\n", "an image is left out: a.mtl"),
        (SQUARE.into(), "newmtl leaf\nd 0,2\n", "a.mtl: line 2: `0,2` is not a number"),
    ] {
        let scene = open_with(obj, mtl).unwrap();
        assert!(matches!(&*scene.warnings, [one] if one.contains(cause)), "{:?}", scene.warnings);
        assert!(area(&scene) == 1.0 && scene.surfaces[0].mesh.cutout.is_none(), "{cause}");
    }
}

#[test]
fn names_may_hold_spaces_and_any_bytes() {
    let obj = b"mtllib sub\\my first.MTL \"the second.mtl\"\nv 0 0 0\nv 1 0 0\nv 0 1 0\n\
        usemtl gr\xfcn #1\nf 1 2 3\nusemtl gr\xe4n #1\nf 1 2 3\nusemtl gr\xfcn #1\nf 3 2 1\n";
    let scene = testing::open(&[
        ("a b.obj", obj),
        ("sub/my first.mtl", b"newmtl gr\xfcn #1\nmap_Kd bl\xe4tter.png\n"),
        ("sub/blätter.png", &encode(&halves([[255; 4]; 2]), ImageFormat::Png)),
        ("the second.mtl", "newmtl grän #1\nKd 0.25".as_bytes()),
    ]);
    let scene = scene.unwrap();
    assert_eq!(scene.warnings, [""; 0]);
    let [first, second] = &*scene.surfaces else { panic!("one surface for each material") };
    assert!(first.mesh.triangles.len() == 2 && first.material.texture.is_some());
    assert_eq!(second.material.base_color, Vec3::splat(0.25).extend(1.0));
}

#[test]
fn opacity_below_one_half_lets_the_light_through() {
    for (lines, is_clear) in [
        ("d 0.4", true),
        ("d 0.6", false),
        ("d -halo 0.1", true),
        ("Tr 0.9", true),
        ("Tr 0.1", false),
        ("d 1\nTr 1", false),
        ("Tr 1.000000", false),
        ("d 0\nTr 1", true),
        ("map_Kd my maps/leaf 1.png", false),
    ] {
        assert_eq!(square_of(lines).mesh.cutout.is_some(), is_clear, "{lines}");
    }
}

#[test]
fn a_scene_lists_the_maps_that_it_does_not_read() {
    let mtl = "newmtl leaf\nbump -bm 2 MASK.tga\nnewmtl unused\nmap_Ks my maps/leaf 1.png\n\
        map_Ka lost.png\n";
    assert_eq!(
        testing::file_names(&open_with(SQUARE, mtl).unwrap()),
        ["a.mtl", "leaf 1.png", "lost.png", "mask.tga", "scene.OBJ"]
    );
}

#[test]
fn an_opacity_map_cuts_out_by_its_alpha_or_else_its_brightness() {
    for (lines, ends) in [
        (r"map_d .\my maps\leaf 1.png", [255, 0]),
        ("map_d -imfchan g my maps/leaf 1.png", [200, 200]),
        ("d 0\nmap_d mask.tga", [0, 255]),
        ("map_Kd my maps/leaf 1.png\nmap_d mask.tga", [0, 255]),
    ] {
        let map = square_of(lines).material.texture.unwrap().image.clone();
        assert_eq!([map[(0, 0)][3], map[(map.width() - 1, 0)][3]], ends, "{lines}");
    }
    let surface = square_of("Kd 0 0 0\nd 0\nmap_Kd my maps/leaf 1.png\nmap_d mask.tga");
    assert_eq!(surface.material.base_color, Vec4::ONE);
    assert_eq!(surface.material.texture.unwrap().image[(15, 0)].0, [0, 200, 0, 255]);
    assert_eq!(surface.mesh.cutout.as_ref().unwrap().map.size, (16, 4).into());
}

#[test]
fn options_place_a_map_whose_first_row_is_at_the_top() {
    let cutout = |lines| square_of(lines).mesh.cutout.clone().unwrap();
    assert_eq!(cutout("map_d mask.tga").uvs, [Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO]);
    let placed = cutout("map_d -mm 0 1 -s 2 3 1 -bm 0.5 -o 0.25 -clamp on mask.tga");
    assert_eq!((placed.uvs[2], placed.map.wrap), (vec2(2.25, -2.0), [Wrap::Clamp; 2]));
}

const WORDS: &[&str] = &[
    "\n",
    "\r",
    " ",
    "\\\n",
    "/",
    "#",
    "-",
    "0",
    "-9",
    "4294967296",
    "1e39",
    "nan",
    "é",
    "\u{feff}",
    "\nf 1 3 2 4 1 2",
    "\nv 1 2 3 4 5 6",
    "\nusemtl ",
    "\nmtllib ",
    ".mtl ",
    "\"",
    "\nnewmtl ",
    " -s ",
    " -o",
    " -imfchan ",
    "\nd ",
    "\nKd ",
];

proptest! {
    #![proptest_config(seeded(500))]

    /// Corners at rising angles around a point never cross, however deep the notches.
    #[test]
    fn a_concave_face_in_any_plane_is_covered_exactly(
        radii in vec(0.1..1.0, 4..120),
        turn in [-3.0..3.0, -3.0..3.0, -3.0..3.0],
    ) {
        let (count, turn) = (radii.len(), DQuat::from_scaled_axis(turn.into()));
        let step = TAU / count as f64;
        let mut obj = String::new();
        for (corner, &radius) in radii.iter().enumerate() {
            let around = DQuat::from_rotation_z(step * corner as f64);
            let point = turn * around * dvec3(radius, 0.0, 0.0);
            writeln!(obj, "v {} {} {}", point.x, point.y, point.z).unwrap();
        }
        obj.push('f');
        obj.extend((1..=count).map(|corner| format!(" {corner}")));
        let wedge = |corner: usize| 0.5 * step.sin() * radii[corner] * radii[(corner + 1) % count];
        let scene = open(obj).unwrap();
        prop_assert_eq!(scene.triangle_count(), count as u64 - 2);
        assert_abs_diff_eq!(area(&scene), (0..count).map(wedge).sum::<f64>(), epsilon = 1e-5);
    }

    #[test]
    fn a_face_that_crosses_itself_keeps_its_count(corners in vec(1..=27, 3..40)) {
        let grid = (0..27).map(|at| format!("v {} {} {}\n", at % 3, at / 3 % 3, at / 9));
        let face = corners.iter().map(|corner| format!(" {corner}"));
        let scene = open(grid.chain(["f".into()]).chain(face).collect::<String>()).unwrap();
        prop_assert_eq!(scene.triangle_count(), corners.len() as u64 - 2);
    }

    #[test]
    fn a_damaged_file_is_sound_or_refused(changes in damage(WORDS)) {
        if let Ok(scene) = open(damaged(SQUARE.as_bytes(), &changes)) {
            prop_assert!(scene.triangle_count() > 0);
        }
    }

    #[test]
    fn a_damaged_library_never_costs_the_geometry(changes in damage(WORDS)) {
        let mtl = "newmtl leaf\nKd 1 0.5 0\nd 0.9\nTr 0.1\nmap_Kd -s 2 2 1 my maps/leaf 1.png\n\
            map_d -o 0.5 -clamp on -imfchan r mask.tga\n";
        match open_with(SQUARE, damaged(mtl.as_bytes(), &changes)) {
            Ok(scene) => prop_assert_eq!(area(&scene), 1.0),
            Err(error) => prop_assert!(error.contains("a texture coordinate is not finite")),
        }
    }
}
