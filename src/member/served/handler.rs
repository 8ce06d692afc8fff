//! A toolbox in MCP's words.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio_util::sync::CancellationToken;

use crate::member::Toolbox;
use crate::ports::ChildTool;

#[derive(Clone)]
pub struct Handler {
    pub toolbox: Arc<dyn Toolbox>,
    pub closed: CancellationToken,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool =
            |it: ChildTool| Tool::new(it.name, it.description, it.parameters.as_object().cloned().unwrap_or_default());
        Ok(ListToolsResult::with_all_items(self.toolbox.tools().into_iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (name, abort) = (request.name.into_owned(), self.closed.child_token());
        if !self.toolbox.tools().iter().any(|tool| tool.name == name) {
            return Err(ErrorData::invalid_params(format!("There is no tool {name}"), None));
        }
        let _abandoned = abort.clone().drop_guard();
        let mut call = self.toolbox.call_in_full(name, request.arguments.unwrap_or_default().into(), abort.clone());
        let result = tokio::select! {
            result = &mut call => result,
            () = context.ct.cancelled() => {
                abort.cancel();
                call.await
            }
        };
        Ok(result.into())
    }
}
