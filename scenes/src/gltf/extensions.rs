//! Which required extensions a file may have.

/// Those that are read.
const READ: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
];

/// Those that only describe the triangles, or what may be done with them.
const DESCRIPTIVE: &[&str] = &[
    "AGI_articulations",
    "CESIUM_primitive_outline",
    "EXT_mesh_manifold",
    "EXT_mesh_primitive_edge_visibility",
    "GODOT_single_root",
    "GRIFFEL_bim_data",
    "KHR_implicit_shapes",
    "KHR_interactivity",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "MPEG_viewport_recommended",
    "MSFT_lod",
];

/// Words in a name, after the vendor's, that show it to be about looks, sound, physics or metadata.
const TOPICS: &[&str] = &[
    "audio",
    "blend",
    "collider",
    "collision",
    "features",
    "lights",
    "material",
    "materials",
    "metadata",
    "packing",
    "physics",
    "technique",
    "techniques",
    "texture",
    "xmp",
];

/// Whether an extension is read here, or leaves the geometry as it is.
pub(super) fn is_supported(extension: &str) -> bool {
    READ.contains(&extension)
        || DESCRIPTIVE.contains(&extension)
        || extension.split('_').skip(1).any(|word| TOPICS.contains(&word))
}
