fn main() {
    // The migrations are compiled in, and a new file there changes no source file.
    println!("cargo::rerun-if-changed=migrations");
}
