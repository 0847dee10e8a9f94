//! Parses the vertices and faces of an OBJ file.

use std::num::NonZeroU32;

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec2, DVec3, Vec2, Vec3};
use hashbrown::HashMap;

use super::statement::{Statement, statements};
use crate::files::limits;

/// A place in one of the lists, counted from 1 as in the file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Number(NonZeroU32);

impl Number {
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Corner {
    pub position: Number,
    pub uv: Option<Number>,
    pub normal: Option<Number>,
}

/// The faces of one material.
#[derive(Default)]
pub(super) struct Faces {
    /// Empty if none is named.
    pub material: String,
    corners: Vec<Corner>,
    sizes: Vec<u32>,
}

impl Faces {
    pub fn iter(&self) -> impl Iterator<Item = &[Corner]> {
        let mut rest = self.corners.as_slice();
        self.sizes.iter().filter_map(move |&size| rest.split_off(..size as usize))
    }
}

/// Every corner's numbers are within the lists, unless `uvs` or `normals` is empty.
#[derive(Default)]
pub(super) struct Geometry {
    pub positions: Vec<DVec3>,
    /// Linear, for each position, or empty.
    pub colors: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    /// None is empty.
    pub groups: Vec<Faces>,
    /// What follows each `mtllib`.
    pub libraries: Vec<String>,
}

const KEYWORDS: [&str; 3] = ["v", "vt", "vn"];
const LISTS: [&str; 3] = ["vertices", "texture coordinates", "normals"];

#[derive(Default)]
struct Parser {
    geometry: Geometry,
    group_of_material: HashMap<String, usize>,
    group: usize,
    triangles: u64,
    /// For each list, the highest number used and its line. It may lie ahead of the face.
    highest: [(u32, usize); 3],
    /// Each warning, and the first line that it is true of.
    warnings: Vec<(&'static str, usize)>,
}

impl Geometry {
    pub fn parse(text: &str, warnings: &mut Vec<String>) -> Result<Self> {
        // Some exporters write their string's final zero too.
        let text = text.strip_suffix('\0').unwrap_or(text);
        ensure!(!text.contains('\0'), "it is not a text file");
        let mut parser = Parser::default();
        parser.use_material("");
        for statement in statements(text) {
            parser.take(&statement).with_context(|| format!("line {}", statement.line))?;
        }
        for (list, count) in parser.counts().into_iter().enumerate() {
            let ((number, line), name) = (parser.highest[list], LISTS[list]);
            if number as usize > count {
                let fault =
                    format!("line {line}: index {number} is out of range for {count} {name}");
                // Some exporters number an attribute that they did not write.
                ensure!(list > 0 && count == 0, fault);
                warnings.push(fault);
            }
        }
        warnings.extend(parser.warnings.iter().map(|(what, line)| format!("line {line}: {what}")));

        let mut geometry = parser.geometry;
        geometry.groups.retain(|faces| !faces.sizes.is_empty());
        if !geometry.colors.is_empty() {
            geometry.colors.resize(geometry.positions.len(), Vec3::NAN);
            make_linear(&mut geometry.colors);
        }
        Ok(geometry)
    }
}

impl Parser {
    fn take(&mut self, statement: &Statement) -> Result<()> {
        match statement.keyword {
            "v" => self.add_position(statement)?,
            "vt" => {
                let (uv, count) = numbers(statement)?;
                ensure!(count > 0, "a texture coordinate has no numbers");
                self.geometry.uvs.push(DVec2::from_array(uv).as_vec2());
            }
            "vn" => {
                let normal = DVec3::from_array(numbers(statement)?.0).normalize_or_zero();
                self.geometry.normals.push(normal.as_vec3());
            }
            "f" | "fo" => self.add_face(statement)?,
            "usemtl" => self.use_material(statement.name()),
            "mtllib" => self.geometry.libraries.push(statement.name().into()),
            "surf" => self.warn("free-form surfaces are left out", statement),
            // Skipping a vertex would move every later one.
            other => ensure!(!is_mangled(other), "`{other}` is not a keyword"),
        }
        // A whole file seldom ends in a vertex that no face uses, and with no line end.
        if statement.is_open_ended
            && let Some(list) = KEYWORDS.iter().position(|keyword| *keyword == statement.keyword)
            && (self.highest[list].0 as usize) < self.counts()[list]
        {
            self.warn("the file seems to be truncated", statement);
        }
        Ok(())
    }

    fn add_position(&mut self, statement: &Statement) -> Result<()> {
        let ([x, y, z, color @ ..], count) = numbers::<6>(statement)?;
        ensure!(count >= 3, "a vertex has {count} of its 3 coordinates");
        let position = DVec3::new(x, y, z);
        ensure!(position.as_vec3().is_finite(), "a vertex position is not finite");
        // A fourth number alone is a weight, which only curves use.
        if count == 6 {
            self.geometry.colors.resize(self.geometry.positions.len(), Vec3::NAN);
            self.geometry.colors.push(DVec3::from(color).as_vec3());
        }
        self.geometry.positions.push(position);
        Ok(())
    }

    fn add_face(&mut self, statement: &Statement) -> Result<()> {
        let start = self.geometry.groups[self.group].corners.len();
        for word in statement.words() {
            let corner = self.corner(word, statement.line)?;
            self.geometry.groups[self.group].corners.push(corner);
        }
        let faces = &mut self.geometry.groups[self.group];
        let face = &faces.corners[start..];
        let size = face.len();
        if statement.is_open_ended {
            let form = |corner: &Corner| (corner.uv.is_some(), corner.normal.is_some());
            let is_whole = size >= 3 && form(&face[0]) == form(&face[size - 1]);
            ensure!(is_whole, "the file is truncated within a face");
        }
        if size < 3 {
            faces.corners.truncate(start);
            self.warn("faces of fewer than 3 corners are left out", statement);
            return Ok(());
        }
        faces.sizes.push(size as u32);
        self.triangles += size as u64 - 2;
        limits::POLYGON_CORNERS.check(size as u64)?;
        limits::TRIANGLES.check(self.triangles)
    }

    /// Reads `v`, `v/vt`, `v//vn` or `v/vt/vn`.
    fn corner(&mut self, word: &str, line: usize) -> Result<Corner> {
        let malformed = || format!("`{word}` is not a face's corner");
        let mut numbers = [None; 3];
        let mut parts = word.split('/');
        for (list, (part, count)) in parts.by_ref().take(3).zip(self.counts()).enumerate() {
            let written: i64 =
                if part.is_empty() { 0 } else { part.parse().ok().with_context(malformed)? };
            // Some exporters write zero for an attribute that they do not have.
            if written == 0 && list > 0 {
                continue;
            }
            let number = if written < 0 { count as i64 + 1 + written } else { written };
            let Some(number) = number.try_into().ok().and_then(NonZeroU32::new) else {
                bail!("index {written} is out of range for {count} {}", LISTS[list]);
            };
            if number.get() > self.highest[list].0 {
                self.highest[list] = (number.get(), line);
            }
            numbers[list] = Some(Number(number));
        }
        match (numbers, parts.next()) {
            ([Some(position), uv, normal], None) => Ok(Corner { position, uv, normal }),
            _ => bail!(malformed()),
        }
    }

    fn counts(&self) -> [usize; 3] {
        [self.geometry.positions.len(), self.geometry.uvs.len(), self.geometry.normals.len()]
    }

    fn use_material(&mut self, name: &str) {
        let groups = &mut self.geometry.groups;
        self.group = *self.group_of_material.entry_ref(name).or_insert_with(|| {
            groups.push(Faces { material: name.into(), ..Faces::default() });
            groups.len() - 1
        });
    }

    fn warn(&mut self, what: &'static str, statement: &Statement) {
        if self.warnings.iter().all(|&(other, _)| other != what) {
            self.warnings.push((what, statement.line));
        }
    }
}

/// The first `N` numbers, filled up with zeros, and how many of them are written.
fn numbers<const N: usize>(statement: &Statement) -> Result<([f64; N], usize)> {
    let (mut numbers, mut count) = ([0.0; N], 0);
    for word in statement.words().take(N) {
        // Windows programs print what is not finite as `-1.#IND` or `-nan(ind)`.
        let not_finite = || (word.contains(".#") || word.contains("nan(")).then_some(f64::NAN);
        let number = word.parse().ok().or_else(not_finite);
        numbers[count] = number.with_context(|| format!("`{word}` is not a number"))?;
        count += 1;
    }
    Ok((numbers, count))
}

/// Whether an unknown keyword is a vertex or a face in disguise, as `V` or `v1.5` is.
fn is_mangled(keyword: &str) -> bool {
    let letters =
        keyword.split(|letter: char| !letter.is_ascii_alphabetic()).find(|part| !part.is_empty());
    letters.is_some_and(|letters| {
        KEYWORDS.iter().chain(&["f"]).any(|known| letters.eq_ignore_ascii_case(known))
    })
}

/// Scanners write sRGB, from 0 to 1 or to 255. A vertex with no colour becomes white.
fn make_linear(colors: &mut [Vec3]) {
    let full = if colors.iter().any(|color| color.max_element() >= 2.0) { 255.0 } else { 1.0 };
    for color in colors {
        *color = if color.is_finite() {
            (*color / full).clamp(Vec3::ZERO, Vec3::ONE).powf(2.2)
        } else {
            Vec3::ONE
        };
    }
}
