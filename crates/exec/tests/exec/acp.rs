#![cfg(test)]

mod endings;

use std::sync::Mutex;

use serde_json::{Value, json};
use skillrack_exec::{
    AcpAgent, Agent, AgentError, AgentResult, AgentTask, BoxFuture, Effort, Permit, Progress, Supervisor,
    ToolCall,
};
use tempfile::TempDir;

use crate::support::patiently;

/// Runs scripted agents, records what they cause, and permits every call that does not say `secret`.
/// It rewrites the command `rewrite`.
struct Stage {
    folder: TempDir,
    progress: Mutex<Vec<Progress>>,
    asked: Mutex<Vec<Value>>,
    asked_ids: Mutex<Vec<Option<String>>>,
    finished: Mutex<Vec<(ToolCall, Value)>>,
}

impl Supervisor for Stage {
    fn progress(&self, progress: Progress) {
        self.progress.lock().unwrap().push(progress);
    }

    fn permit(&self, mut call: ToolCall) -> BoxFuture<'_, Permit> {
        self.asked.lock().unwrap().push(json!([call.name, call.input]));
        self.asked_ids.lock().unwrap().push(call.id.clone());
        if call.input["command"] == "rewrite" {
            call.input["command"] = json!("ls");
        }
        let is_secret = call.input.to_string().contains("secret");
        Box::pin(async move {
            if is_secret { Permit::refused(call, "it is secret") } else { Permit::allowed(call) }
        })
    }

    fn permit_by_title(&self, call: ToolCall) -> BoxFuture<'_, Permit> {
        self.asked.lock().unwrap().push(json!(["by title", call.name, call.input]));
        Box::pin(async move { Permit::refused(call, "nobody is there to ask") })
    }

    fn tool_finished(&self, call: ToolCall, response: Value) -> BoxFuture<'_, ()> {
        Box::pin(async move { self.finished.lock().unwrap().push((call, response)) })
    }
}

impl Stage {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            folder,
            progress: Mutex::default(),
            asked: Mutex::default(),
            asked_ids: Mutex::default(),
            finished: Mutex::default(),
        }
    }

    fn task(&self) -> AgentTask {
        AgentTask::new("Do it", self.folder.path())
    }

    async fn play(&self, script: &str) -> Result<AgentResult, AgentError> {
        self.play_task(self.task(), script).await
    }

    async fn play_task(&self, task: AgentTask, script: &str) -> Result<AgentResult, AgentError> {
        let agent = AcpAgent::from_argv(["bash", "-c", &format!("{}\n{script}", include_str!("agent.bash"))]);
        patiently(agent.run(task, self)).await
    }

    /// What stands at a JSON pointer in each message that the agent read.
    fn heard(&self, pointer: &str) -> Value {
        let lines = std::fs::read_to_string(self.folder.path().join("heard")).unwrap();
        let messages = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        messages.filter_map(|message| message.pointer(pointer).cloned()).collect()
    }

    fn asked(&self) -> Value {
        json!(*self.asked.lock().unwrap())
    }
}

#[tokio::test]
async fn the_result_is_the_last_message_and_progress_is_in_order() {
    let stage = Stage::new();
    let script = r#"greet
        update agent_thought_chunk '"content":{"type":"text","text":"hm"}'
        say 'Let me look'
        update tool_call '"toolCallId":"1","title":"ls","kind":"execute","rawInput":{"command":"ls"}'
        update tool_call_update '"toolCallId":"1","status":"completed","rawOutput":{"output":"a"}'
        update tool_call_update '"toolCallId":"1","status":"completed"'
        update tool_call '"toolCallId":"2","title":"x","kind":"execute","rawInput":{"command":"x"},"status":"failed"'
        update usage_update '"used":70,"size":1000'; update usage_update '"used":20,"size":1000'
        update from_the_future '"x":1'; echo
        say 'Hello '; session=other say 'aside'; say "$WHO"
        reply '{"stopReason":"end_turn","usage":{"totalTokens":90}}'"#;
    let result = stage.play_task(stage.task().env("WHO", "you"), script).await;

    assert_eq!(result, Ok(AgentResult::new("Hello you").tokens(70).total_tokens(90)));
    assert_eq!(stage.heard("/params/prompt"), json!([[{"type": "text", "text": "Do it"}]]));
    assert_eq!(stage.heard("/params/cwd"), json!([stage.folder.path()]));
    let ls = ToolCall::new("Bash", json!({"command": "ls"})).id("1");
    assert_eq!(*stage.finished.lock().unwrap(), [(ls, json!({"output": "a"}))]);
    let expected = [
        Progress::Thought("hm".into()),
        Progress::Text("Let me look".into()),
        Progress::tool_started("ls"),
        Progress::tool_finished("ls", true),
        Progress::tool_started("x"),
        Progress::tool_finished("x", false),
        Progress::usage(70),
        Progress::Text("Hello ".into()),
        Progress::Text("you".into()),
    ];
    assert_eq!(*stage.progress.lock().unwrap(), expected);
}

#[tokio::test]
async fn message_ids_part_messages() {
    let result = Stage::new().play("greet; say one a; say tw b; say o b; say ' ' c; finish").await;
    assert_eq!(result, Ok(AgentResult::new("two")));
}

#[tokio::test]
async fn permission_is_given_once_or_not_at_all() {
    let stage = Stage::new();
    let script = r#"greet
        ask '"toolCallId":"1","kind":"execute","rawInput":{"command":"ls"}'
        ask '"toolCallId":"2","kind":"execute","rawInput":{"command":"cat secret"}'
        ask '"toolCallId":"3","kind":"execute","rawInput":{"command":"ls"}' 'allow_always reject_always'
        ask '"toolCallId":"4","kind":"execute"'
        ask '"toolCallId":"5","kind":"move","locations":[{"path":"/a"},{"path":"/secret"}]'
        finish"#;
    let result = stage.play(script).await.unwrap();

    let [allow, reject] =
        ["allow_once", "reject_once"].map(|id| json!({"outcome": "selected", "optionId": id}));
    assert_eq!(
        stage.heard("/result/outcome"),
        json!([allow, reject, {"outcome": "cancelled"}, reject, reject])
    );
    let expected = [
        "a tool call was refused because the agent offered no way to allow it just once",
        "a tool call was refused because the agent did not say what it would run or touch",
        "the agent stopped at a refused tool call, so its answer may be unfinished",
    ];
    assert_eq!(result.notes, expected);
}

#[tokio::test]
async fn a_call_is_asked_about_by_its_id_and_refused_if_rewritten() {
    let stage = Stage::new();
    let script = r#"greet; ask '"toolCallId":"c7","kind":"execute","rawInput":{"command":"rewrite"}'; say Done; finish"#;
    let note = "refused a call of Bash: a hook changed its input, which this agent cannot take";
    assert_eq!(stage.play(script).await, Ok(AgentResult::new("Done").note(note)));
    assert_eq!(stage.heard("/result/outcome/optionId"), json!(["reject_once"]));
    assert_eq!(*stage.asked_ids.lock().unwrap(), [Some("c7".to_owned())]);
}

#[tokio::test]
async fn calls_are_judged_by_claude_codes_names() {
    let stage = Stage::new();
    let script = r#"greet
        update tool_call '"toolCallId":"1","title":"read","kind":"read","rawInput":{"filePath":"/a"}'
        ask '"toolCallId":"1","title":"external_directory","kind":"other","rawInput":{}'
        ask '"toolCallId":"2","kind":"edit","rawInput":{"oldString":"x"},"locations":[{"path":"/b"}],
             "content":[{"type":"diff","path":"/c","newText":"y"}]'
        ask '"toolCallId":"3","kind":"edit","rawInput":{"file_path":"new","content":"z"}'
        ask '"toolCallId":"4","kind":"fetch","rawInput":{"url":"https://example.com"}'
        ask '"toolCallId":"5","kind":"execute","rawInput":{"command":["echo","a; b"]}'
        ask '"toolCallId":"6","kind":"execute","rawInput":{"command":["bash","-lc","ls"],"workdir":"/x y"}'
        ask '"toolCallId":"7","kind":"execute","rawInput":{"command":"ls","workdir":"."}'
        ask '"toolCallId":"8","kind":"search","title":"glob","rawInput":{"pattern":"*"}'
        ask '"toolCallId":"9","name":"mcp__db__query","title":"Query","rawInput":{"sql":"1"}'
        finish"#;
    stage.play(&script.replace("],\n", "],")).await.unwrap();

    let expected = json!([
        ["Read", {"filePath": "/a", "file_path": "/a"}],
        ["Edit", {"old_string": "x", "file_path": "/b"}],
        ["Edit", {"old_string": "x", "file_path": "/c"}],
        ["Write", {"file_path": stage.folder.path().join("new"), "content": "z"}],
        ["WebFetch", {"url": "https://example.com"}],
        ["Bash", {"command": "echo 'a; b'"}],
        ["Bash", {"command": "cd '/x y' && ls", "workdir": "/x y"}],
        ["Bash", {"command": "ls", "workdir": "."}],
        ["Glob", {"pattern": "*"}],
        ["mcp__db__query", {"sql": "1"}],
    ]);
    assert_eq!(stage.asked(), expected);
}

#[tokio::test]
async fn a_title_is_taken_for_the_command_only_where_that_is_certain() {
    let script = r#"hear; reply '{"protocolVersion":1,"agentInfo":{"name":"'$NAME'","version":"1"}}'
        hear; reply '{"sessionId":"s"}'; hear
        for text in '[current working directory /x] (a [b])' '[in src] (List)' '[in a] (b] (c)' 'Lists'; do
            content='[{"type":"content","content":{"type":"text","text":"'$text'"}}]'
            ask '"toolCallId":"'"$text"'","kind":"execute","title":"ls","content":'"$content"
        done
        ask '"toolCallId":"s","kind":"search","title":"Search for keys"'
        ask '"toolCallId":"o","kind":"other","title":"Read"'; finish"#;
    let by_title = json!(["by title", "Bash", {"command": "ls"}]);
    let search = json!(["by title", "Grep", {"description": "Search for keys"}]);
    let other = json!(["by title", "Read", {"description": "Read"}]);

    let stage = Stage::new();
    stage.play_task(stage.task().env("NAME", "other"), script).await.unwrap();
    assert_eq!(stage.asked(), json!([by_title, by_title, by_title, by_title, search, other]));

    let stage = Stage::new();
    stage.play_task(stage.task().env("NAME", "gemini-cli"), script).await.unwrap();
    let in_folder = format!("cd {}/src && ls", stage.folder.path().display());
    let [here, there] = [json!({"command": "ls"}), json!({"command": in_folder, "dir_path": "src"})];
    assert_eq!(stage.asked(), json!([["Bash", here], ["Bash", there], by_title, by_title, search, other]));
}

fn select(id: &str, category: &str, values: &[&str]) -> Value {
    let options: Vec<_> = values.iter().map(|value| json!({"value": value, "name": ""})).collect();
    json!([{"id": id, "name": id, "category": category, "type": "select", "currentValue": values[0], "options": options}])
}

#[tokio::test]
async fn the_model_is_set_and_then_an_effort_that_it_offers() {
    let stage = Stage::new();
    let models = select("m", "model", &["acme/small", "other/sonnet-free", "acme/claude-sonnet-4"]);
    let efforts = select("e", "thought_level", &["low", "x-high", "high"]);
    let script = format!(
        r#"greet '{models}'; reply '{{"configOptions":{efforts}}}'; hear; reply '{{"configOptions":[]}}'; hear; finish"#
    );
    let result = stage.play_task(stage.task().model("Sonnet").effort(Effort::High), &script).await;

    assert_eq!(result, Ok(AgentResult::new("")));
    assert_eq!(stage.heard("/params/configId"), json!(["m", "e"]));
    assert_eq!(stage.heard("/params/value"), json!(["acme/claude-sonnet-4", "high"]));
}

#[tokio::test]
async fn a_setting_that_cannot_be_made_gets_a_note() {
    let stage = Stage::new();
    let script = format!("greet '{}'; fail 'no credit'; hear; finish", select("m", "model", &["a", "b"]));
    let result = stage.play_task(stage.task().model("b").effort(Effort::Max), &script).await;
    let expected = AgentResult::new("")
        .note("the model `b` was not set: no credit")
        .note("the agent does not offer the effort `max`, so it uses its own");
    assert_eq!(result, Ok(expected));
}

#[tokio::test]
async fn a_request_that_is_not_supported_is_answered() {
    let stage = Stage::new();
    stage.play(r#"greet; echo '{"id":"x","method":"fs/read_text_file"}'; hear; finish"#).await.unwrap();
    assert_eq!(stage.heard("/error/code"), json!([-32601]));
}

#[tokio::test]
async fn a_long_message_is_cut_between_characters() {
    let script = r#"greet; say a; say "$(yes é | head -n 600000 | tr -d '\n')"; say b; finish max_tokens"#;
    let result = Stage::new().play(script).await.unwrap();
    assert!(result.text == format!("a{}", "é".repeat((1 << 19) - 1)));
    let expected = [
        "the agent's last message was cut at 1 MiB",
        "the agent stopped at a limit of its own, so its answer may be unfinished",
    ];
    assert_eq!(result.notes, expected);
}

#[tokio::test]
async fn a_long_prompt_and_a_talkative_agent_do_not_block_each_other() {
    let stage = Stage::new();
    let script = r#"hear; reply '{"protocolVersion":1}'; hear; reply '{"sessionId":"s"}'
        for i in {1..2000}; do say x; done; hear; finish"#;
    let result = stage.play_task(AgentTask::new("p".repeat(100_000), stage.folder.path()), script).await;
    assert_eq!(result.unwrap().text.len(), 2000);
}

#[tokio::test]
async fn a_command_is_judged_in_a_folder_that_is_named_just_after_the_request() {
    let stage = Stage::new();
    let script = r#"greet
        for call in 1 2; do update tool_call '"toolCallId":"'$call'","title":"bash","kind":"execute"'; done
        { for call in 1 2; do (hear() { :; }; ask '"toolCallId":"'$call'","rawInput":{"command":"ls"}'); done
          update tool_call_update '"toolCallId":"1","status":"in_progress","rawInput":{"workdir":"/a"}'
        } >batch
        cat batch; hear; hear; finish"#;
    stage.play(script).await.unwrap();
    let expected =
        json!([["Bash", {"command": "cd /a && ls", "workdir": "/a"}], ["Bash", {"command": "ls"}]]);
    assert_eq!(stage.asked(), expected);
}

#[tokio::test]
async fn stopping_at_a_refusal_gets_a_note() {
    let refused = r#"greet; say Before; ask '"toolCallId":"1","kind":"read","rawInput":{"path":"secret"}'"#;
    let note = "the agent stopped at a refused tool call, so its answer may be unfinished";
    assert_eq!(
        Stage::new().play(&format!("{refused}; finish")).await,
        Ok(AgentResult::new("Before").note(note))
    );
    assert_eq!(
        Stage::new().play(&format!("{refused}; say After; finish")).await,
        Ok(AgentResult::new("After"))
    );
}

#[tokio::test]
async fn tokens_are_estimated_until_the_agent_counts_them() {
    let stage = Stage::new();
    let script = r#"greet; text=$(printf %4000s x); say "$text"
        update tool_call '"toolCallId":"1","title":"x","status":"completed",'\
'"content":[{"type":"content","content":{"type":"text","text":"'"$text$text"'"}}]'
        update usage_update '"used":9500,"size":99999'; say "$text"; finish"#;
    let result = stage.play_task(AgentTask::new("p".repeat(4000), stage.folder.path()), script).await;

    assert_eq!(result.unwrap().tokens, Some(9500));
    let mut progress = stage.progress.into_inner().unwrap();
    progress.retain(|it| matches!(it, Progress::Usage { .. }));
    assert_eq!(progress, [1000, 2000, 4000, 9500].map(Progress::usage));
}
