//! Settings and their precedence, endpoints, and the proxy.

mod endpoint;
mod paths;
mod private;
mod service;
mod settings;

pub use endpoint::*;
pub use paths::*;
pub use private::*;
pub use service::*;
pub use settings::*;

/// The host's environment, as it was when the plugin loaded. The core never reads the process's own.
pub type Env = std::collections::HashMap<String, String>;
