// The six faces of a cube of maps around a lamp: +x, -x, +y, -y, +z and -z.

const CUBE_FACES: u32 = 6;

// Turns a vector so that z goes out through a face.
fn in_face(vector: vec3f, face: u32) -> vec3f {
    let turned = select(select(vector.yzx, vector.zxy, face / 2 == 1), vector, face / 2 == 2);
    return vec3f(turned.xy, select(turned.z, -turned.z, face % 2 == 1));
}

// Turns it back.
fn from_face(vector: vec3f, face: u32) -> vec3f {
    let turned = vec3f(vector.xy, select(vector.z, -vector.z, face % 2 == 1));
    return select(select(turned.zxy, turned.yzx, face / 2 == 1), turned, face / 2 == 2);
}

// `doubt` nudges a close call either way.
fn face_toward(offset: vec3f, doubt: f32) -> u32 {
    let size = abs(offset) * vec3f(1 - doubt, 1, 1 + doubt);
    if size.x > max(size.y, size.z) {
        return u32(offset.x < 0);
    }
    return select(4 + u32(offset.z < 0), 2 + u32(offset.y < 0), size.y > size.z);
}
