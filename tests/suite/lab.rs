//! Draws small scenes and holds their masks against the ray-traced reference.

use glam::{DAffine3, DVec3, UVec2};
use vsm::{Camera, Gpu, Instance, InstanceId, Lamp, LocalLight, PageStats, ShadowMethod, Sun};
use vsm_analysis::{Mask, Session, Setup, metrics::Truth, reference::Tracer, settings::Layers};
use vsm_render::{LitLamp, Score, Shot};
use vsm_scenes::{Scene, Shape, Surface};

/// A shadow map may place an edge this many pixels off. Further from a true edge, it must be right.
const EDGE_PIXELS: i64 = 2;

/// On a silhouette, the rasteriser and the ray may find different surfaces for the odd pixel.
const SILHOUETTE_PIXELS: usize = 2;

/// What a lab's scene is lit by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lighting {
    HardSun,
    DefaultSun,
    /// A lamp with a radius, which stands far out toward the sun and takes its place.
    SoftLamp,
}

/// Runs a hard case under each lighting.
pub fn under_each_lighting(case: impl Fn(Lighting)) {
    under_each_sun(&case);
    eprintln!("under a soft lamp");
    case(Lighting::SoftLamp);
}

/// The same, for a case that only a sun's maps have.
pub fn under_each_sun(case: impl Fn(Lighting)) {
    for lighting in [Lighting::HardSun, Lighting::DefaultSun] {
        eprintln!("under {lighting:?}");
        case(lighting);
    }
}

pub struct Lab {
    lighting: Lighting,
    /// The point that the camera looks at.
    target: DVec3,
    /// The reference's rays from each pixel, under a light with a size.
    pub rays: u32,
    pub session: Session,
    pub method: Box<dyn ShadowMethod>,
    pub shot: Shot,
}

/// Level ground with a few solids on it, all within five units of the origin.
pub fn yard() -> Scene {
    let mut scene = ground(40.0);
    scene.add(
        Shape::of(|shape| shape.block([-3.0, 0.0, -1.0], [-1.5, 2.0, 0.5])),
        DAffine3::IDENTITY,
    );
    scene.add(
        Shape::of(|shape| {
            shape.ball([1.5, 1.6, -1.5], 1.0, 16).rod([1.0, 0.0, 2.0], [2.5, 3.0, 1.0], 0.15)
        }),
        DAffine3::IDENTITY,
    );
    scene
}

pub fn ground(width: f32) -> Scene {
    let mut scene = Scene::default();
    scene.add(Shape::of(|shape| shape.ground(width)), DAffine3::IDENTITY);
    scene
}

/// Two units wide, standing on its origin.
pub fn cube() -> Shape {
    Shape::of(|shape| shape.block([-1.0, 0.0, -1.0], [1.0, 2.0, 1.0]))
}

/// A level rectangle.
pub fn sheet(center: [f32; 3], half_width: f32, half_depth: f32) -> Shape {
    Shape::of(|shape| {
        shape.quad(center.into(), half_width * glam::Vec3::X, half_depth * glam::Vec3::Z)
    })
}

/// The percentage of the pixels in which two masks differ by more than a half.
pub fn disagreement(a: &Mask, b: &Mask) -> f64 {
    Truth { mask: a.clone(), scored: vec![true; a.len()] }.score(b).wrong_percent
}

pub fn at(x: f64, y: f64, z: f64) -> DAffine3 {
    DAffine3::from_translation(DVec3::new(x, y, z))
}

impl Lab {
    /// A hard sun and a small image, looking down on the origin. All else is default.
    pub fn new(scene: Scene) -> Self {
        Self::with(scene, &[])
    }

    pub fn with(scene: Scene, assignments: &[&str]) -> Self {
        Self::lit(Lighting::HardSun, scene, assignments)
    }

    pub fn lit(lighting: Lighting, scene: Scene, assignments: &[&str]) -> Self {
        let mut layers = Layers::default();
        if lighting == Lighting::HardSun {
            layers.assign("sun.angle=0").unwrap();
        }
        let view = [
            "size=256,160",
            "sun.direction=-0.5,0.7,-0.4",
            "camera.eye=5,7,9",
            "camera.target=0,0,0",
            "camera.fov=50",
        ];
        for assignment in view.iter().chain(assignments) {
            layers.assign(assignment).unwrap();
        }
        let session = Session::new(
            &Gpu::headless().unwrap(),
            Setup::new(scene, layers.finish().unwrap()).unwrap(),
        )
        .unwrap();
        let target = session.setup.settings.camera.target.unwrap().into();
        let (method, shot) = (session.method().unwrap(), session.setup.shot().unwrap());
        // The hard cases ask little more than on which side of a half a pixel is.
        let rays = if lighting == Lighting::HardSun { 64 } else { 8 };
        Self { lighting, target, rays, method, shot, session }
    }

    /// Makes the method anew, with these settings changed.
    pub fn set(&mut self, assignments: &[&str]) -> &mut Self {
        let mut layers = Layers::of(&self.session.setup.settings).unwrap();
        assignments.iter().for_each(|assignment| layers.assign(assignment).unwrap());
        self.session.setup.settings = layers.finish().unwrap();
        self.method = self.session.method().unwrap();
        self
    }

    /// No sun, and only these lamps.
    pub fn lamps(&mut self, lights: &[LocalLight]) -> &mut Self {
        let lit =
            |&light| LitLamp { lamp: Lamp::Local(light), color: glam::Vec3::ONE, inner_angle: 0.0 };
        (self.session.stage.world.lamps, self.shot.sun) = (lights.iter().map(lit).collect(), None);
        self
    }

    /// Draws some frames, and scores the last.
    pub fn score_after(&mut self, frames: u32) -> Score {
        (1..frames).for_each(|_| _ = self.step());
        self.truth().score(&self.mask())
    }

    pub fn scene(&mut self) -> &mut vsm::Scene {
        &mut self.session.stage.world.scene
    }

    pub fn add(&mut self, surface: impl Into<Surface>, transform: DAffine3) -> InstanceId {
        let mesh = self.session.stage.world.add_surface(&surface.into()).unwrap();
        self.scene().add_instance(Instance::new(mesh, transform)).unwrap()
    }

    pub fn edit(&mut self, id: InstanceId, edit: impl FnOnce(&mut Instance)) {
        self.scene().edit_instance(id, edit).unwrap();
    }

    pub fn look(&mut self, eye: impl Into<DVec3>, target: impl Into<DVec3>) -> &mut Self {
        let Camera { fov_y, near, .. } = self.shot.camera;
        self.target = target.into();
        self.shot.camera = Camera::looking_at(eye.into(), self.target, fov_y, near).unwrap();
        self
    }

    pub fn sun(&mut self, toward: impl Into<DVec3>) -> &mut Self {
        let angle = self.session.setup.settings.sun.angle.to_radians();
        self.shot.sun = Some(Sun::new(toward.into(), angle).unwrap());
        self
    }

    /// Under [`Lighting::SoftLamp`], the lamp for a sun that has just been set. From the next frame on it stays.
    fn lamp_for_sun(&self) -> Option<LocalLight> {
        let sun = self.shot.sun.filter(|_| self.lighting == Lighting::SoftLamp)?;
        let distance = 12.0 * self.shot.camera.eye.distance(self.target);
        let lamp = LocalLight::point(self.target + sun.direction() * distance, 1e3 * distance);
        Some(LocalLight { radius: 0.01 * distance, ..lamp })
    }

    /// Draws the next frame.
    pub fn step(&mut self) -> PageStats {
        if let Some(lamp) = self.lamp_for_sun() {
            self.lamps(&[lamp]);
        }
        self.session.draw(self.shot, &mut *self.method).unwrap();
        self.shot.number += 1;
        self.pages()
    }

    pub fn pages(&mut self) -> PageStats {
        self.method.stats().pages
    }

    /// Draws the next frame.
    pub fn mask(&mut self) -> Mask {
        self.step();
        self.session.renderer.read_mask().unwrap()
    }

    pub fn tracer(&self) -> Tracer {
        Tracer::new(&self.session.stage.world.scene, None)
    }

    pub fn size(&self) -> UVec2 {
        self.session.renderer.size()
    }

    pub fn truth(&self) -> Truth {
        self.tracer().truth(
            &self.shot.camera,
            self.size(),
            self.lamp_for_sun()
                .map_or_else(|| self.session.lights(self.shot)[self.shot.light], Lamp::Local),
            self.rays,
            0,
        )
    }

    /// Draws the next frame, which must show a shadow and match the reference.
    #[track_caller]
    pub fn assert_right(&mut self) {
        let truth = self.truth();
        assert_has_shadow(&truth);
        assert_matches(&self.mask(), &truth);
    }

    /// Draws the next frame, of which no more than `limit` percent may be blotches.
    #[track_caller]
    pub fn assert_blotches_under(&mut self, limit: f64, case: &str) {
        let (mask, truth) = (self.mask(), self.truth());
        let [light, dark] = blotches(&mask, &truth);
        if light + dark > limit {
            panic!(
                "{case}: {light:.3}% leaks, {dark:.3}% too dark; see {}",
                save_pair(&mask, &truth)
            );
        }
    }

    /// Draws the next frame, which must be lit all over, as the reference is.
    #[track_caller]
    pub fn assert_no_shadow(&mut self) {
        let truth = self.truth();
        assert!(shadowed_share(&truth) == 0.0, "the reference has a shadow");
        assert_matches(&self.mask(), &truth);
    }
}

/// The percentage of the image that is over 0.1 brighter, and darker, than all of the truth's 3×3 neighbours.
pub fn blotches(mask: &Mask, truth: &Truth) -> [f64; 2] {
    let is_past = |x: u32, y: u32, sign: f32| {
        let around = (0..9).map(|i| ((x + i % 3).wrapping_sub(1), (y + i / 3).wrapping_sub(1)));
        around
            .filter_map(|(x, y)| truth.mask.get_pixel_checked(x, y))
            .all(|near| sign * (mask[(x, y)][0] - near[0]) > 0.1)
    };
    [1.0, -1.0].map(|sign| {
        let count = mask.enumerate_pixels().filter(|&(x, y, _)| is_past(x, y, sign)).count();
        100.0 * count as f64 / mask.len() as f64
    })
}

/// Masks that are compared with one another would also agree if they showed nothing.
pub fn has_light_and_shadow(mask: &Mask) -> bool {
    mask.contains(&0.0) && mask.contains(&1.0)
}

pub fn shadowed_share(truth: &Truth) -> f64 {
    let shadowed =
        truth.mask.iter().zip(&truth.scored).filter(|&(&value, &scored)| scored && value < 0.5);
    shadowed.count() as f64 / truth.scored.len() as f64
}

#[track_caller]
pub fn assert_has_shadow(truth: &Truth) {
    let share = shadowed_share(truth);
    assert!(
        (0.004..0.97).contains(&share),
        "the test shows too little: {share:.4} of the reference is in shadow"
    );
}

/// Few wrong pixels in all, and none away from the reference's edges.
#[track_caller]
pub fn assert_matches(mask: &Mask, truth: &Truth) {
    assert_matches_but_for(SILHOUETTE_PIXELS, mask, truth);
}

/// The same, with so many wrong pixels allowed anywhere.
#[track_caller]
pub fn assert_matches_but_for(allowed: usize, mask: &Mask, truth: &Truth) {
    let (width, height) = (i64::from(mask.width()), i64::from(mask.height()));
    let index = |x: i64, y: i64| (y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize;
    let is_stray = |x: i64, y: i64| {
        let mut around = (-EDGE_PIXELS..=EDGE_PIXELS)
            .flat_map(|dy| (-EDGE_PIXELS..=EDGE_PIXELS).map(move |dx| index(x + dx, y + dy)));
        around.all(|near| {
            truth.scored[near]
                && (mask.as_raw()[index(x, y)] - truth.mask.as_raw()[near]).abs() > 0.5
        })
    };
    let strays = (0..width * height).filter(|pixel| is_stray(pixel % width, pixel / width)).count();
    let wrong = truth.score(mask).wrong_percent;
    if strays > allowed || wrong > 1.5 {
        panic!(
            "{wrong:.2}% wrong, {strays} pixels far from any edge; see {}",
            save_pair(mask, truth)
        );
    }
}

/// Saves the mask above the truth, and returns the file's path.
pub fn save_pair(mask: &Mask, truth: &Truth) -> String {
    let name = std::thread::current().name().unwrap_or("test").replace(':', "-");
    let path = format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR"));
    let both = mask.iter().chain(truth.mask.iter()).map(|value| (value * 255.0) as u8).collect();
    image::GrayImage::from_raw(mask.width(), 2 * mask.height(), both).unwrap().save(&path).unwrap();
    path
}
