//! The one error type.

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The data cannot be handled; the text is meant for the user.
    #[error("{0}")]
    Input(String),
    #[error("the work was cancelled")]
    Cancelled,
}

pub type Result<T> = std::result::Result<T, Error>;
