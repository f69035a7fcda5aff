//! Routes each MCP method.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse,
    GetSkillRequestParams, GetSkillResult, Implementation, ListPromptsResult, ListResourcesResult,
    ListSkillsResult, ListToolsResult, PaginatedRequestParams, ReadResourceDirectoryRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use skillrack::{Skill, ToolCall};

use crate::agents::Agent;
use crate::extension::Extension;
use crate::owned_work::WorkSender;
use crate::served_skills::ServedSkills;
use crate::{MCP_SOURCE, listing, notices, prompts, tools};

/// What this server and the MCP source both call themselves.
const NAME: &str = "skillrack";
const QUOTED_CHARS: usize = 300;

type Context = RequestContext<RoleServer>;
type Answer<T> = Result<T, ErrorData>;

#[derive(Clone)]
pub(crate) struct Handler {
    pub(crate) served: Arc<ServedSkills>,
    pub(crate) extension: Arc<Extension>,
    /// Where invocations go if they can run commands.
    owner: Option<WorkSender>,
}

pub(crate) struct ListRequest {
    pub(crate) cursor: Option<String>,
    is_from_skillrack: bool,
}

impl Handler {
    pub(crate) fn new(served: Arc<ServedSkills>, owner: Option<WorkSender>) -> Self {
        Self { extension: Arc::new(Extension::new(served.clone())), served, owner }
    }

    /// Dropping an invocation is what ends its commands.
    async fn until_cancelled<T: Send + 'static>(
        &self,
        context: &Context,
        work: impl Future<Output = Answer<T>> + Send + 'static,
    ) -> Answer<T> {
        let work = context.ct.clone().run_until_cancelled_owned(Box::pin(work));
        let answer = match &self.owner {
            Some(owner) => owner.run(work).await.flatten(),
            None => work.await,
        };
        answer.unwrap_or_else(|| Err(ErrorData::internal_error("the request was cancelled", None)))
    }
}

impl ListRequest {
    fn new(params: Option<PaginatedRequestParams>, context: &Context) -> Self {
        Self::of_client(params.and_then(|params| params.cursor), context.client_info().as_ref())
    }

    pub(crate) fn of_client(cursor: Option<String>, client: Option<&Implementation>) -> Self {
        Self { cursor, is_from_skillrack: client.is_some_and(|client| client.name == NAME) }
    }

    /// Servers that list each other would pass MCP skills round for ever, under ever longer names.
    pub(crate) fn wants(&self, skill: &Skill) -> bool {
        !self.is_from_skillrack || skill.source() != MCP_SOURCE
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_skills_with_directory_read();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new(NAME, env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_skills(
        &self,
        params: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListSkillsResult> {
        self.extension.list_skills(ListRequest::new(params, &context)).await
    }

    async fn get_skill(&self, params: GetSkillRequestParams, _: Context) -> Answer<GetSkillResult> {
        Ok(GetSkillResult::new(self.extension.manifest(&params.uri).await?.entry()))
    }

    async fn list_resources(
        &self,
        params: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListResourcesResult> {
        self.extension.list_resources(ListRequest::new(params, &context)).await
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        _: Context,
    ) -> Answer<ReadResourceResponse> {
        self.extension.read_file(&params.uri).await.map(Into::into)
    }

    async fn read_resource_directory(
        &self,
        params: ReadResourceDirectoryRequestParams,
        _: Context,
    ) -> Answer<ListResourcesResult> {
        self.extension.read_directory(&params.uri, params.cursor.as_deref()).await
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListToolsResult> {
        let agent = context.client_info().and_then(|client| Agent::named(&client.name));
        let listing = listing::for_client(&self.served, agent).await;
        Ok(ListToolsResult::with_all_items(tools::list(&self.served, &listing)))
    }

    async fn call_tool(&self, params: CallToolRequestParams, context: Context) -> Answer<CallToolResponse> {
        let (served, input) = (self.served.clone(), params.arguments.unwrap_or_default().into());
        let call = async move { tools::call(&served, ToolCall::new(params.name, input)).await };
        self.until_cancelled(&context, call).await.map(Into::into)
    }

    async fn list_prompts(
        &self,
        params: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListPromptsResult> {
        prompts::list(&self.served, &ListRequest::new(params, &context))
    }

    async fn get_prompt(
        &self,
        params: GetPromptRequestParams,
        context: Context,
    ) -> Answer<GetPromptResponse> {
        let (served, arguments) = (self.served.clone(), params.arguments.unwrap_or_default());
        let get = async move { prompts::get(&served, &params.name, &arguments).await };
        self.until_cancelled(&context, get).await.map(Into::into)
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(notices::offered())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Answer<()> {
        tokio::select! {
            () = notices::tell_subscriber(&subscription, self.served.changes()) => {}
            () = subscription.cancelled() => {}
        }
        Ok(())
    }
}

/// Quotes a client's or an author's text in a message, cut short and with control characters escaped.
pub(crate) fn quoted(text: &str) -> String {
    skillrack_model::text::excerpt_up_to(text, QUOTED_CHARS)
}

pub(crate) fn explain(error: &skillrack::Error) -> String {
    error.hint().map_or_else(|| error.to_string(), |hint| format!("{error} ({hint})"))
}
