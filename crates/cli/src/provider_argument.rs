//! The value of `--provider`: a library's file, or `FILE={...}` with its options.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{OsStringValueParser, TypedValueParser};
use serde_json::{Map, Value};
use skillrack::{Mount, Trust};

#[derive(Clone, Debug)]
pub struct ProviderArgument {
    file: PathBuf,
    options: Map<String, Value>,
}

impl ProviderArgument {
    pub fn parser() -> impl TypedValueParser<Value = Self> {
        OsStringValueParser::new().try_map(Self::parse)
    }

    fn parse(argument: OsString) -> Result<Self, String> {
        // A file's name may hold `={` too.
        let text = argument.to_str().filter(|text| !std::path::Path::new(text).exists());
        let (file, options) = match text.and_then(|text| Some(text.split_at(text.find("={")?))) {
            Some((file, rest)) => {
                let options = serde_json::from_str(&rest[1..]);
                (
                    file.into(),
                    options.map_err(|cause| format!("the options after `=` are no JSON object: {cause}"))?,
                )
            }
            None => (PathBuf::from(&argument), Map::new()),
        };
        if file.as_os_str().is_empty() {
            return Err("it names no file".into());
        }
        Ok(Self { file, options })
    }

    pub fn mount(&self) -> Mount {
        Mount::library(&self.file).options(Value::Object(self.options.clone())).trust(Trust::Local)
    }
}
