//! A scene for rays to traverse in compute shaders: a hierarchy for each mesh, and two over the
//! instances, static and moving. It is built only for those who ask.

mod meshes;
mod tree;

use std::ops::Range;

use glam::{DAffine3, DMat3, DVec3};
use hashbrown::HashSet;
use rayon::prelude::*;
use vsm_shaders::{
    constants::{CHANNEL_SHIFT, NONE},
    types::{RayInstance, RayWorld, WideNode},
};

use self::{meshes::MeshTrees, tree::WideTree};
use crate::{
    Result,
    geometry::{Bounds, split_position},
    gpu::{Arena, Bindings, Gpu, Recorder, Uploader, tracy},
    scene::{Instance, Revision, Scene, SceneMesh},
};

/// Instances' boxes grow by this share of their distance from the anchor: more than `f32` loses.
const PADDING: f64 = 1e-6;

/// The anchor follows the eye once that would grow the boxes around it by this share of their size.
const MOST_PADDING: f64 = 0.1;

/// With more movers than this, each gets room to move by this share of its size before a rebuild.
const MANY_MOVERS: usize = 1 << 12;
const ROOM: f64 = 0.08;

/// What rays are traced for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RayKind {
    /// They meet the instances that cast.
    Shadow,
    /// They meet every visible instance, and tell which triangle.
    Camera,
}

/// A hierarchy over some instances.
#[derive(Default)]
struct TopLevel {
    nodes: Range<u32>,
    instances: Range<u32>,
    /// The median diagonal of its instances' boxes.
    usual_size: Option<f64>,
    /// For many movers: the roomy boxes that it was built from, and the order of its leaves.
    roomy: Option<(Vec<Bounds>, Vec<u32>)>,
}

impl TopLevel {
    fn root(&self) -> u32 {
        if self.nodes.is_empty() { NONE } else { self.nodes.start }
    }
}

/// Follows a [`Scene`]. Shaders reach it through the `rays::traverse` module.
pub struct RayScene {
    gpu: Gpu,
    kind: RayKind,
    nodes: Arena<WideNode>,
    instances: Arena<RayInstance>,
    meshes: MeshTrees,
    /// For the static instances, and for the moving ones.
    levels: [TopLevel; 2],
    /// What the top levels' coordinates count from: a recent place of the eye, since a scene's
    /// centre may be far from all that it holds.
    anchor: DVec3,
    seen: Option<Revision>,
    uploader: Uploader,
    bindings: Bindings,
}

impl RayScene {
    /// An empty one.
    pub fn new(gpu: &Gpu, kind: RayKind) -> Result<Self> {
        let mut bindings = Bindings::default();
        bindings.create::<RayWorld>(gpu, "ray_world", 1)?;
        Ok(Self {
            gpu: gpu.clone(),
            kind,
            nodes: Arena::new(gpu, "ray_nodes")?,
            instances: Arena::new(gpu, "ray_instances")?,
            meshes: MeshTrees::new(gpu, kind == RayKind::Camera)?,
            levels: Default::default(),
            anchor: DVec3::ZERO,
            seen: None,
            uploader: Uploader::new(gpu),
            bindings,
        })
    }

    /// Catches up with a committed scene, for rays whose origins count from `eye`.
    pub fn update(&mut self, recorder: &mut Recorder, scene: &Scene, eye: DVec3) -> Result<()> {
        let _zone = tracy::zone("ray scene");
        let (changes, seen) = (scene.changes(), self.seen.take());
        let sizes = self.levels.iter().filter_map(|level| level.usual_size);
        let allowed = MOST_PADDING * sizes.fold(f64::INFINITY, f64::min);
        let seen = seen.filter(|_| PADDING * eye.distance(self.anchor) <= allowed);
        if !seen.is_some_and(|seen| changes.are_none_static_since(seen)) {
            self.anchor = eye;
            self.meshes.forget_removed(scene, &mut self.nodes);
            self.rebuild(
                0,
                scene
                    .casters()
                    .filter(|caster| !caster.is_moving)
                    .map(|caster| (caster.instance, caster.mesh))
                    .collect(),
            )?;
        }
        if !seen.is_some_and(|seen| changes.are_none_since(seen)) {
            let mut others: Vec<_> =
                scene.movers().map(|caster| (caster.instance, caster.mesh)).collect();
            if self.kind == RayKind::Camera {
                others.extend(
                    scene.bystanders().filter(|(_, mesh)| mesh.prepared.cluster_count() > 0),
                );
            }
            self.rebuild(1, others)?;
            self.nodes.bind(&mut self.bindings);
            self.instances.bind(&mut self.bindings);
            self.meshes.refit(recorder, scene, &mut self.uploader, &mut self.bindings)?;
        }
        self.seen = Some(changes.revision);

        let (eye_high, eye_low) = split_position(eye);
        let [static_root, moving_root] = self.levels.each_ref().map(TopLevel::root);
        let world = RayWorld {
            eye_high,
            eye_low,
            static_root,
            moving_root,
            eye_in_tree: (eye - self.anchor).as_vec3(),
            ..Default::default()
        };
        self.uploader.write(recorder.encoder, self.bindings.buffer("ray_world"), &[world]);
        self.uploader.finish(recorder.encoder);
        Ok(())
    }

    fn rebuild(&mut self, level: usize, casters: Vec<(&Instance, &SceneMesh)>) -> Result<()> {
        self.meshes.add_missing(&casters, &mut self.nodes)?;

        let (roots, from_anchor) = (self.meshes.roots(), DAffine3::from_translation(-self.anchor));
        let place = |&(instance, mesh): &(&Instance, &SceneMesh)| {
            let bounds = mesh.bounds.transformed(from_anchor * instance.world_from_mesh);
            Some((bounds, ray_instance(instance, mesh, roots(instance.mesh))?))
        };
        let mut placed: Vec<_> = casters.par_iter().filter_map(place).collect();
        // A ray that just misses an instance would try each of its exact copies in turn.
        let mut distinct = HashSet::with_capacity(placed.len());
        placed.retain(|&(_, instance)| distinct.insert(bytemuck::cast::<_, [u128; 5]>(instance)));
        drop(distinct);
        let usual_size = usual_size(placed.iter().map(|(bounds, _)| bounds));
        let pad = |(bounds, instance): (Bounds, _)| {
            (grown(bounds, PADDING * bounds.farthest_from(DVec3::ZERO)), instance)
        };
        let (mut boxes, instances): (Vec<_>, Vec<RayInstance>) =
            placed.into_iter().map(pad).unzip();
        let leaves = |order: &[u32]| -> Vec<_> {
            order.par_iter().map(|&index| instances[index as usize]).collect()
        };
        let holds = |roomy: &[Bounds]| {
            let is_inside = |(own, roomy): (&Bounds, &Bounds)| roomy.union(*own) == *roomy;
            roomy.len() == boxes.len() && boxes.iter().zip(roomy).all(is_inside)
        };
        if let Some((_, order)) =
            self.levels[level].roomy.as_ref().filter(|(roomy, _)| holds(roomy))
        {
            self.instances.write(self.levels[level].instances.start, &leaves(order));
            return Ok(());
        }

        let old = std::mem::take(&mut self.levels[level]);
        self.nodes.free(old.nodes);
        self.instances.free(old.instances);
        let is_roomy = level == 1 && boxes.len() > MANY_MOVERS;
        for bounds in boxes.iter_mut().filter(|_| is_roomy) {
            *bounds = grown(*bounds, ROOM * bounds.diagonal());
        }
        if boxes.is_empty() {
            return Ok(());
        }
        let (tree, level) = (WideTree::of_boxes(&boxes, 1), &mut self.levels[level]);
        level.instances = self.instances.insert(&self.gpu, &leaves(&tree.order))?;
        level.nodes = tree.upload(&self.gpu, &mut self.nodes, level.instances.start)?;
        level.usual_size = usual_size;
        level.roomy = is_roomy.then_some((boxes, tree.order));
        Ok(())
    }

    /// Its buffers, as of the last update. Rays need the scene's too.
    pub fn bindings(&self) -> &Bindings {
        &self.bindings
    }
}

fn grown(bounds: Bounds, margin: f64) -> Bounds {
    Bounds { min: bounds.min - margin, max: bounds.max + margin }
}

/// The median diagonal of a sample of the boxes.
fn usual_size<'a>(boxes: impl ExactSizeIterator<Item = &'a Bounds>) -> Option<f64> {
    let step = boxes.len() / 256 + 1;
    let mut sizes: Vec<_> = boxes.step_by(step).map(Bounds::diagonal).collect();
    sizes.sort_by(f64::total_cmp);
    sizes.get(sizes.len() / 2).copied()
}

/// None if the instance has no area.
fn ray_instance(instance: &Instance, mesh: &SceneMesh, root: u32) -> Option<RayInstance> {
    let inverse = thickened(instance.world_from_mesh.matrix3)?.inverse();
    let (high, low) =
        split_position(instance.world_from_mesh.transform_point3(mesh.prepared.pivot()));
    let [x, y, z] = [0, 1, 2].map(|row| inverse.row(row).as_vec3().extend(high[row]));
    let (alpha_map, cutoff) = mesh.stored.cutout.unwrap_or((NONE, 0.0));
    Some(RayInstance {
        x,
        y,
        z,
        low,
        root,
        first_cutout_vertex: mesh.stored.cutout_vertices.start,
        alpha_map,
        cutoff,
        channels_mesh: u32::from(instance.channels) << CHANNEL_SHIFT | mesh.number(),
    })
}

/// A ray cannot be taken into a space that is scaled flat, so such a scale gets a little thickness.
fn thickened(linear: DMat3) -> Option<DMat3> {
    /// As a share of the longest axis.
    const THINNEST: f64 = 1e-13;
    let longest = |vectors: [DVec3; 3]| {
        vectors.into_iter().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
    };
    let crosses =
        |m: DMat3| [m.y_axis.cross(m.z_axis), m.z_axis.cross(m.x_axis), m.x_axis.cross(m.y_axis)];
    let (normal, size) = (
        longest(crosses(linear))?,
        longest([linear.x_axis, linear.y_axis, linear.z_axis])?.length(),
    );
    if linear.determinant().abs() > THINNEST * normal.length() * size {
        return Some(linear);
    }
    let (across, lost) = (
        normal.try_normalize()? * 2.0 * THINNEST * size,
        longest(crosses(linear.transpose()))?.try_normalize()?,
    );
    Some(linear + DMat3::from_cols(across * lost.x, across * lost.y, across * lost.z))
}
