//! Links the module as Node expects on each platform.

fn main() {
    napi_build::setup();
}
