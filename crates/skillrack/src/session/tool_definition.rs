//! The tools that a host hands to its model.

use serde_json::{Value, json};

/// A tool, in the terms that every model API takes.
///
/// ```
/// let tool = skillrack::ToolDefinition::skill();
/// let for_openai = serde_json::json!({
///     "type": "function",
///     "function": { "name": tool.name, "description": tool.description, "parameters": tool.input_schema },
/// });
/// assert_eq!(for_openai["function"]["parameters"]["required"][0], "skill");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolDefinition {
    /// Its name.
    pub name: String,
    /// What the model is told about it.
    pub description: String,
    /// The JSON Schema of its input.
    pub input_schema: Value,
}

impl ToolDefinition {
    /// `Skill`, `SkillSearch` and `SkillFile`. [`Session::call_tool`](crate::Session::call_tool) answers them.
    pub fn all() -> [Self; 3] {
        [Self::skill(), Self::search(), Self::file()]
    }

    /// `Skill`, with `skill` and `args`.
    pub fn skill() -> Self {
        Self::new(
            "Skill",
            "Load a skill: instructions written for one kind of task. When an available skill fits the task, \
             or the user names one as /name, call this first and follow what it returns. Use only names \
             that were listed or found by a search. Do not load a skill again that is already in the conversation.",
            json!({
                "skill": { "type": "string", "description": "The skill's name, exactly as listed." },
                "args": { "type": "string", "description": "Its arguments, as the user would type them after the name." },
            }),
            &["skill"],
        )
    }

    /// `SkillSearch`, with `query`.
    pub fn search() -> Self {
        Self::new(
            "SkillSearch",
            "Find skills for a task, among all that are installed. The list of available skills may be cut short, \
             so search before you conclude that none fits. Returns names and descriptions, best first.",
            json!({ "query": { "type": "string", "description": "The task, in keywords or in full." } }),
            &["query"],
        )
    }

    /// `SkillFile`, with `skill` and `path`, for skills whose files are not on the model's disk.
    pub fn file() -> Self {
        Self::new(
            "SkillFile",
            "Read a file that belongs to a skill, such as a reference that its instructions point to.",
            json!({
                "skill": { "type": "string", "description": "The skill's name." },
                "path": { "type": "string", "description": "The file's path inside the skill, such as references/api.md." },
            }),
            &["skill", "path"],
        )
    }

    fn new(name: &str, description: &str, properties: Value, required: &[&str]) -> Self {
        let input_schema = json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false });
        Self { name: name.into(), description: description.into(), input_schema }
    }
}
