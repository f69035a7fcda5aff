//! The key `search` of the configuration.

use std::path::{Path, PathBuf};

use skillrack_model::Severity;

use super::Places;
use super::config::report_unknown;
use super::fields::Fields;
use super::json_file::Object;

#[derive(Clone, Debug, Default)]
pub(crate) struct SearchConfig {
    pub(crate) semantic: Option<bool>,
    /// The folder of a model to use in place of the default one.
    pub(crate) model: Option<PathBuf>,
}

impl SearchConfig {
    /// Lays one file's choices over those read so far.
    pub(super) fn merge(&mut self, places: &Places, top: &Object, fields: &mut Fields<'_>) {
        let Some(search) = fields.object(top, "search") else { return };
        report_unknown(search, &["semantic", "model"], Severity::Warning, fields);
        self.semantic = fields.boolean(search, "semantic").or(self.semantic);
        if let Some(model) = fields.text(search, "model") {
            self.model = Some(places.resolve(Path::new(model), fields.path.parent().unwrap_or(fields.path)));
        }
    }
}
