//! Gives the shared library the name by which programs look for it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        // A thread may still be ending after the library has been closed, so its code must stay mapped.
        Ok("linux") => println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libshaderkiln.so,-z,nodelete"),
        Ok("macos") => println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libshaderkiln.dylib"),
        _ => {}
    }
}
