//! Every team has a controller, and most of its memory is its own code. So a release is linked to load little of it.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=seldom.ld");
    let is = |name, value| env::var(name).is_ok_and(|it| it == value);
    if is("PROFILE", "release") && is("CARGO_CFG_TARGET_OS", "linux") {
        // The loader reads every relocation. Packed ones take a hundredth of the room, and need glibc 2.36.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
        println!("cargo::rustc-link-arg-bins=-T{}/seldom.ld", env!("CARGO_MANIFEST_DIR"));
    }
}
