//! Written by `cargo xtask bundle --from`.

mod source;

const ID: &str = "@ID@";
const NAMESPACE: Option<&str> = @NAMESPACE@;

skillrack_sdk::export_source!(source::BundledSource);
