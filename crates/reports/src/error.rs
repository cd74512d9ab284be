//! Why a report was not read.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What a reader says, which does not know the name of its file.
    #[error("{0}")]
    Malformed(String),
    #[error("cannot read {file} as {format}: {reason}")]
    Unreadable { file: String, format: String, reason: String },
    #[error("the reports are over the limit of {0}; record fewer of them in one step")]
    TooLarge(&'static str),
    #[error(
        "the patterns take only some of the classes in {0}, which an XML report cannot tell apart; \
         match its inner classes too, as in Name*.class, or exclude them in Maven or Gradle"
    )]
    SplitSource(String),
    #[error(transparent)]
    Record(#[from] bailey_record::Error),
}

impl Error {
    pub(crate) fn malformed(reason: impl Into<String>) -> Self {
        Self::Malformed(reason.into())
    }

    pub(crate) fn in_file(self, file: &str, format: impl ToString) -> Self {
        match self {
            Self::Malformed(reason) => {
                Self::Unreadable { file: file.into(), format: format.to_string(), reason }
            }
            other => other,
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Record(error.into())
    }
}
