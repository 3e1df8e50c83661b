// Vectors from the eye: in grid units on a plane, and in the world's metres on an ellipsoid.
// Twin of src/lod/eye.rs.

override CURVED: bool = false;
override PARALLEL: bool = false;

struct Eye {
    whole: vec3<i32>,
    rest: vec4<f32>,
    ahead: vec4<f32>,
    globe: Globe,
}

// Integers are subtracted first, so precision is best near the eye wherever that is.
fn from_whole(eye: Eye, point: vec3<i32>) -> vec4<f32> {
    if CURVED {
        return spot_at(eye.globe, point - eye.whole).reach;
    }
    return vec4(vec3<f32>(point - eye.whole), 0.0);
}
