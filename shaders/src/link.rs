//! Links WESL modules into WGSL programs and validates them, with no GPU.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
};

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use wesl::{
    CompileOptions, Compiler, ManglerKind,
    resolver::FileResolver,
    syntax::{AddressSpace, DeclarationKind, GlobalDeclaration, TranslationUnit},
};

/// A module that has entry points, with everything that it imports.
pub struct Linked {
    /// The file's stem.
    pub name: String,
    /// Plain WGSL.
    pub source: String,
    /// The names of all that it declares outside functions.
    #[allow(dead_code, reason = "only the build script, which shares this file, reads them")]
    pub globals: Vec<String>,
    /// The source as naga parsed it.
    pub module: naga::Module,
    /// What naga's validation found out, such as who uses which resource.
    pub info: ModuleInfo,
}

impl Linked {
    /// The name and binding number of each resource that an entry point uses.
    pub fn bindings(&self, entry: usize) -> Vec<(&String, u32)> {
        let used = (self.module.global_variables.iter())
            .filter(|(handle, _)| !self.info.get_entry_point(entry)[*handle].is_empty());
        used.filter_map(|(_, global)| Some((global.name.as_ref()?, global.binding?.binding)))
            .collect()
    }

    /// A hash of its resources with their layouts, its overrides and its workgroup sizes.
    pub fn interface(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (index, entry) in self.module.entry_points.iter().enumerate() {
            (self.bindings(index), entry.workgroup_size).hash(&mut hasher);
        }
        self.module.overrides.iter().for_each(|(_, value)| value.name.hash(&mut hasher));
        for (_, global) in
            self.module.global_variables.iter().filter(|(_, global)| global.binding.is_some())
        {
            self.hash_layout(global.ty, &mut hasher);
        }
        hasher.finish()
    }

    fn hash_layout(&self, ty: naga::Handle<naga::Type>, hasher: &mut DefaultHasher) {
        match &self.module.types[ty].inner {
            naga::TypeInner::Array { base, .. } => self.hash_layout(*base, hasher),
            naga::TypeInner::Struct { members, .. } => {
                for member in members {
                    (&member.name, member.offset).hash(hasher);
                    self.hash_layout(member.ty, hasher);
                }
            }
            plain => plain.hash(hasher),
        }
    }
}

/// Links every program in the folders under `root`.
pub fn link_all(root: &Path) -> Result<Vec<Linked>, String> {
    let children = |folder: &Path| -> Result<Vec<_>, String> {
        let entries = fs::read_dir(folder).map_err(|e| format!("{}: {e}", folder.display()))?;
        let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        paths.sort();
        Ok(paths)
    };
    let stem = |path: &Path| path.file_stem().unwrap_or_default().display().to_string();

    let mut programs = Vec::new();
    for folder in children(root)? {
        for file in children(&folder)? {
            let is_program = file.extension().is_some_and(|ext| ext == "wesl")
                && fs::read_to_string(&file)
                    .is_ok_and(|text| text.contains("@compute") || text.contains("@vertex"));
            if is_program {
                programs.push(link(root, &stem(&folder), &stem(&file))?);
            }
        }
    }
    Ok(programs)
}

fn link(root: &Path, folder: &str, name: &str) -> Result<Linked, String> {
    let path = format!("package::{folder}::{name}");
    // Rust finds resources and overrides by name, so names must survive linking.
    let options = CompileOptions { mangler: ManglerKind::None, ..Default::default() };
    let mut syntax = Compiler::new_with_resolver(options, FileResolver::new(root))
        .compile_module(&path.parse().map_err(|e| format!("{path}: {e}"))?)
        .map_err(|e| format!("{path}: {e}"))?
        .syntax;
    // The linker's order varies from run to run, which would defeat the drivers' shader caches.
    syntax.global_declarations.sort_by_cached_key(ToString::to_string);
    let source = with_numbered_bindings(&syntax);
    let module = naga::front::wgsl::parse_str(&source)
        .map_err(|e| e.emit_to_string_with_path(&source, &path))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::default())
        .validate(&module)
        .map_err(|e| e.emit_to_string_with_path(&source, &path))?;
    let name_of = |declaration: &GlobalDeclaration| match declaration {
        GlobalDeclaration::Declaration(value) => Some(value.ident.to_string()),
        GlobalDeclaration::Struct(value) => Some(value.ident.to_string()),
        GlobalDeclaration::Function(value) => Some(value.ident.to_string()),
        _ => None,
    };
    let globals =
        syntax.global_declarations.iter().filter_map(|global| name_of(global.node())).collect();
    Ok(Linked { name: name.to_owned(), source, globals, module, info })
}

/// Modules declare resources without numbers, so that any two modules can meet in one program.
fn with_numbered_bindings(syntax: &TranslationUnit) -> String {
    let mut source = String::new();
    let mut binding = 0;
    for declaration in &syntax.global_declarations {
        if let GlobalDeclaration::Declaration(variable) = declaration.node()
            && let DeclarationKind::Var(
                None | Some((AddressSpace::Uniform | AddressSpace::Storage, _)),
            ) = variable.kind
        {
            source += &format!("@group(0) @binding({binding}) ");
            binding += 1;
        }
        source += &format!("{declaration}\n");
    }
    source
}
