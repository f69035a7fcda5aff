//! An agent with skills and a shell, on any OpenAI-compatible endpoint. Each line of input is one turn.
//! Set `OPENAI_BASE_URL`, `OPENAI_API_KEY` and `OPENAI_MODEL`, and `MANAGED_DIR` to move the policy folder.
#![allow(clippy::print_stdout, reason = "it is a program")]

use std::env::var;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use skillrack::exec::{Command, Executor, LocalExecutor};
use skillrack::{
    Budget, Call, Environment, Inline, Invocation, Rack, Session, ToolCall, ToolContent, ToolDefinition,
};

#[tokio::main]
async fn main() -> Result<()> {
    let mut environment = Environment::of_process();
    if let Ok(folder) = var("MANAGED_DIR") {
        environment = environment.managed_dir(folder);
    }
    let rack = Rack::builder(".").standard_sources().environment(environment).open().await?;
    let session = rack.session();
    let listing = session.listing(Budget::for_context(128_000)).text;
    let mut history = vec![json!({ "role": "system", "content": format!("Your skills:\n{listing}") })];
    for line in std::io::stdin().lines() {
        let line = line?;
        session.begin_turn(&line);
        match turn(&session, &mut history, line).await {
            Ok(answer) => println!("{answer}"),
            Err(error) => println!("error: {error:#}"),
        }
    }
    rack.close().await;
    Ok(())
}

async fn turn(session: &Session, history: &mut Vec<Value>, line: String) -> Result<String> {
    let mut model = var("OPENAI_MODEL").context("OPENAI_MODEL")?;
    let said = match Call::parse(&line) {
        Some(call) => follow(&session.invoke(call).await?, &mut model)?
            .messages()
            .iter()
            .map(|it| it.text.clone())
            .collect(),
        None => vec![line],
    };
    history.extend(said.iter().map(|text| json!({ "role": "user", "content": text })));
    loop {
        let reply = complete(&model, history).await?;
        history.push(reply.clone());
        let Some(calls) = reply["tool_calls"].as_array().filter(|calls| !calls.is_empty()) else {
            return Ok(reply["content"].as_str().unwrap_or_default().to_owned());
        };
        for call in calls {
            let outcome = use_tool(session, &call["function"], &mut model).await;
            let text = outcome.unwrap_or_else(|error| format!("Error: {error}"));
            history.push(json!({ "role": "tool", "tool_call_id": call["id"], "content": text }));
        }
    }
}

async fn use_tool(session: &Session, function: &Value, model: &mut String) -> Result<String> {
    let input = serde_json::from_str(function["arguments"].as_str().unwrap_or("{}"))?;
    let call = ToolCall::new(function["name"].as_str().unwrap_or_default(), input);
    if call.name != "Bash" {
        let answer = session.call_tool(call).await?;
        if let ToolContent::Skill(invocation) = &answer.content {
            follow(invocation, model)?;
        }
        return Ok(answer.text);
    }
    let check = session.check_tool(call).await;
    ensure!(check.decision.is_allowed(), "not permitted: {}", check.decision.cause);
    let script = check.call.input["command"].as_str().context("`command` is missing")?;
    let command = Command::bash(script, session.rack().cwd()).merge_stderr(true).output_cap(30_000);
    let output = String::from_utf8_lossy(&LocalExecutor::new().run(command).await?.stdout).into_owned();
    let after = session.after_tool(check.call, json!({ "stdout": output })).await;
    Ok([vec![output], check.hooks.context, after.context, Vec::from_iter(after.block)].concat().join("\n\n"))
}

/// Switches to the model that the skill asks for.
fn follow<'a>(invocation: &'a Invocation, model: &mut String) -> Result<&'a Inline> {
    let Invocation::Inline(inline) = invocation else { bail!("this host runs no forks") };
    if let Some(wanted) = &inline.context_change().model {
        model.clone_from(wanted);
    }
    Ok(inline)
}

async fn complete(model: &str, history: &[Value]) -> Result<Value> {
    let of_skills = ToolDefinition::all().map(
        |tool| json!({ "name": tool.name, "description": tool.description, "parameters": tool.input_schema }),
    );
    let input = json!({ "type": "object", "properties": { "command": { "type": "string" } } });
    let bash = json!({ "name": "Bash", "description": "Run a shell command.", "parameters": input });
    let tools: Vec<_> =
        of_skills.iter().chain([&bash]).map(|it| json!({ "type": "function", "function": it })).collect();
    let url = format!("{}/chat/completions", var("OPENAI_BASE_URL").context("OPENAI_BASE_URL")?);
    let request = reqwest::Client::new().post(url).bearer_auth(var("OPENAI_API_KEY").unwrap_or_default());
    let response =
        request.json(&json!({ "model": model, "messages": history, "tools": tools })).send().await?;
    let body: Value = response.error_for_status()?.json().await?;
    body.pointer("/choices/0/message").cloned().context("the reply has no message")
}
