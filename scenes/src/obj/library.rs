//! Parses an MTL file: each material's colour and opacity.

use anyhow::{Context, Result};
use glam::{Vec2, Vec3};

use super::statement::{Statement, first_word, statements};

/// What follows a `newmtl`.
#[derive(Default)]
pub(super) struct Definition {
    /// `Kd`.
    pub color: Option<Vec3>,
    /// `d`.
    pub opacity: Option<f32>,
    /// `Tr`.
    pub transparency: Option<f32>,
    /// `map_Kd`.
    pub color_map: Option<Map>,
    /// `map_d`.
    pub opacity_map: Option<Map>,
}

/// An image's file and the options that place it.
pub(super) struct Map {
    pub file: String,
    pub offset: Vec2,
    pub scale: Vec2,
    pub is_clamped: bool,
    pub channel: Option<Channel>,
}

/// What `-imfchan` reads of an image.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Channel {
    /// Red, green, blue or alpha, by number.
    Component(usize),
    Luminance,
}

/// The materials by name, and the first line that could not be read.
pub(super) fn parse(text: &str) -> (Vec<(String, Definition)>, Option<anyhow::Error>) {
    let (mut materials, mut fault) = (Vec::new(), None);
    for statement in statements(text) {
        if statement.keyword.eq_ignore_ascii_case("newmtl") {
            materials.push((statement.name().to_owned(), Definition::default()));
        } else if let Some((_, material)) = materials.last_mut()
            && let Err(error) = material.take(&statement)
        {
            fault.get_or_insert(error.context(format!("line {}", statement.line)));
        }
    }
    (materials, fault)
}

/// The files of all maps, also of the kinds that shading does not use.
pub(super) fn map_files(text: &str) -> impl Iterator<Item = String> {
    let is_map = |statement: &Statement| {
        let keyword = statement.keyword.to_ascii_lowercase();
        keyword.starts_with("map_")
            || matches!(&*keyword, "bump" | "decal" | "disp" | "norm" | "refl")
    };
    statements(text).filter(is_map).filter_map(|map| Some(Map::parse(map.name())?.file))
}

impl Definition {
    fn take(&mut self, statement: &Statement) -> Result<()> {
        let mut numbers = statement
            .words()
            .filter(|word| *word != "-halo")
            .map(|word| number(word).with_context(|| format!("`{word}` is not a number")));
        let mut first = || numbers.next().context("a number is missing")?;
        match statement.keyword.to_ascii_lowercase().as_str() {
            "kd" => {
                // One number is a grey.
                let red = first()?;
                let [green, blue] = [(); 2].map(|()| numbers.next().unwrap_or(Ok(red)));
                self.color = Some(Vec3::new(red, green?, blue?));
            }
            "d" => self.opacity = Some(first()?),
            "tr" => self.transparency = Some(first()?),
            "map_kd" => self.color_map = Map::parse(statement.name()),
            "map_d" => self.opacity_map = Map::parse(statement.name()),
            _ => {}
        }
        Ok(())
    }
}

impl Map {
    /// Options come first. All that is left is the file's name. `None` if there is no name.
    fn parse(mut rest: &str) -> Option<Self> {
        let (mut offset, mut scale) = (Vec2::ZERO, Vec2::ONE);
        let (mut is_clamped, mut channel) = (false, None);
        loop {
            let (option, arguments) = first_word(rest);
            let (argument, after_one) = first_word(arguments);
            rest = match option {
                "-o" => read_vector(arguments, &mut offset),
                "-s" => read_vector(arguments, &mut scale),
                "-t" | "-mm" => read_vector(arguments, &mut Vec2::default()),
                "-clamp" => {
                    is_clamped = argument == "on";
                    after_one
                }
                "-imfchan" => {
                    let component = ["r", "g", "b", "m"].iter().position(|name| *name == argument);
                    channel = Some(component.map_or(Channel::Luminance, Channel::Component));
                    after_one
                }
                "-blendu" | "-blendv" | "-bm" | "-boost" | "-cc" | "-colorspace" | "-texres"
                | "-type" => after_one,
                _ => break,
            };
        }
        let file = rest.trim_matches('"').to_owned();
        (!file.is_empty()).then_some(Self { file, offset, scale, is_clamped, channel })
    }
}

/// Takes up to three numbers, of which the first two count. Returns what follows them.
fn read_vector<'a>(mut text: &'a str, vector: &mut Vec2) -> &'a str {
    for axis in 0..3 {
        let (word, rest) = first_word(text);
        let Some(value) = number(word) else { break };
        if axis < 2 {
            vector[axis] = value;
        }
        text = rest;
    }
    text
}

fn number(word: &str) -> Option<f32> {
    word.parse().ok().filter(|value: &f32| value.is_finite())
}
