//! Every program must translate for Metal and Direct3D too.

use naga::{
    back::{hlsl, msl, pipeline_constants::process_overrides},
    valid::{Capabilities, ValidationFlags, Validator},
};

use crate::programs;

/// Every switch is on, so that no code is left out.
fn value_of(name: &str) -> f64 {
    match name {
        "PAGE_SHIFT" => 7.0,
        "POOL_SHIFT" => 25.0,
        "TEAM_SIZE" | "RASTER_LANES" => 64.0,
        _ => 4.0,
    }
}

#[test]
fn every_program_translates_to_msl_and_hlsl() {
    for program in programs::ALL {
        let module = naga::front::wgsl::parse_str(program.source).unwrap();
        let info = Validator::new(ValidationFlags::all(), Capabilities::default())
            .validate(&module)
            .unwrap();
        let values =
            program.overrides.iter().map(|&name| (name.to_owned(), value_of(name))).collect();
        let (module, info) = process_overrides(&module, &info, None, &values).unwrap();

        let options = msl::Options { lang_version: (2, 1), ..Default::default() };
        let metal = msl::write_string(&module, &info, &options, &Default::default());
        let names = metal.map(|(_, written)| written.entry_point_names);
        let is_whole =
            names.as_ref().is_ok_and(|names| !names.is_empty() && names.iter().all(Result::is_ok));
        assert!(is_whole, "{} in MSL: {names:?}", program.name);

        let (options, pipeline) = (hlsl::Options::default(), Default::default());
        let direct3d =
            hlsl::Writer::new(String::new(), &options, &pipeline).write(&module, &info, None);
        let names = direct3d.map(|written| written.entry_point_names);
        let is_whole =
            names.as_ref().is_ok_and(|names| !names.is_empty() && names.iter().all(Result::is_ok));
        assert!(is_whole, "{} in HLSL: {names:?}", program.name);
    }
}
