use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3Swizzles, vec2, vec3};

use super::*;
use crate::geometry::sorted;

/// Adds a grid of quads. `point` takes coordinates from 0 to 1.
fn add_sheet(mesh: &mut Mesh, [columns, rows]: [u32; 2], point: impl Fn(Vec2) -> Vec3) {
    let first = mesh.positions.len() as u32;
    for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
        mesh.positions.push(point(vec2(column as f32 / columns as f32, row as f32 / rows as f32)));
        let (here, below) = (first + row * (columns + 1) + column, columns + 1);
        if row < rows && column < columns {
            mesh.triangles.extend([
                [here, here + 1, here + below],
                [here + 1, here + below + 1, here + below],
            ]);
        }
    }
}

fn add_hills(mesh: &mut Mesh, quads: u32) {
    add_sheet(mesh, [quads; 2], |uv| vec3(uv.x, hill(uv), uv.y));
}

fn hill(at: Vec2) -> f32 {
    0.05 * (9.0 * at.x).sin() * (7.0 * at.y).cos()
}

/// Each level's error and triangles.
fn levels(mesh: Mesh) -> Vec<(f32, Vec<[Vec3; 3]>)> {
    let prepared = PreparedMesh::new(mesh).unwrap();
    let clustered = &prepared.clustered;
    let points = |triangle| clustered.corners(triangle).map(|vertex| prepared.position(vertex));
    let level = |index: usize| {
        (clustered.details[index].error, clustered.triangles_of(index).map(points).collect())
    };
    (0..clustered.details.len()).map(level).collect()
}

/// The height of the highest triangle over each of 48² points of the unit square.
fn seen_from_above(triangles: &[[Vec3; 3]]) -> Vec<(Vec2, Option<f32>)> {
    let height = |at: Vec2, corners: &[Vec3; 3]| {
        let [a, b, c] = corners.map(|corner| corner.xz() - at);
        let areas = vec3(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
        let weights = areas / areas.element_sum();
        weights
            .cmpge(Vec3::splat(-1e-5))
            .all()
            .then(|| weights.dot(corners.map(|corner| corner.y).into()))
    };
    let look = |index: u32| {
        let at =
            vec2((index as f32 + 0.5) / 2304.0, (index as f32 * 0.618_034).fract()) * 0.8 + 0.1;
        (at, triangles.iter().filter_map(|corners| height(at, corners)).reduce(f32::max))
    };
    (0..2304).map(look).collect()
}

fn covered_share(triangles: &[[Vec3; 3]], above: f32) -> f32 {
    let seen = seen_from_above(triangles);
    seen.iter().filter(|(_, height)| height.is_some_and(|height| height > above)).count() as f32
        / seen.len() as f32
}

#[test]
fn the_finest_level_holds_every_triangle_once() {
    let mut mesh = Mesh::default();
    add_hills(&mut mesh, 140);
    let clustered = PreparedMesh::new(mesh.clone()).unwrap().clustered;
    let mut found: Vec<_> =
        clustered.triangles_of(0).map(|t| sorted(clustered.corners(t))).collect();
    let mut given: Vec<_> = mesh.triangles.into_iter().map(sorted).collect();
    found.sort_unstable();
    given.sort_unstable();
    assert_eq!(found, given);
    let in_chunks = clustered.chunks.iter().map(|chunk| chunk.cluster_count as usize);
    assert_eq!(in_chunks.sum::<usize>(), clustered.clusters.len());
}

#[test]
fn a_surface_stays_closed_and_within_each_levels_error() {
    let mut mesh = Mesh::default();
    add_hills(&mut mesh, 140);
    let levels = levels(mesh);
    assert!(levels.iter().any(|(error, triangles)| *error < 0.01 && triangles.len() < 2000));
    for (error, triangles) in levels[1..].iter().filter(|(error, _)| *error < 0.1) {
        for (at, height) in seen_from_above(triangles) {
            // Heights differ by up to the secant of the slope more than distances do.
            assert!((height.unwrap() - hill(at)).abs() < 1.15 * error + 1e-4, "{error} at {at}");
        }
    }
}

#[test]
fn rigging_keeps_its_shade_at_every_level() {
    let mut mesh = Mesh::default();
    add_hills(&mut mesh, 40);
    for rope in 0..40 {
        add_sheet(&mut mesh, [8, 12], |uv| {
            let around = 0.002 * Vec2::from_angle(TAU * uv.x.fract());
            vec3(rope as f32 / 40.0 + 0.1 * uv.y + around.x, 0.6 + around.y, uv.y)
        });
    }
    let levels = levels(mesh);
    assert!(levels.len() > 2);
    for (error, triangles) in levels.iter().filter(|(error, _)| *error < 0.2) {
        let share = covered_share(triangles, 0.3);
        // A flat patch blocks as much as the ropes do over all directions: π/2 as much from above.
        assert!((0.09..0.28).contains(&share), "{share} of 0.16 at an error of {error}");
    }
}

#[test]
fn a_roof_of_loose_tiles_stays_closed_and_leaves_keep_their_density() {
    let (mut roof, mut crown) = (Mesh::default(), Mesh::default());
    for index in 0..6400 {
        let at = vec2((index % 80) as f32, (index / 80) as f32) / 80.0;
        add_sheet(&mut roof, [1, 1], |uv| {
            let point = at + uv / 76.0;
            vec3(point.x, 0.4 * point.x - 0.001 * uv.x, point.y)
        });
        let scatter =
            (index as f64 * glam::dvec3(0.819_172_5, 0.671_043_6, 0.549_700_5)).fract().as_vec3();
        let turn = Quat::from_scaled_axis(TAU * (977.0 * scatter).fract());
        add_sheet(&mut crown, [1, 1], |uv| scatter + turn * (0.012 * uv).extend(0.0));
    }
    let (roof, crown) = (levels(roof), levels(crown));
    assert!(roof.len() > 2 && crown.len() > 2);
    for (error, triangles) in roof {
        assert_eq!(covered_share(&triangles, -1.0), 1.0, "at an error of {error}");
    }
    let full = covered_share(&crown[0].1, -1.0);
    for (error, triangles) in crown {
        let share = covered_share(&triangles, -1.0);
        assert!((share - full).abs() < 0.12, "{share} of {full} at an error of {error}");
    }
}

#[test]
fn a_meshs_unit_changes_no_level() {
    let mut mesh = Mesh::default();
    add_hills(&mut mesh, 40);
    let usual = levels(mesh.clone());
    assert!(usual.len() > 2);
    for scale in [-80.0, -40.0, 40.0, 80.0].map(f32::exp2) {
        let positions = mesh.positions.iter().map(|position| position * scale).collect();
        let unscaled = |(error, triangles): (f32, Vec<[Vec3; 3]>)| {
            let triangles = triangles.iter().map(|corners| corners.map(|corner| corner / scale));
            (error / scale, triangles.collect::<Vec<_>>())
        };
        let scaled = levels(Mesh { positions, ..mesh.clone() });
        assert!(scaled.into_iter().map(unscaled).eq(usual.iter().cloned()), "{scale:e}");
    }
}

#[test]
fn a_large_fan_stays_closed_and_copies_of_a_triangle_count_once() {
    let rim = (0..3000).map(|corner| 0.5 + 0.6 * Vec2::from_angle(TAU * corner as f32 / 3000.0));
    let positions = rim.map(|point| vec3(point.x, 0.0, point.y)).collect();
    let spokes: Vec<_> = (1..2999).map(|corner| [0, corner, corner + 1]).collect();
    let levels = levels(Mesh { positions, triangles: spokes.repeat(3), ..Default::default() });
    assert_eq!(levels[0].1.len(), spokes.len());
    for (error, triangles) in levels.iter().filter(|(error, _)| *error < 0.1) {
        assert_eq!(covered_share(triangles, -1.0), 1.0, "at an error of {error}");
    }
}
