use secrecy::SecretString;

/// A model API and the key that belongs to it. The key goes nowhere else.
#[derive(Clone, Debug)]
pub struct Endpoint {
    /// Without a trailing `/` or `/v1`.
    pub base: String,
    pub key: SecretString,
    /// Where the user changes this key, for error messages: `claudeKey`, or a host provider's name.
    pub setting: String,
}
