//! Loads each library that is named, and prints its skills and their files. The tests also use it
//! as the program that runs an isolated library.

#![allow(clippy::print_stdout)]

use std::env;
use std::error::Error;

use skillrack_loader::{Library, LoadOptions};
use skillrack_sdk::{Collected, Context};

fn main() -> Result<(), Box<dyn Error>> {
    skillrack_loader::serve_if_child();
    for path in env::args_os().skip(1) {
        let library = Library::load(path.as_ref(), &LoadOptions::new(env!("CARGO_PKG_VERSION")))?;
        let source = library.open(Context::new("{}"))?;
        for entry in Collected::gather(|listing| source.list(listing))?.entries {
            let document = source.get(&entry.key)?;
            println!("{}:{}\n{}", library.description().id, entry.name, document.bytes.escape_ascii());
            for file in source.files(&entry.key)? {
                let bytes = source.read_file(&entry.key, &document.revision, &file.path)?;
                println!("{}\n{}", file.path, bytes.escape_ascii());
            }
        }
        source.close();
    }
    Ok(())
}
