//! Compiles the formats that only a server needs.

fn main() {
    wireloom_codegen::build("src/formats.mpl");
}
