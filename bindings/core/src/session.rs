//! The methods of a session.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use skillrack::{Budget, Call, Caller, Hit, HookEvent, Invocation, ListingFormat, Skill, ToolContent};

use crate::callbacks::ApprovalForm;
use crate::fork::{Fork, SupervisorLink};
use crate::json::{Args, Bytes};
use crate::object::{Kind, Returned};
use crate::rack::Rack;
use crate::{Error, Result, adapter};

const DEFAULT_CONTEXT_TOKENS: u64 = 200_000;
const DEFAULT_RESULTS: usize = 10;
const FORMATS: [(&str, ListingFormat); 2] = [("lines", ListingFormat::Lines), ("xml", ListingFormat::Xml)];

#[derive(Clone)]
pub(crate) struct Session {
    pub(crate) inner: skillrack::Session,
    pub(crate) rack: Arc<Rack>,
    /// If it is a fork's own session.
    pub(crate) supervisor: Option<SupervisorLink>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum Arguments {
    Text(String),
    Tokens(Vec<String>),
}

impl Session {
    pub(crate) fn call_now(&self, method: &str, args: Args) -> Result<Returned> {
        let session = &self.inner;
        match method {
            "id" => return Returned::value(session.id()),
            "skills" => return Returned::value(session.skills()),
            "skill" => return Returned::value(session.skill(&args.only::<String>("name")?)),
            "open_requests" => return Returned::value(session.open_requests()),
            "save" => return Returned::value(session.save()),
            "system_prompt" => return Returned::value(adapter::system_prompt(session, args.read(budget)?)),
            "listing" => {
                let (budget, format) = args.read(listing_shape)?;
                return Returned::value(session.listing_as(budget, format));
            }
            "begin_turn" => session.begin_turn(&args.only::<String>("message")?),
            "end_turn" => session.end_turn(),
            "forget_prompts" => session.forget_prompts(),
            _ => return Err(Error::no_method(method)),
        }
        Returned::value(())
    }

    pub(crate) async fn call(&self, method: &str, args: Args) -> Result<Returned> {
        let session = &self.inner;
        let finished_call = |args: &mut Args| Ok((args.tool_call()?, args.or_default::<Value>("response")?));
        match method {
            "search" => {
                let (query, by, limit) = args.read(|it| {
                    Ok((it.required::<String>("query")?, it.optional("by")?, it.optional("limit")?))
                })?;
                hits(
                    &session
                        .search(by.unwrap_or(Caller::Model), &query, limit.unwrap_or(DEFAULT_RESULTS))
                        .await,
                )
            }
            "listing_for" => {
                let (message, (budget, format)) =
                    args.read(|it| Ok((it.required::<String>("message")?, listing_shape(it)?)))?;
                Returned::value(session.listing_for(&message, budget, format).await)
            }
            "suggest" => hits(&session.suggest(&args.only::<String>("message")?).await),
            "touch" => Returned::value(session.touch(args.only::<Vec<String>>("files")?).await),
            "invoke" => {
                let (form, fork) = self.invocation(session.invoke(args.read(skill_call)?).await?);
                Returned::with(form, fork)
            }
            "dry_run" => Returned::value(session.dry_run(args.read(skill_call)?).await?),
            "call_tool" => {
                let answer = session.call_tool(args.read(Args::tool_call)?).await?;
                let (invocation, fork) = match answer.content {
                    ToolContent::Skill(invocation) => self.invocation(*invocation),
                    _ => (Value::Null, None),
                };
                Returned::with(json!({ "text": answer.text, "invocation": invocation }), fork)
            }
            "check_tool" => Returned::value(session.check_tool(args.read(Args::tool_call)?).await),
            "after_tool" => {
                let (call, response) = args.read(finished_call)?;
                Returned::value(session.after_tool(call, response).await)
            }
            "fire" => {
                let (event, fields) = args.read(|it| {
                    Ok((it.required::<String>("event")?, it.or_default::<Map<_, _>>("fields")?))
                })?;
                let event: HookEvent =
                    event.parse().map_err(|_| Error::invalid(format!("{event:?} is not a hook event")))?;
                Returned::value(session.fire(event, fields.into()).await)
            }
            "answer" => {
                let (request, approval) = args.read(|it| {
                    Ok((it.required::<String>("request")?, it.required::<ApprovalForm>("approval")?))
                })?;
                Returned::value(session.answer(&request, approval.into()).await?)
            }
            "contents" => Returned::value(session.contents(&self.find(args.only("skill")?).await?).await?),
            "files" => {
                let files = session.files(&self.find(args.only("skill")?).await?).await?;
                let forms = files
                    .iter()
                    .map(|it| json!({ "path": it.path, "size": it.size, "executable": it.executable }));
                Returned::value(forms.collect::<Value>())
            }
            "read_file" => {
                let (skill, path) =
                    args.read(|it| Ok((it.required("skill")?, it.required::<String>("path")?)))?;
                Returned::value(Bytes(session.read_file(&self.find(skill).await?, &path).await?))
            }
            "before_step" => {
                let (call, approval) =
                    args.read(|it| Ok((it.tool_call()?, it.optional::<ApprovalForm>("approval")?)))?;
                adapter::before_step(self, call, approval.map(Into::into)).await
            }
            "after_step" => {
                let (call, response) = args.read(finished_call)?;
                Returned::value(adapter::after_step(session, call, response).await?)
            }
            _ => Err(Error::no_method(method)),
        }
    }

    /// Returns the command line's form of an invocation with what a host needs besides, and its fork.
    pub(crate) fn invocation(&self, invocation: Invocation) -> (Value, Option<Kind>) {
        let mut form = json!(invocation);
        match invocation {
            Invocation::Inline(inline) => {
                form["messages"] = json!(inline.messages());
                (form, None)
            }
            Invocation::Fork(fork) => {
                form["messages"] = json!([]);
                form["fork"] = json!({ "id": fork.id(), "agent_type": fork.agent_type(), "background": fork.may_run_in_background() });
                (form, Some(Kind::Fork(Arc::new(Fork::new(fork, self.rack.clone())))))
            }
        }
    }

    async fn find(&self, name: String) -> Result<Skill> {
        self.inner.find(&name).await.ok_or_else(|| Error::unknown_skill(&name))
    }
}

fn listing_shape(args: &mut Args) -> Result<(Budget, ListingFormat)> {
    Ok((budget(args)?, args.choice("format", &FORMATS)?.unwrap_or_default()))
}

fn budget(args: &mut Args) -> Result<Budget> {
    match (args.optional("context_tokens")?, args.optional("width")?) {
        (Some(_), Some(_)) => Err(Error::invalid("give `context_tokens` or `width`, not both")),
        (None, Some(width)) => Ok(Budget::width(width)),
        (tokens, None) => Ok(Budget::for_context(tokens.unwrap_or(DEFAULT_CONTEXT_TOKENS))),
    }
}

/// The caller is the model unless `by` says otherwise, since the model may do less.
fn skill_call(args: &mut Args) -> Result<Call> {
    let call = Call::new(args.optional("by")?.unwrap_or(Caller::Model), args.required::<String>("name")?);
    let call = match args.optional("args")? {
        Some(Arguments::Text(text)) => call.args(text),
        Some(Arguments::Tokens(tokens)) => call.tokens(tokens),
        None => call,
    };
    Ok(args.optional::<String>("call_id")?.into_iter().fold(call, Call::id))
}

fn hits(hits: &[Hit]) -> Result<Returned> {
    let form = |hit: &Hit| json!({ "name": hit.skill.name(), "score": hit.score, "skill": hit.skill });
    Returned::value(hits.iter().map(form).collect::<Value>())
}
