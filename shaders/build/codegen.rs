//! Writes Rust for the shaders' programs, constants and buffer layouts, so each is defined once.

use std::collections::BTreeMap;

use naga::{
    AddressSpace, ArraySize, Expression, GlobalVariable, Handle, Literal, Module, ScalarKind, Type,
    TypeInner,
};

use crate::link::Linked;

/// Rust items by name. Programs that share a module give the same item again.
type Items = BTreeMap<String, String>;

pub fn rust_source(programs: &[Linked]) -> String {
    let (mut constants, mut structs) = (Items::new(), Items::new());
    for Linked { module, .. } in programs {
        add_constants(module, &mut constants);
        for (_, global) in module.global_variables.iter() {
            if matches!(global.space, AddressSpace::Uniform | AddressSpace::Storage { .. }) {
                add_structs(module, global.ty, &mut structs);
            }
        }
    }
    let all: String =
        programs.iter().map(|linked| format!("&{},", linked.name.to_uppercase())).collect();
    format!(
        "/// One constant for each module that has entry points.
        pub mod programs {{ {} pub const ALL: &[&crate::Program] = &[{all}]; }}
        /// The shaders' scalar constants.
        pub mod constants {{ {} }}
        /// The structs that the shaders keep in buffers, with the shaders' layout.
        pub mod types {{ {} }}",
        programs.iter().map(program).collect::<String>(),
        constants.into_values().collect::<String>(),
        structs.into_values().collect::<String>(),
    )
}

fn program(linked: &Linked) -> String {
    let (Linked { name, source, globals, module, .. }, interface) = (linked, linked.interface());
    let mut entries = String::new();
    for (index, entry) in module.entry_points.iter().enumerate() {
        let bindings = linked.bindings(index);
        let is_storage = |(handle, global): &(Handle<GlobalVariable>, &GlobalVariable)| {
            matches!(global.space, AddressSpace::Storage { .. })
                && !linked.info.get_entry_point(index)[*handle].is_empty()
        };
        let storage_buffers = module.global_variables.iter().filter(is_storage).count();
        entries += &format!(
            "crate::EntryPoint {{ name: {:?}, bindings: &{bindings:?}, storage_buffers: {storage_buffers} }},",
            entry.name
        );
    }
    let overrides: Vec<_> =
        module.overrides.iter().filter_map(|(_, value)| value.name.as_ref()).collect();
    format!(
        "pub const {}: crate::Program = crate::Program {{
            name: {name:?}, source: {source:?}, overrides: &{overrides:?}, globals: &{globals:?}, interface: {interface}, entries: &[{entries}] }};\n",
        name.to_uppercase()
    )
}

fn add_constants(module: &Module, items: &mut Items) {
    for (_, constant) in module.constants.iter() {
        let Some(name) = &constant.name else { continue };
        let definition = match module.global_expressions[constant.init] {
            Expression::Literal(Literal::U32(value)) => format!("u32 = {value}"),
            Expression::Literal(Literal::I32(value)) => format!("i32 = {value}"),
            _ => continue,
        };
        insert(items, name, format!("pub const {name}: {definition};\n"));
    }
}

fn add_structs(module: &Module, ty: Handle<Type>, items: &mut Items) {
    match &module.types[ty].inner {
        TypeInner::Array { base, .. } => add_structs(module, *base, items),
        TypeInner::Struct { members, span } => {
            let mut fields = String::new();
            for (index, member) in members.iter().enumerate() {
                add_structs(module, member.ty, items);
                let name = member.name.as_deref().expect("WGSL members have names");
                fields += &format!("pub {name}: {},", rust_type(module, member.ty));
                let end = member.offset + module.types[member.ty].inner.size(module.to_ctx());
                let next = members.get(index + 1).map_or(*span, |next| next.offset);
                if next > end {
                    fields += &format!("pub _after_{name}: [u32; {}],", (next - end) / 4);
                }
            }
            let name = rust_type(module, ty);
            let offsets: String = members
                .iter()
                .filter_map(|member| Some((member.name.as_ref()?, member.offset)))
                .map(|(field, at)| {
                    format!("assert!(std::mem::offset_of!({name}, {field}) == {at});")
                })
                .collect();
            let item = format!(
                "#[repr(C)] #[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
                pub struct {name} {{ {fields} }}
                impl Default for {name} {{ fn default() -> Self {{ bytemuck::Zeroable::zeroed() }} }}
                const _: () = {{ assert!(size_of::<{name}>() == {span}); {offsets} }};\n"
            );
            insert(items, &name, item);
        }
        _ => {}
    }
}

fn insert(items: &mut Items, name: &str, item: String) {
    let earlier = items.entry(name.to_owned()).or_insert_with(|| item.clone());
    assert!(*earlier == item, "two shaders define `{name}` differently");
}

fn rust_type(module: &Module, ty: Handle<Type>) -> String {
    let ty = &module.types[ty];
    let names = |kind| match kind {
        ScalarKind::Uint => ("u32", "UVec"),
        ScalarKind::Sint => ("i32", "IVec"),
        _ => ("f32", "Vec"),
    };
    match ty.inner {
        TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => names(scalar.kind).0.to_owned(),
        TypeInner::Vector { size, scalar } => {
            format!("glam::{}{}", names(scalar.kind).1, size as u8)
        }
        // WGSL pads a column of three to four, as `Mat3A` does.
        TypeInner::Matrix { columns, .. } if columns as u8 == 3 => "glam::Mat3A".to_owned(),
        TypeInner::Matrix { columns, .. } => format!("glam::Mat{}", columns as u8),
        TypeInner::Array { base, size: ArraySize::Constant(length), .. } => {
            format!("[{}; {length}]", rust_type(module, base))
        }
        _ => ty.name.clone().expect("a buffer holds sized, named types"),
    }
}
