//! Random edits, camera moves and cuts, for `VSM_SOAK_FRAMES` frames.

use std::f64::consts::TAU;

use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec3, Vec3, dvec3};
use vsm::{
    Inspect, Instance, InstanceId, Lamp, LocalLight, MeshId, Pose, ShadowMethod, Spot, Sun,
    VirtualShadowMap, VsmSettings,
};
use vsm_analysis::{Mask, Session};
use vsm_render::LitLamp;
use vsm_scenes::Shape;

use crate::lab::{Lab, cube, ground, has_light_and_shadow};

const MESHES: usize = 6;
const INSTANCES: usize = 40;
const LAMPS: usize = 5;

struct Soak {
    lab: Lab,
    dice: Rng,
    meshes: Vec<MeshId>,
    instances: Vec<InstanceId>,
    /// Some frames have no edits, so that movers come to rest.
    quiet_frames: u32,
}

impl Soak {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.dice.f64()
    }

    fn point(&mut self, reach: f64, low: f64, high: f64) -> DVec3 {
        dvec3(self.between(-reach, reach), self.between(low, high), self.between(-reach, reach))
    }

    fn transform(&mut self) -> DAffine3 {
        let (scale, turn) =
            (self.point(1.5, 0.2, 2.0), DQuat::from_rotation_y(self.between(0.0, TAU)));
        DAffine3::from_scale_rotation_translation(scale, turn, self.point(14.0, 0.0, 3.0))
    }

    fn new_mesh(&mut self) -> MeshId {
        let mut shape = if self.dice.bool() {
            cube()
        } else {
            Shape::of(|shape| shape.ball(Vec3::Y, 1.0, self.dice.u32(4..12)))
        };
        shape.rig().morph_targets =
            vec![shape.positions().iter().map(|position| Vec3::X * position.y).collect()];
        self.lab.session.stage.world.add_surface(&shape.into()).unwrap()
    }

    fn edit(&mut self) {
        while self.instances.len() < INSTANCES {
            let instance = Instance::new(self.meshes[self.dice.usize(..MESHES)], self.transform());
            self.instances.push(self.lab.scene().add_instance(instance).unwrap());
        }
        let (slot, kind) = (self.dice.usize(..INSTANCES), self.dice.usize(..MESHES));
        let (id, mesh, transform, nudge) =
            (self.instances[slot], self.meshes[kind], self.transform(), self.point(0.3, -0.1, 0.1));
        match self.dice.u32(..40) {
            0 => {
                self.lab.session.stage.world.remove_surface(mesh).unwrap();
                self.meshes[kind] = self.new_mesh();
            }
            1..5 => self.lab.scene().remove_instance(id).unwrap(),
            5..8 => self.lab.edit(id, |instance| instance.visible ^= true),
            8..11 => self.lab.edit(id, |instance| instance.casts ^= true),
            11..15 => self.lab.edit(id, |instance| instance.mesh = mesh),
            15..20 => self.lab.edit(id, |instance| instance.world_from_mesh = transform),
            20..23 => {
                let pose = Pose {
                    morph_weights: vec![self.between(-2.0, 2.0) as f32],
                    joints: Vec::new(),
                };
                self.lab.scene().set_pose(mesh, pose).unwrap();
            }
            _ => self.lab.edit(id, |instance| instance.world_from_mesh.translation += nudge),
        }
        let scene = &self.lab.session.stage.world.scene;
        self.instances.retain(|&id| scene.instance(id).is_some());
    }

    /// Lights come, move and go, and change places in their list.
    fn edit_lamps(&mut self) {
        let direction = self.point(1.0, -1.0, 0.2);
        let spot = self.dice.bool().then_some(Spot { direction, angle: self.between(0.2, 1.5) });
        let radius = if self.dice.u32(..4) == 0 { 0.2 } else { 0.0 };
        let light = LocalLight {
            position: self.point(14.0, 0.5, 6.0),
            range: self.between(3.0, 14.0),
            radius,
            spot,
            channels: vsm::ALL_CHANNELS,
        };
        let lamp = if self.dice.u32(..12) == 0 {
            Lamp::Sun(Sun::new(-direction, 0.0).unwrap())
        } else {
            Lamp::Local(light)
        };
        let (lit, lamps) = (
            LitLamp { lamp, color: Vec3::ONE, inner_angle: 0.0 },
            &mut self.lab.session.stage.world.lamps,
        );
        let slot = self.dice.usize(..LAMPS);
        match self.dice.u32(..3) {
            _ if slot >= lamps.len() => lamps.insert(0, lit),
            0 => drop(lamps.remove(slot)),
            _ => lamps[slot] = lit,
        }
    }

    fn advance(&mut self) {
        self.quiet_frames =
            if self.dice.u32(..200) == 0 { 70 } else { self.quiet_frames.saturating_sub(1) };
        for _ in 0..if self.quiet_frames == 0 { self.dice.u32(..4) } else { 0 } {
            self.edit();
        }
        let (eye, target, drift, to_sun) = (
            self.point(20.0, 2.0, 15.0),
            self.point(8.0, 0.0, 1.0),
            self.point(0.3, 0.0, 0.0),
            self.point(1.0, 0.3, 1.0),
        );
        match self.dice.u32(..300) {
            0 => drop(self.lab.sun(to_sun)),
            1..12 => drop(self.lab.look(eye, target)),
            _ => {
                let camera = &mut self.lab.shot.camera;
                camera.eye += drift;
                camera.world_from_view =
                    DQuat::from_rotation_y(0.3 * drift.x) * camera.world_from_view;
            }
        }
    }
}

fn every_mask(session: &Session) -> (Mask, Vec<Option<f32>>) {
    let (table, size) = (session.renderer.lamps().read().unwrap(), session.renderer.size());
    let pixels =
        || (0..size.element_product()).map(|index| glam::uvec2(index % size.x, index / size.x));
    let lamps = (0..session.stage.world.lamps.len())
        .flat_map(|lamp| pixels().map(move |pixel| (lamp, pixel)));
    (
        session.renderer.read_mask().unwrap(),
        lamps.map(|(lamp, pixel)| table.visibility(lamp, pixel)).collect(),
    )
}

/// Small pages, so that a small image needs as many as a large one does.
fn soak(pool_pages: u32, is_ample: bool, has_lamps: bool) {
    let frames = std::env::var("VSM_SOAK_FRAMES").map_or(300, |frames| frames.parse().unwrap());
    let settings = VsmSettings {
        page_size: 16,
        virtual_size: 512,
        pool_pages: Some(pool_pages),
        ..Default::default()
    };
    let mut soak = Soak {
        lab: Lab::with(ground(60.0), &["size=96,64"]),
        dice: Rng::with_seed(pool_pages.into()),
        meshes: Vec::new(),
        instances: Vec::new(),
        quiet_frames: 0,
    };
    soak.meshes = (0..MESHES).map(|_| soak.new_mesh()).collect();
    let [mut cached, mut flushed] = [(); 2].map(|()| {
        VirtualShadowMap::new(&soak.lab.session.gpu, settings, Default::default()).unwrap()
    });

    let (mut early_bytes, mut kept, mut evicted, mut overflowed) = ((0, 0), 0, 0, 0);
    let mut has_shown_shadows = false;
    for frame in 0..frames {
        soak.advance();
        if has_lamps && (frame == 0 || soak.dice.u32(..4) == 0) {
            soak.edit_lamps();
        }
        let Lab { session, shot, .. } = &mut soak.lab;
        session.draw(*shot, &mut cached).unwrap();
        let map = cached.read_page_map().unwrap();
        let pages = map.stats;
        assert!(
            map.faults.is_empty() && pages.resident + pages.moving <= pool_pages,
            "frame {frame}\n{map}"
        );
        kept += pages.requested.saturating_sub(pages.rendered);
        evicted += pages.evicted;
        overflowed += u32::from(pages.overflow > 0);

        has_shown_shadows =
            has_shown_shadows || has_light_and_shadow(&session.renderer.read_mask().unwrap());
        if is_ample && frame % 3 == 0 {
            let masks = every_mask(session);
            flushed.flush();
            session.draw(*shot, &mut flushed).unwrap();
            assert!(every_mask(session) == masks, "frame {frame} was stale\n{map}");
        }
        let bytes = (cached.gpu_bytes(), session.stage.world.scene.bindings().bytes());
        if frame <= 200 {
            early_bytes = bytes;
        }
        // The scene's buffers follow the largest meshes that chance has dealt so far.
        assert!(
            bytes.0 <= early_bytes.0 * if has_lamps { 2 } else { 1 }
                && bytes.1 <= 3 * early_bytes.1,
            "frame {frame}: {early_bytes:?} grew to {bytes:?}"
        );
    }
    assert!(has_shown_shadows, "every mask was blank");
    assert!(kept > 0 && evicted > 0, "the soak did not exercise the cache");
    assert!(
        if is_ample { overflowed == 0 } else { overflowed > frames / 2 },
        "{overflowed} frames overflowed"
    );
}

#[test]
fn with_an_ample_pool_no_frame_is_stale() {
    soak(320, true, false);
}

#[test]
fn with_a_small_pool_the_invariants_hold() {
    soak(24, false, false);
}

#[test]
fn with_lights_that_come_move_and_go_no_frame_is_stale() {
    soak(900, true, true);
}

#[test]
fn with_lights_and_a_small_pool_the_invariants_hold() {
    soak(25, false, true);
}
