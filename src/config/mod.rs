//! Settings and their precedence, endpoints, and the proxy.

mod endpoint;
mod http;
mod keys;
mod mcp;
mod models;
mod paths;
mod private;
mod project;
mod proxy;
mod service;
mod settings;

pub use endpoint::*;
pub use http::*;
pub use keys::*;
pub use mcp::*;
pub use models::*;
pub use paths::*;
pub use private::*;
pub use project::*;
pub use proxy::*;
pub use service::*;
pub use settings::*;

/// The host's environment, as it was when the plugin loaded. The core never reads the process's own.
pub type Env = std::collections::HashMap<String, String>;
