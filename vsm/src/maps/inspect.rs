//! Looking into shadow maps: debug views with their legends, and single pixels.

use glam::{IVec2, U8Vec3, UVec2};
use vsm_compute::{Result, gpu::Recorder};
use vsm_shaders::{
    constants::{
        NONE, PAGE_KEPT, PAGE_REDRAWN, SHOW_CACHE, SHOW_DENSITY, SHOW_LEVEL, SHOW_OVERDRAW,
        SHOW_PAGES, SHOW_POOL, SHOW_TABLE, SHOW_TRACED,
    },
    types::{Inspection, ProbedPixel},
};

use crate::{Frame, Page, PageMap};

/// Shadow maps, for people and tests to look at. `frame` is always the one last recorded, and
/// `lamp` is the light to look at, or none for the first sun.
pub trait Inspect {
    /// Whether these maps can show a view.
    fn has_view(&self, view: DebugView) -> bool;

    /// Records a debug view into `overlay`: [`OVERLAY_FORMAT`](crate::OVERLAY_FORMAT), of the
    /// frame's size, with storage usage. It gets sRGB colours to lay over the picture by its alpha.
    fn show(
        &mut self,
        recorder: &mut Recorder,
        frame: &Frame,
        view: DebugView,
        lamp: Option<usize>,
        overlay: &wgpu::TextureView,
    ) -> Result<()>;

    /// Waits for the GPU and tells where a pixel's shadow came from, if any map served it.
    fn probe(&mut self, frame: &Frame, lamp: Option<usize>, pixel: UVec2) -> Result<Option<Probe>>;

    /// Keeps the maps, their pages and their light as they are, while the camera moves on.
    fn freeze(&mut self, is_frozen: bool);

    /// Waits for the GPU and reads the page table.
    fn read_page_map(&self) -> Result<PageMap>;
}

/// A picture of some side of the shadow maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugView {
    /// The level that each pixel reads.
    Level,
    /// The virtual pages, on the surfaces that read them.
    Pages,
    /// What the last frame did to the page that each pixel reads.
    Cache,
    /// The page table: a square for each level, from the finest on.
    Table,
    /// The physical pages with their depths.
    Pool,
    /// Texels along a pixel's side.
    Density,
    /// Fragments drawn into the texel that each pixel reads.
    Overdraw,
    /// The cascade that each pixel reads.
    Cascades,
    /// The pixels that are left to rays.
    Traced,
}

type Color = [u8; 3];

/// Okabe and Ito's colours, which people with any kind of colour vision can tell apart.
const DISTINCT: [Color; 8] = [
    [213, 94, 0],
    [0, 158, 115],
    [0, 114, 178],
    [240, 228, 66],
    [204, 121, 167],
    [86, 180, 233],
    [230, 159, 0],
    [200, 200, 200],
];
const RISING: [Color; 6] =
    [[68, 1, 84], [65, 68, 135], [42, 120, 142], [34, 168, 132], [122, 209, 81], [253, 231, 37]];
const STATES: [Color; 5] = [DISTINCT[1], DISTINCT[0], DISTINCT[3], DISTINCT[2], [48, 48, 52]];

impl DebugView {
    /// Each sRGB colour of the view, and what it means.
    pub fn legend(self) -> Vec<(Color, String)> {
        let named = |colors: &[Color], names: &[&str]| {
            colors.iter().copied().zip(names.iter().map(|&name| name.to_owned())).collect()
        };
        let numbered =
            |name: fn(usize) -> String| DISTINCT.into_iter().zip((0..).map(name)).collect();
        match self {
            Self::Level | Self::Pages => {
                numbered(|i| format!("level {i}, {} or {}", i + 8, i + 16))
            }
            Self::Cascades => numbered(|i| format!("cascade {i}")),
            Self::Traced => named(&DISTINCT, &["traced"]),
            Self::Cache => {
                named(&STATES, &["kept", "redrawn", "movers redrawn", "coarser stand-in"])
            }
            Self::Table => named(
                &STATES,
                &["kept", "redrawn", "movers redrawn", "cached, not in use", "absent"],
            ),
            Self::Pool => {
                named(&STATES, &["kept", "redrawn", "movers redrawn", "cached, not in use", "free"])
            }
            Self::Density => named(
                &RISING,
                &["under 1/4", "1/4 to 1/2", "1/2 to 1", "1 to 2", "2 to 4", "4 or more"],
            ),
            Self::Overdraw => {
                named(&RISING, &["up to 1", "2", "3 or 4", "5 to 8", "9 to 16", "over 16"])
            }
        }
    }

    pub(super) fn inspection(self, lamp: Option<usize>, probed_pixel: UVec2) -> Inspection {
        let show = match self {
            Self::Level | Self::Cascades => SHOW_LEVEL,
            Self::Pages => SHOW_PAGES,
            Self::Cache => SHOW_CACHE,
            Self::Table => SHOW_TABLE,
            Self::Pool => SHOW_POOL,
            Self::Density => SHOW_DENSITY,
            Self::Overdraw => SHOW_OVERDRAW,
            Self::Traced => SHOW_TRACED,
        };
        let mut inspection = Inspection {
            probed_pixel,
            show,
            lamp: lamp.map_or(NONE, |lamp| lamp as u32),
            ..Default::default()
        };
        for (entry, (color, _)) in inspection.legend.iter_mut().zip(self.legend()) {
            *entry = (U8Vec3::from(color).as_vec3() / 255.0).extend(1.0);
        }
        inspection
    }
}

/// What the last frame did to a page in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageState {
    /// Nothing.
    Kept,
    /// It drew all of it.
    Redrawn,
    /// It drew its moving casters.
    MoversRedrawn,
}

/// Where a pixel's shadow came from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Probe {
    /// The sun's level or cascade, or the lamp's mip.
    pub level: u32,
    /// The virtual page.
    pub page: Page,
    /// The texel within the page.
    pub texel: IVec2,
    /// The physical page, from 1.
    pub physical: u32,
    /// The physical page of the moving casters, if they have their own.
    pub moving: Option<u32>,
    /// What became of the page.
    pub state: PageState,
    /// A texel's side, in world units.
    pub texel_size: f32,
    /// The surface's depth: toward the light in world units, from the camera under a sun and from
    /// the light otherwise.
    pub receiver_depth: f32,
    /// The depth in the texel, unless it is empty.
    pub stored_depth: Option<f32>,
}

impl Probe {
    pub(super) fn from_gpu(probed: ProbedPixel) -> Option<Self> {
        (probed.view != NONE).then(|| Self {
            level: probed.level,
            page: Page { view: probed.view, x: probed.page.x, y: probed.page.y },
            texel: probed.texel,
            physical: probed.base,
            moving: Some(probed.moving).filter(|&page| page != 0),
            state: match probed.state {
                PAGE_KEPT => PageState::Kept,
                PAGE_REDRAWN => PageState::Redrawn,
                _ => PageState::MoversRedrawn,
            },
            texel_size: probed.texel_size,
            receiver_depth: probed.receiver_depth,
            stored_depth: (probed.is_empty == 0).then_some(probed.stored_depth),
        })
    }
}
